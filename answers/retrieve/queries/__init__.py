"""Reads a query: its spelling, words, ids and other names, and the version that it asks about."""
