"""How the wiki has changed over time."""
