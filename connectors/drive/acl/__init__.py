"""Turns Drive's permissions, users and groups into ACLs."""
