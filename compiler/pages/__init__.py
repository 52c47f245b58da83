"""Decides which pages exist for a reader, and what stands on each."""
