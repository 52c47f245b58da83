"""Google Drive, with its users and groups."""
