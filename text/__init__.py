"""Text utilities that search, the parsers and the compiler share."""
