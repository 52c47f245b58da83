"""Pages for the things that sources name, where no document is about them."""
