"""Parsers from a file's bytes to a Document."""
