"""Copies of what one reader can read, to take elsewhere."""
