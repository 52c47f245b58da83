"""Makes passages searchable, by keyword and by vector."""
