"""Finds a person's pay, government id or health in a document."""
