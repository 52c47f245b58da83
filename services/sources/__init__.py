"""Adds, changes and removes sources."""
