"""Reading the audit log, and the grant to read all of it."""
