"""The audit log and the hash chains."""
