"""Stand-ins for remote servers, on loopback."""
