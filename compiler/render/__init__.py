"""Writes pages as Markdown."""
