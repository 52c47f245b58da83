"""Reads bytes as text when nothing reliable says how they are encoded."""

import codecs
import re
from contextlib import suppress

from charset_normalizer import from_bytes

from schema.errors import UnreadableError

# UTF-32 comes first, because its little-endian mark begins with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_SIGNATURES = {
    b"%PDF-": "a PDF",
    b"PK\x03\x04": "a zip archive or an Office document",
    b"\xd0\xcf\x11\xe0": "an old or encrypted Office document",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"\x1f\x8b": "a gzip archive",
    b"{\\rtf": "an RTF document",
}
_LEGACY = ("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "koi8_r", "mac_roman")
_EAST_ASIAN = ("cp932", "euc_jp", "gb18030", "big5", "cp949")
# Pages and mail that name one of these nearly always mean its Windows extension.
_SUPERSETS = {"ascii": "cp1252", "iso8859-1": "cp1252", "gb2312": "gb18030", "shift_jis": "cp932", "euc_kr": "cp949"}
_COLOUR = re.compile(r"\x1b\[[0-9;]{0,30}[A-Za-z]")  # in pasted terminal output
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
# Windows-1252 read wrongly gives runs of accents, or symbols and capitals inside words.
_NOT_WESTERN = re.compile(r"[À-ÿ]{4}|[^\x00-\x7f]{5}|[^\W\d][¡-¬¯-³¹-¿ƒ†‡ˆ‰˜][^\W\d]|[a-z][À-ÞŠŽŒŸ]")


def decode(data: bytes, *, declared: str | None = None) -> str:
    """The text, with `\\n` line ends. `declared` is the encoding that the content claims to have."""
    for signature, kind in _SIGNATURES.items():
        if data.startswith(signature):
            raise UnreadableError(f"the file is {kind}, not text; give it the extension of its real format")
    text = _decoded(data, declared).strip("\x00").rstrip("\x1a").replace("\ufeff", "")
    text = _COLOUR.sub("", text)
    if len(_CONTROL.findall(text)) > max(3, len(text) // 50):
        raise UnreadableError("the file holds binary data, not text")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\x00", "")


def _decoded(data: bytes, declared: str | None) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return data.decode(encoding, errors="replace")
    if wide := _unmarked_utf16(data):
        return data.decode(wide, errors="replace")
    name = _codec(declared)
    # These use ASCII bytes only, so they would pass for UTF-8.
    if name.startswith(("iso2022", "utf-7")) and data.isascii():
        return data.decode(name, errors="replace")

    # A few broken bytes among many sound characters are damage, not another encoding.
    text = data.decode("utf-8", errors="replace")
    broken = text.count("\ufffd") - data.count("\ufffd".encode())
    if not broken or sum(character > "\x7f" for character in text) >= 4 * broken:
        return text

    if name and not name.startswith("utf"):
        with suppress(LookupError, ValueError):
            return data.decode(name)
    return _legacy(data)


def _codec(declared: str | None) -> str:
    try:
        name = codecs.lookup(declared or "").name
    except (LookupError, ValueError):
        return ""
    return _SUPERSETS.get(name, name)


def _unmarked_utf16(data: bytes) -> str | None:
    sample = data[:4096].rstrip(b"\x00")
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    if max(even, odd) > len(sample) / 4 and min(even, odd) <= len(sample) / 40:
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _legacy(data: bytes) -> str:
    # Detection is poor on mostly ASCII text, so the likeliest encoding wins wherever it reads well.
    with suppress(UnicodeDecodeError):
        western = data.decode("cp1252")
        if not _NOT_WESTERN.search(western):
            return western
    if (match := from_bytes(data, cp_isolation=[*_LEGACY, *_EAST_ASIAN]).best()) is not None:
        return str(match)
    return data.decode("cp1252", errors="replace")
