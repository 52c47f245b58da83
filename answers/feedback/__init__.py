"""Readers' ratings and proposed corrections."""
