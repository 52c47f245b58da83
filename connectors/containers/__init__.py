"""Zips and mailboxes. Each member is an item of its own, and the container itself is never stored."""
