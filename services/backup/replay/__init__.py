"""Repeats, on a database that went back in time, what the ledger says happened since."""
