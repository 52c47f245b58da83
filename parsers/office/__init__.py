"""Word processors' files, spreadsheets and presentations."""
