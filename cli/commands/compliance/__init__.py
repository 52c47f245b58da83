"""Commands for review, audit and erasure."""
