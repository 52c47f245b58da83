"""Stores the original bytes of files, on a disk or in an S3 bucket."""
