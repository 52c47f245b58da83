"""Whole tasks: registering, syncing, building and verifying."""
