"""A PDF page's lines of text, with the place and font of each."""

import ctypes
import math
import re
from contextlib import closing
from dataclasses import dataclass, replace

import pypdfium2 as pdfium

# PDFium puts one of these, and no line break, where a line ends in a hyphen.
_LINE = re.compile(r"[^\s\x00\x02\ufffe][^\r\n\x02\ufffe]*[\x02\ufffe]?")
_LETTERS = {0x02: "-", 0xFFFE: "-", 0x00: None} | {
    0xFB00 + offset: letters for offset, letters in enumerate(["ff", "fi", "fl", "ffi", "ffl", "st", "st"])
}
# The reported weight is a guess from stem width, so the name is the better witness.
_BOLD = re.compile(rb"bold|black|heavy|demi(?!light)|-medi(?:ital)?$|(?:cm|sf)\w*bx|w[6-9]$", re.IGNORECASE)
_FORCE_BOLD = 1 << 18


@dataclass(frozen=True, kw_only=True)
class Line:
    """Distances are in points and follow the text's direction, so a rotated page reads like any other."""

    text: str
    page: int
    left: float
    right: float
    baseline: float  # from the top of the page
    page_height: float
    angle: int  # in degrees
    size: float
    bold: bool


def read_lines(page: pdfium.PdfPage, number: int) -> list[Line]:
    """Lines come in the order they were drawn, which is nearly always reading order, also in columns."""
    lines: list[Line] = []
    box = page.get_bbox()
    with closing(page.get_textpage()) as textpage:
        for match in _LINE.finditer(_characters(textpage)):
            line = _measure(textpage.raw, match.start(), match.group().rstrip(), number, box)
            if lines and _same_row(lines[-1], line):
                lines[-1] = _merge(lines[-1], line)
            elif line.text:
                lines.append(line)
    return lines


def _characters(textpage: pdfium.PdfTextPage) -> str:
    """The page's text, with offsets equal to PDFium's character indexes."""
    count = textpage.count_chars()
    text: str = textpage.get_text_range()
    if len(text) == count:
        return text
    # Emoji and unmapped glyphs shift the offsets; only such pages pay for a call per character.
    codes = (pdfium.raw.FPDFText_GetUnicode(textpage.raw, index) for index in range(count))
    return "".join(chr(code) if code <= 0x10FFFF else "\0" for code in codes)


def _measure(handle: object, start: int, text: str, page: int, box: tuple[float, ...]) -> Line:
    # Three samples see past a bullet, a bold lead-in or a footnote mark. Spaces may have no font.
    last = start + len(text) - 1
    middle = last + 1 - len(text[len(text) // 2 :].lstrip())
    samples = (start, middle, last)
    size, cos, sin, index = sorted((*_scale(handle, index), index) for index in samples)[1]

    def along(x: float, y: float) -> float:
        return x * cos + y * sin

    def upward(x: float, y: float) -> float:
        return y * cos - x * sin

    # Right-to-left lines start at the right, so take the extremes of both ends.
    ends = [along(x, y) for end in (start, last) for x, y in _corners(handle, end)]
    edges = [upward(x, y) for x in box[::2] for y in box[1::2]]
    x, y = ctypes.c_double(), ctypes.c_double()
    pdfium.raw.FPDFText_GetCharOrigin(handle, index, x, y)
    paired = text.translate(_LETTERS).encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    return Line(
        text=" ".join(paired.split()),
        page=page,
        left=min(ends),
        right=max(ends),
        baseline=max(edges) - upward(x.value, y.value),
        page_height=max(edges) - min(edges),
        angle=round(math.degrees(math.atan2(sin, cos))) % 360,
        size=max(round(size * 2) / 2, 1),
        bold=all(_is_bold(handle, index) for index in samples),
    )


def _scale(handle: object, index: int) -> tuple[float, float, float]:
    """A character's printed size and its direction. Many writers use size 1 and scale the matrix."""
    matrix = pdfium.raw.FS_MATRIX()
    pdfium.raw.FPDFText_GetMatrix(handle, index, matrix)
    size = abs(pdfium.raw.FPDFText_GetFontSize(handle, index)) * math.hypot(matrix.c, matrix.d)
    angle = math.atan2(matrix.b, matrix.a)
    return size, math.cos(angle), math.sin(angle)


def _corners(handle: object, index: int) -> tuple[tuple[float, float], ...]:
    box = pdfium.raw.FS_RECTF()
    pdfium.raw.FPDFText_GetLooseCharBox(handle, index, box)
    return (box.left, box.bottom), (box.right, box.top)


def _is_bold(handle: object, index: int) -> bool:
    name, flags = ctypes.create_string_buffer(128), ctypes.c_int()
    pdfium.raw.FPDFText_GetFontInfo(handle, index, name, len(name), flags)
    return bool(flags.value & _FORCE_BOLD or _BOLD.search(name.value))


def _same_row(first: Line, second: Line) -> bool:
    """PDFium also breaks lines at superscripts, accents and some bullets."""
    size = max(first.size, second.size)
    level = first.angle == second.angle and abs(first.baseline - second.baseline) < 0.6 * size
    return level and second.left > first.right - 2 * size


def _merge(first: Line, second: Line) -> Line:
    space = " " if second.left - first.right > 0.15 * first.size else ""
    return replace(
        max(second, first, key=lambda line: len(line.text)),
        text=f"{first.text}{space}{second.text}".strip(),
        left=first.left,
        right=max(first.right, second.right),
        bold=first.bold and second.bold,
    )
