"""Repairs the characters of a text layer, and detects a layer that is only garbage."""

import re
import unicodedata
from string import punctuation

from parsers.pdf.text_layer.glyphs import Glyphs
from parsers.pdf.text_layer.symbols import read_symbols

# Alone, a private glyph is a bullet or an icon. Several in a row stand for letters that nobody can read.
_JUNK = re.compile(
    "[\\x01\\x03-\\x08\\x0e-\\x1f\\x80-\\x9f\\ue000-\\uf8ff\\ufffd](?:(?<![\\ue000-\\uf8ff])|[\\ue000-\\uf8ff]+)"
)
_DIGITS = re.compile("[0-9]+")
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_LATIN = re.compile("[A-Za-z]")
_WORD = re.compile("[a-z]{3}|[A-Z]{4}")
_GAPPED = re.compile(r"(?<![A-Za-z])([A-Za-z]*)[\0↵]([a-z]*)")
_LIGATURES = ("fi", "fl", "ff", "ffi", "ffl", "ti", "tt", "ft")
_LANGUAGES = ("en", "de", "fr", "es", "it", "pt", "nl")
_ACCENTS = dict(zip("´¨ˆ˜ˇ˘˚¸", "\u0301\u0308\u0302\u0303\u030c\u0306\u030a\u0327", strict=True))
_LOOSE_ACCENT = re.compile(f"([{''.join(_ACCENTS)}])([aceinouyzrgACEINOUYZSRGı]|(?<=ˇ)s)")
_REPLACEMENTS = {0x02: "-", 0xFFFE: "-", 0x00: None} | {
    0xFB00 + offset: letters for offset, letters in enumerate(["ff", "fi", "fl", "ffi", "ffl", "st", "st"])
}
# Fonts share glyphs between ideographs and their look-alike radicals, which no search would find.
_REPLACEMENTS |= {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0x2F00, 0x2FD6)}
_TO_REPAIR = re.compile(f"[{''.join(map(chr, _REPLACEMENTS))}{''.join(_ACCENTS)}↵\ud800-\udfff]")
_MAX_LOST, _MIN_KNOWN_SHARE = 0.4, 0.75


def usable_text(glyphs: Glyphs) -> tuple[str, bool]:
    """Returns the text with NUL for each unknown glyph, and whether so many are unknown that it is useless."""
    symbols = read_symbols(glyphs)
    known = _with(glyphs.text, symbols)
    text = _JUNK.sub(lambda match: "\0" * len(match[0]), known)
    # PDFium has one mark both for a hyphen at a line's end and for a glyph without a number.
    text = re.sub("\ufffe", lambda match: match[0] if glyphs.is_hyphen(match.start()) else "\0", text)
    if glyphs.unmapped(range(0, len(text), 1 + len(text) // 100)):
        unmapped = set(glyphs.unmapped(range(len(text)))) - symbols.keys()
        # Old TeX fonts name no letters either, but number them as ASCII does.
        numbered = "".join(char if at in unmapped else " " for at, char in enumerate(glyphs.text))
        if len(_LATIN.findall(numbered)) < 12 or not _WORD.search(numbered) or known_share(numbered, 0.4) < 0.4:
            text = "".join("\0" if at in unmapped and char not in "\r\n" else char for at, char in enumerate(text))
    lost = text.count("\0")
    if lost and lost > _MAX_LOST * len("".join(text.split())):
        return "", True
    # Before a figure it may be a minus, so its loss has to show.
    return _with_superscripts(glyphs, re.sub(r"(?<!\S)\0(?=\d)", "\ufffd", text) if lost else text), False


def normalize_characters(text: str) -> str:
    """Expands ligatures, replaces PDFium's hyphen marks, and joins TeX's separate accents to their letters."""
    if text.isascii() and text.isprintable():
        return text
    if not _TO_REPAIR.search(text):
        return unicodedata.normalize("NFC", text)
    if "\0" in text or "↵" in text:
        text = _GAPPED.sub(_with_ligature, text)
    text = text.translate(_REPLACEMENTS).encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    text = _LOOSE_ACCENT.sub(lambda match: match[2].replace("ı", "i") + _ACCENTS[match[1]], text)
    return unicodedata.normalize("NFC", text)


def known_share(text: str, enough: float = 1) -> float:
    """The share of the words that are in a dictionary, for the best language or the first that reaches `enough`."""
    words = [word for token in text.split() if len(word := token.strip(punctuation).lower()) > 2]
    words = [word for word in words if sum(map(str.isdigit, word)) < len(word) / 2][:200]
    best = 0.0
    for language in _LANGUAGES if words else ():
        best = max(best, sum(word.isalpha() and _frequency(word, language) > 0 for word in words) / len(words))
        if best >= enough:
            break
    return best


def is_poor_ocr(glyphs: Glyphs, text: str) -> bool:
    """Whether an earlier OCR left text that is worth reading again. Only Latin script can be judged."""
    if not glyphs.is_invisible() or len(_LATIN.findall(text)) < max(100, sum(map(str.isalpha, text)) * 0.8):
        return False
    return known_share(text, _MIN_KNOWN_SHARE) < _MIN_KNOWN_SHARE


def _frequency(word: str, language: str) -> float:
    from wordfreq import zipf_frequency  # slow to import

    return zipf_frequency(word, language, "small")


def _with_ligature(match: re.Match[str]) -> str:
    """Fills an unknown glyph with the ligature that makes a word. Fonts most often fail to name ligatures."""
    before, after = match.groups()
    if len(before + after) < 3 and "\0" in match[0]:
        return match[0]
    best = max((before + letters + after for letters in _LIGATURES), key=lambda word: _frequency(word, "en"))
    return best if _frequency(best, "en") else match[0]


def _with_superscripts(glyphs: Glyphs, text: str) -> str:
    """Turns raised digits into superscripts, so that a footnote mark does not make $100 into $1001."""
    raised: dict[int, str] = {}
    for match in _DIGITS.finditer(text):
        start = match.end() - 1
        if len(match[0]) == 1 and text[start - 1] == " ":
            continue
        # After a space, digits that are all in one style are no mark.
        mark = glyphs.style(start)
        if text[match.start() - 1] == " " and glyphs.style(match.start()) is mark:
            continue
        while start > match.start() and glyphs.style(start - 1) is mark:
            start -= 1
        before = start - 3 if text.endswith("\r\n", 0, start) else start - 1
        if before < 0 or text[before].isspace():
            continue
        base = glyphs.style(before)
        if not base.angle and mark.size < 0.9 * base.size and 0.2 < (mark.y - base.y) / base.size < 0.7:
            raised |= {at: text[at].translate(_RAISED) for at in range(start, match.end())}
    return _with(text, raised)


def _with(text: str, replacements: dict[int, str]) -> str:
    if not replacements:
        return text
    letters = list(text)
    for at, letter in replacements.items():
        letters[at] = letter
    return "".join(letters)
