"""Builds the wikis from all sources."""
