"""Copies tables out of and into a database."""
