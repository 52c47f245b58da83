"""Measures answers from a language model, on a fictional company."""
