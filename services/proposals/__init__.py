"""Proposes the questions that many people ask as wiki pages."""
