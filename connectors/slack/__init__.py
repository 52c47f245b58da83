"""Slack exports and Slack's message format."""
