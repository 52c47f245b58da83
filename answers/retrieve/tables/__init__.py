"""Tables in documents and spreadsheets, and queries over their rows."""
