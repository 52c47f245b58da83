"""Checks quotes and sentences against their sources."""
