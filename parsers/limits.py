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
NESTING = 5  # of attachments

TOO_LARGE = f"larger than {FILE_BYTES // MB} MB"


def check(amount: int, limit: int, noun: str) -> None:
    """Raises UnreadableError if the file has more of something than the limit allows."""
    if amount > limit:
        raise UnreadableError(f"it has {amount:,} {noun}, and the limit is {limit:,}; split it up")
