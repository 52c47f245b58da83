"""Counts and checks for status, metrics, `bible doctor` and the admin's screens."""
