"""A language model's replies, and what they cost."""
