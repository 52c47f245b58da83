"""Measures how good search, answers and parsing are."""
