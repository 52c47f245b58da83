"""The append-only history of items, and their parsed text."""
