"""Downloads the local models and runs them on the CPU."""
