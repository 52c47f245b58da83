"""Commits pages to each team's repo, and rewrites its history."""
