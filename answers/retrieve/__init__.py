"""Search: keywords, vectors, spelling and reranking."""
