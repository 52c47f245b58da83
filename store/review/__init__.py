"""Reviewers' decisions, and corrections."""
