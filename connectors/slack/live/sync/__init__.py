"""Reads a workspace's history through the Web API."""
