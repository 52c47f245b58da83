"""Finds passwords and keys in text, tables and file names, so that they can be masked before anything is stored."""
