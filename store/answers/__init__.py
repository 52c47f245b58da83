"""Conversations, ratings, proposed pages and the Slack bot's requests."""
