"""Tells which files are versions of one document, and which of them is in force."""
