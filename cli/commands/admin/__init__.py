"""Commands that manage sources, teams and people."""
