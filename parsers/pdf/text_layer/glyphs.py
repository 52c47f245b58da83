"""The characters of a page's text layer, with their boxes and fonts."""

import ctypes
import math
import re
from collections import deque
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
import pypdfium2 as pdfium
from numpy.typing import NDArray

# The reported weight is a guess from stem width, so the font's name is more reliable.
_BOLD = re.compile(rb"bold|black|heavy|demi(?!light)|-medi(?:ital)?$|(?:cm|sf)\w*bx|w[6-9]$", re.IGNORECASE)
_SYMBOLS = re.compile(r"(wingdings|webdings|dingbats|awesome|(?<![a-z])symbol)[- ]?([23])?")
_FORCE_BOLD = 1 << 18
_BATCH = 2048
_NAME_SIZE = ctypes.c_ulong(128)


def unchecked(function: Any, result: Any = ctypes.c_int) -> Any:
    """The same C function without ctypes' argument conversion, which costs more than these calls do."""
    bare = ctypes.PYFUNCTYPE(result)(ctypes.cast(function, ctypes.c_void_p).value or 0)
    bare.argtypes = None  # type: ignore[assignment]
    return bare


_BOX = unchecked(pdfium.raw.FPDFText_GetLooseCharBox)
_CODE = unchecked(pdfium.raw.FPDFText_GetUnicode, ctypes.c_uint)
_UNMAPPED = unchecked(pdfium.raw.FPDFText_HasUnicodeMapError)
_OBJECT = unchecked(pdfium.raw.FPDFText_GetTextObject, ctypes.c_void_p)
_HYPHEN = unchecked(pdfium.raw.FPDFText_IsHyphen)
_MODE = unchecked(pdfium.raw.FPDFTextObj_GetTextRenderMode)
_MATRIX = unchecked(pdfium.raw.FPDFText_GetMatrix)
_SIZE = unchecked(pdfium.raw.FPDFText_GetFontSize, ctypes.c_double)
_FONT = unchecked(pdfium.raw.FPDFText_GetFontInfo)
_COLOUR = unchecked(pdfium.raw.FPDFText_GetFillColor)
_ORIGIN = unchecked(pdfium.raw.FPDFText_GetCharOrigin)


class Style(NamedTuple):
    size: float
    angle: int  # in degrees
    bold: bool
    x: float  # a point on the baseline
    y: float
    symbols: str = ""  # the name of its font, if that has pictures in the place of letters


class Glyphs:
    """A page's characters. Their indexes are PDFium's, and match the offsets in `text`."""

    def __init__(self, textpage: pdfium.PdfTextPage) -> None:
        self._handle = ctypes.cast(textpage.raw, ctypes.c_void_p)
        self._styles: dict[int | None, Style] = {}
        self._matrix, self._name = (ctypes.c_float * 6)(), ctypes.create_string_buffer(_NAME_SIZE.value)
        self._flags, self._x, self._y = (ctypes.c_int * 1)(), (ctypes.c_double * 1)(), (ctypes.c_double * 1)()
        count = textpage.count_chars()
        self.text: str = textpage.get_text_range()
        if len(self.text) != count:
            # Emoji and unmapped glyphs shift the offsets; only such pages pay for a call per character.
            codes = map(_CODE, repeat(self._handle), range(count))
            self.text = "".join(chr(code) if code <= 0x10FFFF else "\0" for code in codes)

    def boxes(self, indexes: Sequence[int]) -> NDArray[np.float32]:
        """The left, top, right and bottom of each character."""
        buffer, slots = _buffer()
        found = np.empty((len(indexes), 4), np.float32)
        for start in range(0, len(indexes), _BATCH):
            batch = indexes[start : start + _BATCH]
            deque(map(_BOX, repeat(self._handle), batch, slots), maxlen=0)
            found[start : start + _BATCH] = np.frombuffer(buffer, np.float32, 4 * len(batch)).reshape(-1, 4)
        return found

    def unmapped(self, indexes: Sequence[int]) -> list[int]:
        """The characters whose font does not say which letter they are. `text` holds the font's own code for them."""
        errors = map(_UNMAPPED, repeat(self._handle), indexes)
        return [index for index, error in zip(indexes, errors, strict=True) if error == 1]

    def colour(self, index: int) -> tuple[int, ...]:
        parts = [ctypes.c_uint() for _ in "rgba"]
        _COLOUR(self._handle, index, *map(ctypes.byref, parts))
        return tuple(part.value for part in parts[:3])

    def is_hyphen(self, index: int) -> bool:
        return bool(_HYPHEN(self._handle, index) == 1)

    def is_invisible(self) -> bool:
        """Whether most of the text is invisible, like the text that a scanner lays over its picture."""
        found = (_OBJECT(self._handle, len(self.text) * part // 6) for part in range(1, 6))
        modes = [_MODE(ctypes.c_void_p(handle)) for handle in found if handle]
        return 2 * modes.count(pdfium.raw.FPDF_TEXTRENDERMODE_INVISIBLE) > len(modes)

    def style(self, index: int) -> Style:
        key = _OBJECT(self._handle, index)
        return self._styles.get(key) or self._styles.setdefault(key, self._read_style(index))

    def _read_style(self, index: int) -> Style:
        _MATRIX(self._handle, index, self._matrix)
        _FONT(self._handle, index, self._name, _NAME_SIZE, self._flags)
        _ORIGIN(self._handle, index, self._x, self._y)
        a, b, c, d = self._matrix[:4]
        # Many writers use size 1 and scale the matrix. A negative size turns the text over.
        size = _SIZE(self._handle, index) * math.hypot(c, d)
        angle = (round(math.degrees(math.atan2(b, a))) if b or a < 0 else 0) + (180 if size < 0 else 0)
        bold, symbols = _font(self._name.value, self._flags[0])
        return Style(round(abs(size) * 2) / 2 or 1, angle % 360, bold, self._x[0], self._y[0], symbols)


@cache
def _buffer() -> tuple[Any, list[Any]]:
    buffer = (ctypes.c_float * (4 * _BATCH))()
    return buffer, [ctypes.byref(buffer, 16 * slot) for slot in range(_BATCH)]


@lru_cache(maxsize=1024)
def _font(name: bytes, flags: int) -> tuple[bool, str]:
    """Whether a font is bold, and which symbol font it is, if any."""
    symbols = _SYMBOLS.search(name.decode("latin-1").lower())
    return bool(flags & _FORCE_BOLD or _BOLD.search(name)), " ".join(filter(None, symbols.groups())) if symbols else ""
