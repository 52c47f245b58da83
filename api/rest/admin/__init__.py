"""The REST routes for admins."""
