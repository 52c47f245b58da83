"""From raw revisions to passages, claims, pages and commits."""
