"""Size limits for one file. Each is checked before the expensive work begins."""

from schema.errors import UnreadableError

MB = 2**20
FILE_BYTES = 500 * MB
# XML takes about ten times its size in memory once parsed; pictures and video are only held.
UNPACKED_BYTES, XML_BYTES = 2000 * MB, 300 * MB
PAGES, SCANNED_PAGES = 20_000, 3000
PIXELS = 200_000_000
CELLS = 5_000_000
CHARACTERS = 50_000_000
NESTING = 5  # of attachments, and of zips
# For a zip or a mailbox, with all that is nested in it.
CONTAINER_BYTES, MEMBERS, COMPRESSION = 10_000 * MB, 100_000, 100

TOO_LARGE = f"larger than {FILE_BYTES // MB} MB"


def unpacked_bytes(size: int) -> int:
    """How much a zip of this size may unpack to. Documents do not shrink a hundredfold, but a zip bomb does."""
    return min(max(FILE_BYTES, COMPRESSION * size), CONTAINER_BYTES)


def check(amount: int, limit: int, noun: str) -> None:
    """Raises UnreadableError if the file has more of something than the limit allows."""
    if amount > limit:
        raise UnreadableError(f"it has {amount:,} {noun}, and the limit is {limit:,}; split it up")
