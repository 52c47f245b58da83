"""Answers that a language model researches and writes, with every sentence checked."""
