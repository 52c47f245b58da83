"""The log and the shutdown of the long-running commands."""
