"""The screens for compliance staff."""
