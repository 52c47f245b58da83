"""Exports a fine-tuning set: pairs of a question and an answer that is made of claims."""
