"""A live Slack workspace, read through the Web API and followed through events."""
