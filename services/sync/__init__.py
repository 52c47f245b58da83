"""Keeps the store up to date with each source."""
