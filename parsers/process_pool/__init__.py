"""Parses files in worker processes, so that a crash or a stall costs one file."""
