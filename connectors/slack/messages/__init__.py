"""Slack's message format, which exports and live workspaces share."""
