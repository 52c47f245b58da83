"""Splits RTF into groups, control words and text."""

import re
from collections.abc import Iterator

# A word with its number, a byte in hex, an escaped symbol, a brace, or text. Line ends mean nothing.
_TOKEN = re.compile(rb"\\([a-zA-Z]{1,32})(-?\d{1,10})? ?|\\'([0-9a-fA-F]{2})|\\(.)|([{}])|([^\\{}\r\n]+)", re.DOTALL)

ControlWord = tuple[str, int | None]  # braces and symbols are words too


def tokens(data: bytes) -> Iterator[ControlWord | bytes]:
    """Yields control words and runs of text. A run is never split, because a character may take two bytes."""
    position = 0
    text = bytearray()
    while match := _TOKEN.search(data, position):
        position = match.end()
        word, number, byte, symbol, brace, literal = match.groups()
        if byte or literal or symbol in (b"\\", b"{", b"}"):
            text += bytes([int(byte, 16)]) if byte else literal or symbol
            continue
        if text:
            yield bytes(text)
            text.clear()
        if word == b"bin":
            position += max(int(number or 0), 0)
        else:
            yield (word or symbol or brace).decode("latin-1"), None if number is None else int(number)
    if text:
        yield bytes(text)
