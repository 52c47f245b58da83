"""The HTTP client for Google's APIs."""
