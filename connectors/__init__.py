"""Readers of outside origins. They yield records and know no SQL."""
