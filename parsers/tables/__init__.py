"""Turns cells into rows that can be cited, for every format that has tables."""
