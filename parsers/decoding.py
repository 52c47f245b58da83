"""Turns the bytes of a text file into text. chardet detects the encoding."""

import codecs
import re

import chardet
from chardet.registry import lookup_encoding

from schema.errors import UnreadableError

# What editors and spreadsheets save today. With DOS and mainframe encodings too, chardet misreads short files.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874", "koi8-r", "mac-roman"),
    *("cp932", "euc-jp", "iso-2022-jp", "gb18030", "big5", "cp949"),
)
_TERMINAL_COLOUR = re.compile(rb"\x1b\[[0-9;]{0,30}[A-Za-z]")
_PADDING = "\0\x1a"  # some exporters end a file with these
# Two guesses tie unless one scores this many times as high as the other.
_MIN_LEAD = 1.2


def decode(data: bytes, *, declared: str | None = None, strict: bool = True) -> str:
    """Returns the text with `\\n` line ends.

    `declared` is an encoding that the content itself names, as a web page does. If the encoding is ambiguous,
    `strict` raises UnreadableError; without it, the best guess is used.
    """
    data = _TERMINAL_COLOUR.sub(b"", data)
    guesses = chardet.detect_all(
        data.rstrip(_PADDING.encode()),
        ignore_threshold=True,
        max_bytes=len(data) + 1,
        prefer_superset=True,
        include_encodings=[*_ENCODINGS, lookup_encoding(declared or "") or "utf-8"],
    )
    if not (encoding := guesses[0]["encoding"]):
        kind = guesses[0]["mime_type"]
        raise UnreadableError(f"the file holds binary data ({kind}), not text; give it its real format's extension")
    text = data.decode(encoding, errors="replace")
    if strict and len(guesses) > 1:
        _refuse_if_ambiguous(data, text, guesses)
    text = text.rstrip(_PADDING).replace("\ufeff", "").replace("\0", "")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _refuse_if_ambiguous(data: bytes, text: str, guesses: list[chardet.DetectionDict]) -> None:
    """A wrong guess would garble names without anyone noticing."""
    as_utf8 = data.decode(errors="replace")
    non_ascii = len(as_utf8) - len(as_utf8.encode("ascii", "ignore"))
    if 0 < 4 * as_utf8.count("\ufffd") <= non_ascii or data.startswith(codecs.BOM_UTF8):
        line = as_utf8.count("\n", 0, as_utf8.find("\ufffd")) + 1
        raise UnreadableError(f"the file is UTF-8, but line {line} is in another encoding; save it again as UTF-8")
    western = next((guess["confidence"] for guess in guesses if guess["encoding"] == "Windows-1252"), 0)
    is_tie = guesses[0]["confidence"] < min(_MIN_LEAD * western, chardet.MINIMUM_THRESHOLD)
    if is_tie and text != data.decode("cp1252", errors="replace"):
        raise UnreadableError(f"its encoding could be {guesses[0]['encoding']} or Windows-1252; save it again as UTF-8")
