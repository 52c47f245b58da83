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
from parsers.pdf.page import PageContent
from parsers.pdf.text_layer.repair import known_share
from schema.errors import UnreadableError

# A scan may carry a little real text: a stamp, a fax line, a signature service's id.
_MAX_STAMP_LETTERS, _MAX_STAMP_LETTERS_IN_BODY = 400, 40
_MAX_LISTED_PAGES = 8


@dataclass(frozen=True, kw_only=True)
class Scan:
    page: PageContent  # what little text it has
    garbled: bool
    poor: bool  # its text is an earlier OCR's, and full of errors


def is_scan(source: pdfium.PdfPage, page: PageContent, frame: Frame, *, poor: bool) -> bool:
    """Whether a page needs OCR: it has little or poor text, and mostly pictures."""
    inner = [line for line in page.lines if 0.12 < line.baseline / max(page.height, 1) < 0.88]
    stamp = (
        sum(line.length for line in page.lines) <= _MAX_STAMP_LETTERS
        and sum(line.length for line in inner) <= _MAX_STAMP_LETTERS_IN_BODY
    )
    if not (stamp or poor):
        return False
    pictures = [(frame.box(*corners), pixels) for corners, pixels in graphics.pictures(source)]
    covered = sum((box.right - box.left) * (box.bottom - box.top) for box, _ in pictures)
    if page.lines and covered < 0.5 * frame.width * frame.height:
        return False
    limits.check(max((pixels for _, pixels in pictures), default=0), limits.PIXELS, "pixels in one picture")
    return bool(pdfium.raw.FPDFPage_CountObjects(source) > 0)


def read(pdf: pdfium.PdfDocument, scans: Sequence[Scan], options: Options) -> tuple[dict[int, PageContent], list[str]]:
    """Runs OCR. Returns the pages by number, and a note on each group of pages that could not be read."""
    done: list[tuple[Scan, PageContent]] = []
    missed: dict[str, list[int]] = defaultdict(list)
    for scan in scans:
        number = scan.page.number
        options.advance()
        with closing(pdf[number - 1]) as source:
            if preprocess.is_blank(_picture(source, 100)[0]):
                continue
            cause = "the fonts do not say which letters they show" if scan.garbled else "there is no text layer"
            cause = "the scanner's own text is full of errors" if scan.poor else cause
            if reason := tesseract_ocr.unavailable_reason(options):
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
    tesseract_ocr.normalize_sizes([page for _, page in done])
    pages = {page.number: _with_own_text(page, scan) for scan, page in done}
    return pages, [f"{describe_pages(numbers)} could not be read in full: {cause}" for cause, numbers in missed.items()]


def describe_pages(numbers: Sequence[int]) -> str:
    if len(numbers) > _MAX_LISTED_PAGES:
        return f"{len(numbers):,} pages between page {numbers[0]} and page {numbers[-1]}"
    return f"{'pages' if len(numbers) > 1 else 'page'} {', '.join(map(str, numbers))}"


def _picture(source: pdfium.PdfPage, dpi: int, scan: Scan | None = None) -> tuple[Image.Image, float]:
    """Renders a page in grey. With `scan`, its existing text is left out, since OCR could only make that worse."""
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


def _known_words(page: PageContent) -> float:
    text = " ".join(line.text for line in page.lines)
    return known_share(text) * len(text)


def _with_own_text(page: PageContent, scan: Scan) -> PageContent:
    if not page.lines:
        return scan.page
    if scan.poor:
        return max(scan.page, page, key=_known_words)
    # A scanner's invisible text repeats what OCR has just read.
    read = " ".join(line.text for line in page.lines)
    own = [line for line in scan.page.lines if line.text not in read]
    return replace(page, lines=[*page.lines, *own])
