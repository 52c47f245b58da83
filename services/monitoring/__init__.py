"""Status, health checks and metrics."""
