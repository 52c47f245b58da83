"""Postgres and the blob folder: raw history, access and everything derived."""
