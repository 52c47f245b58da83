"""The configured sources, and their syncs."""
