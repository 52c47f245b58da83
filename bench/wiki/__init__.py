"""Measures the wiki that a language model writes."""
