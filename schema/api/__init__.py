"""The public JSON of the REST API and of `--json`."""
