"""Conversations, ratings and the Slack bot's requests."""
