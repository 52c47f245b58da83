"""The `bible` command."""
