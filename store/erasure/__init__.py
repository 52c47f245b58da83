"""Erasures, legal holds, and what keeps erased items from coming back."""
