"""Records where a document's pictures are, and takes one out of the original when a reader asks for it."""
