"""The models: a language model behind an API, and small local ones for search."""
