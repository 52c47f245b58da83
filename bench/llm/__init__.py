"""Measures the steps that use a language model."""
