"""Runs the files in deploy/ where there is no Docker engine or cluster."""
