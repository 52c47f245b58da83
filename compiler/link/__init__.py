"""Compares claims, to find repeats, conflicts and replacements."""
