"""The text that a model writes for a page, from all of that page's claims."""
