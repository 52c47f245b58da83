"""Finds a document's or a thread's subject and claims, without a language model."""
