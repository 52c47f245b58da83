"""Calls a language model, with a cache, a budget and a deadline."""
