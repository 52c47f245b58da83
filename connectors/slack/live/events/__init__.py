"""Receives Slack's events and applies them."""
