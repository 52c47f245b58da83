"""Records where a document's pictures are, and takes one out of the original for a reader or a model."""
