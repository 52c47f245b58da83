"""The REST routes for compliance staff."""
