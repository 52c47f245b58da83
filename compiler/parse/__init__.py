"""Turns stored originals into parsed text."""
