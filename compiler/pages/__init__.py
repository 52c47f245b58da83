"""Decides which pages exist for a reader, and what is on each."""
