"""The steps that assemble a page from its documents and from the claims about its subject."""
