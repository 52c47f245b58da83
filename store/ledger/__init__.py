"""A record, outside any backup, of what was erased, hidden, revoked or held, so that a restore can repeat it."""
