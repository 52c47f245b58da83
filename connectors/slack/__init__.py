"""Slack exports, live workspaces and Slack's message format."""
