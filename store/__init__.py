"""All that is stored, in Postgres and in files. SQL stands only here, beside the typed functions that run it."""
