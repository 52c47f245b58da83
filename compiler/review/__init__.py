"""Applies reviewers' decisions to claims."""
