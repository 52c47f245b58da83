"""Pictures of text: scans, photographs and screenshots."""

import io
import math
import struct
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from PIL import Image, ImageOps

from parsers import limits
from parsers.ocr import preprocess, tesseract_ocr
from parsers.options import DEFAULT_OPTIONS, Options
from parsers.pdf.layout.structure import lay_out
from schema.documents import Document
from schema.errors import UnreadableError

_FORMATS = ("PNG", "JPEG", "TIFF", "GIF", "BMP", "WEBP")
_NO_TEXT = "the picture has no readable text"
_MAX_SIDE = 30_000  # pixels; Tesseract counts them in 16 bits


def parse(data: bytes, options: Options = DEFAULT_OPTIONS) -> Document:
    pages = []
    for number, picture, dpi in _pictures(data):
        if preprocess.is_blank(picture):
            continue
        if reason := tesseract_ocr.unavailable_reason(options):
            raise UnreadableError(f"the picture needs OCR: {reason}")
        pages.append(tesseract_ocr.read(*_resized(picture, dpi), number, options))
    title, blocks = lay_out(tesseract_ocr.normalize_sizes(pages))
    if not blocks:
        raise UnreadableError(_NO_TEXT)
    return Document(blocks=tuple(blocks), title=title, made_with=("tesseract",))


def _pictures(data: bytes) -> Iterator[tuple[int, Image.Image, tuple[float, float]]]:
    with _decoding():
        file = Image.open(io.BytesIO(data), formats=_FORMATS)
        # Other formats' frames are an animation, or a preview.
        count = getattr(file, "n_frames", 1) if file.format == "TIFF" else 1
    limits.check(count, limits.SCANNED_PAGES, "scanned pages")
    for index in range(count):
        with _decoding():
            file.seek(index)
            limits.check(file.width * file.height, limits.PIXELS, "pixels")
            across, down = (float(value) for value in file.info.get("dpi", (0, 0)))
            ImageOps.exif_transpose(file, in_place=True)
            picture = _grey(file)
        yield index + 1, picture, (across, down)


@contextmanager
def _decoding() -> Iterator[None]:
    # Our own limit is checked instead of Pillow's, with a message that says what to do.
    usual, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
    try:
        yield
    except (OSError, ValueError, SyntaxError, EOFError, struct.error) as error:
        raise UnreadableError("the file is damaged or is not a picture; export it again") from error
    finally:
        Image.MAX_IMAGE_PIXELS = usual


def _grey(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith(("I", "F")):  # deeper than 8 bits, which a plain conversion clips
        values = np.asarray(picture, dtype=np.float32)
        return Image.fromarray((values * (255 / max(float(values.max()), 1))).clip(0).astype(np.uint8))
    if not picture.has_transparency_data:
        return picture.convert("L")
    grey, alpha = (picture if picture.mode == "RGBA" else picture.convert("RGBA")).convert("LA").split()
    # White letters on nothing need a dark ground.
    light = alpha.getextrema()[0] == 0 and not any(grey.histogram(alpha)[:160])
    return Image.composite(grey, Image.new("L", grey.size, 0 if light else 255), alpha)


def _resized(picture: Image.Image, dpi: tuple[float, float]) -> tuple[Image.Image, float]:
    """Resizes a picture to about the resolution that Tesseract reads best. Also returns its pixels per point."""
    stated = all(100 <= value <= 2400 for value in dpi)
    # Screens and cameras state nothing of use, so take a large picture for a page and a small one for a screen.
    across, down = dpi if stated else (max(min(picture.size) / 8.5, 110),) * 2
    width, height = (
        picture.width * tesseract_ocr.DPI / across,
        picture.height * tesseract_ocr.DPI / down,
    )  # a fax's pixels are not square
    shrink = min(1, math.sqrt(tesseract_ocr.MAX_PIXELS / (width * height)), _MAX_SIDE / max(width, height))
    size = max(round(width * shrink), 1), max(round(height * shrink), 1)
    return picture.resize(size, Image.Resampling.LANCZOS), tesseract_ocr.DPI * shrink / 72
