"""What a reader can open from a page or a quote: the link graph, the quote's context and the original file."""
