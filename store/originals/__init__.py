"""Files' original bytes, on a disk or in a bucket."""
