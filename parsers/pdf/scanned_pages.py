"""Tells which pages of a PDF need OCR, and has them read."""

import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace

import pypdfium2 as pdfium
from PIL import Image

from parsers import limits
from parsers.ocr import preprocess, tesseract_ocr
from parsers.options import Options
from parsers.pdf import graphics
from parsers.pdf.coordinates import Frame
from parsers.pdf.page import Page
from parsers.pdf.text_layer.repair import known_share
from schema.errors import UnreadableError

# A scan may carry a little real text: a stamp, a fax line, a signature service's id.
_STAMP, _STAMP_IN_BODY = 400, 40
_MAX_NAMED = 8


@dataclass(frozen=True, kw_only=True)
class Scan:
    page: Page  # what little text it has
    garbled: bool
    poor: bool  # its text is an earlier OCR's, and full of errors


def is_scan(source: pdfium.PdfPage, page: Page, frame: Frame, *, poor: bool) -> bool:
    inner = [line for line in page.lines if 0.12 < line.baseline / max(page.height, 1) < 0.88]
    stamp = sum(e.length for e in page.lines) <= _STAMP and sum(e.length for e in inner) <= _STAMP_IN_BODY
    if not (stamp or poor):
        return False
    pictures = list(graphics.pictures(source, frame))
    covered = sum((box.right - box.left) * (box.bottom - box.top) for box, _ in pictures)
    if page.lines and covered < 0.5 * frame.width * frame.height:
        return False
    limits.check(max((pixels for _, pixels in pictures), default=0), limits.PIXELS, "pixels in one picture")
    return bool(pdfium.raw.FPDFPage_CountObjects(source) > 0)


def read(pdf: pdfium.PdfDocument, scans: Sequence[Scan], options: Options) -> tuple[dict[int, Page], list[str]]:
    """The pages that OCR read, by number, and what it had to leave out."""
    done: list[tuple[Scan, Page]] = []
    missed: dict[str, list[int]] = defaultdict(list)
    for scan in scans:
        number = scan.page.number
        options.advance()
        with closing(pdf[number - 1]) as source:
            if preprocess.is_blank(_picture(source, 100)[0]):
                continue
            cause = "the fonts do not say which letters they show" if scan.garbled else "there is no text layer"
            cause = "the scanner's own text is full of errors" if scan.poor else cause
            if reason := tesseract_ocr.obstacle(options):
                missed[f"{cause}, so OCR is needed: {reason}"].append(number)
                continue
            try:
                page = tesseract_ocr.read(*_picture(source, tesseract_ocr.DPI, scan), number, options)
            except UnreadableError as error:
                missed[str(error)].append(number)
                continue
        if scan.garbled and not page.lines:
            missed[f"{cause}, and OCR found no text in the languages {options.ocr_languages}"].append(number)
        done.append((scan, page))
    tesseract_ocr.evened([page for _, page in done])
    pages = {page.number: _with_own_text(page, scan) for scan, page in done}
    return pages, [f"{named(numbers)} could not be read in full: {cause}" for cause, numbers in missed.items()]


def named(numbers: Sequence[int]) -> str:
    if len(numbers) > _MAX_NAMED:
        return f"{len(numbers):,} pages between page {numbers[0]} and page {numbers[-1]}"
    return f"page{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}"


def _picture(source: pdfium.PdfPage, dpi: int, scan: Scan | None = None) -> tuple[Image.Image, float]:
    """With `scan`, the text that it already has is left out, since OCR could only make it worse."""
    width, height = (max(side, 1) for side in source.get_size())
    scale = (
        dpi
        / 72
        * min(
            1,
            72 / tesseract_ocr.DPI * math.sqrt(tesseract_ocr.MAX_PIXELS / (width * height)),
            7000 / max(width, height),
        )
    )
    if scan and scan.page.lines and not scan.poor:
        for text in source.get_objects([pdfium.raw.FPDF_PAGEOBJ_TEXT]):
            pdfium.raw.FPDFTextObj_SetTextRenderMode(text, pdfium.raw.FPDF_TEXTRENDERMODE_INVISIBLE)
    with closing(source.render(scale=scale, grayscale=True, draw_annots=False, may_draw_forms=False)) as bitmap:
        return bitmap.to_pil().convert("L"), scale


def _known_words(page: Page) -> float:
    text = " ".join(line.text for line in page.lines)
    return known_share(text) * len(text)


def _with_own_text(page: Page, scan: Scan) -> Page:
    if not page.lines:
        return scan.page
    if scan.poor:
        return max(scan.page, page, key=_known_words)
    # A scanner's invisible text repeats what OCR has just read.
    read = " ".join(line.text for line in page.lines)
    own = [line for line in scan.page.lines if line.text not in read]
    return replace(page, lines=[*page.lines, *own])
