"""Readers' ratings and proposed corrections, and which of their questions got an answer."""
