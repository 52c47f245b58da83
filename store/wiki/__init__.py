"""The subjects, claims and articles from which pages are made."""
