"""Backing an installation up into one archive, and restoring it."""
