"""Finds a PDF's columns, tables, paragraphs and headings."""
