"""Generated data, homes and servers that the benchmarks share."""
