"""Answers made of the sources' own sentences, which need no language model."""
