"""Runs the product under crashes, faults and bad input."""
