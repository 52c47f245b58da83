"""Tells from a file's metadata alone whether it has changed."""

import os
import time

# The coarsest file systems keep times to 2 seconds, so a second write that soon may not show.
TIME_RESOLUTION_SECONDS = 2.0


def stamp(status: os.stat_result) -> str | None:
    """A value that changes whenever the file does. None if the file was written too recently to be sure."""
    now = time.time()
    if any(abs(now - changed) < TIME_RESOLUTION_SECONDS for changed in (status.st_mtime, status.st_ctime)):
        return None
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"
