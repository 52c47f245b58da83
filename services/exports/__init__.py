"""Exports of what one reader can read: an Obsidian vault, the pages on a topic, and a fine-tuning set."""
