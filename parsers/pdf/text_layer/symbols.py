"""Reads the glyphs of symbol fonts, which a PDF often names as the letters whose place they take."""

import re

from parsers.pdf.text_layer.glyphs import Glyphs

TICKS, CROSSES = "✓✔✅", "✗✘✕✖❌"
MARKS = f"☐☑☒🗹🗷{TICKS}{CROSSES}"

_FONTS = {
    "wingdings": dict(zip(b"\x6f\x70\x71\x72\xa8\x78\xfd\xfe\xfb\xfc", "☐☐❑❒☐☒☒☑✗✓", strict=True)),
    "wingdings 2": dict(zip(b"\x4f\x50\x51\x52\x53\x54\x2a\xa3", "✗✓☒☑☒☒☐☐", strict=True)),
    "webdings": dict(zip(b"\x61\x63\x72", "✓☐✗", strict=True)),
    "dingbats": dict(zip(b"345678opqr", "✓✔✕✖✗✘❏❐❑❒", strict=True)),
    "symbol": dict(zip(b"\x2d\xa3\xb0\xb1\xb3\xb4\xb9\xbb\xd6\xff", "−≤°±≥×≠≈√☐", strict=True)),
    "awesome": dict(zip((0x0C, 0x0D, 0x46, 0x4A, 0x57, 0x58, 0x96), "✓✗☑☑✗✓☐", strict=True)),
    # Where Wingdings is not installed, another font stands in and the private code stays.
    "": dict(zip(b"\xa8\xfd\xfe\xfb\xfc", "☐☒☑✗✓", strict=True)),
}
# Looking up a font is slow, so letters and digits are candidates only where they stand apart.
_CANDIDATE = re.compile(
    r"[3-8*O-Taco-rx£¨û-þ\uf00c-\uf0ff\uf14a](?:(?<![ -~])|(?<!\S.)(?![a-z\d.,])(?:(?<![a-z,] .)|(?! [a-z])))"
)
_HOLLOW = re.compile("[□◻❏❐❑❒]")
_TICKED = re.compile(f"[☑☒🗹🗷{TICKS}{CROSSES}]")


def read_symbols(glyphs: Glyphs) -> dict[int, str]:
    """The true characters of the ticks, crosses, boxes and signs on a page, by index."""
    found = {}
    for match in _CANDIDATE.finditer(glyphs.text):
        font, code = glyphs.style(match.start()).symbols, ord(match[0])
        is_plain = font in ("", "symbol") and code <= 0xFF  # PDFium already knows what those mean
        if not is_plain and (meant := _FONTS.get(font, {}).get(code & 0xFF)):
            found[match.start()] = meant
    # A hollow square is a mere bullet, unless others on its page are ticked.
    if not glyphs.text.isascii() or found:
        shown = glyphs.text + "".join(found.values())
        if _HOLLOW.search(shown) and _TICKED.search(shown):
            found |= {match.start(): "☐" for match in _HOLLOW.finditer(glyphs.text)}
            found = {at: _HOLLOW.sub("☐", meant) for at, meant in found.items()}
    return found
