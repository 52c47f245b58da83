"""The subjects, claims and prose from which pages are made."""
