"""A Slack export, as a zip or a folder."""
