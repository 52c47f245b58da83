"""The REST routes under /v1."""
