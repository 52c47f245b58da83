"""Reads scans and pictures with Tesseract."""
