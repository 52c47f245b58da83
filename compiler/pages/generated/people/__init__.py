"""Pages for people and channels."""
