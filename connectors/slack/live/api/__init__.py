"""The client for Slack's Web API."""
