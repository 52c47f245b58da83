"""A fine-tuning set of questions, and answers that are made of claims."""
