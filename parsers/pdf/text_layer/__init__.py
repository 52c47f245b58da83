"""Reads a PDF's characters and joins them into lines."""
