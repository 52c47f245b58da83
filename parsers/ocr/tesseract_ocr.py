"""Reads the picture of a page with Tesseract."""

import io
import os
import re
import subprocess
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate
from statistics import fmean, median
from typing import NamedTuple

import numpy as np
from lxml import etree
from PIL import Image

from parsers.ocr import preprocess
from parsers.options import NeedsTesseractError, Options
from parsers.pdf.page import GAP, Box, Line, PageContent, Rule, is_unspaced
from parsers.pdf.text_layer.bidi import mostly_right_to_left
from schema.errors import UnreadableError

DPI = 300
MAX_PIXELS = 25_000_000  # an A3 page at that resolution, and some to spare
_WHOLE_PAGE, _ONE_BLOCK = 3, 6  # Tesseract's page segmentation modes
_HIGH_CONFIDENCE, _LOW_CONFIDENCE = 75, 45  # confidence, of 100
_MAX_STACK_HEIGHT, _SPACING = 12_000, 30  # pixels
_LOOKALIKES = {"O": "0", "o": "0", "l": "1", "I": "1", "|": "1"}
_NUMBERS = re.compile(r"(\w+) ([-\d. e]+)")


class _OcrWord(NamedTuple):
    text: str
    box: Box  # in pixels
    confidence: float


class _OcrLine(NamedTuple):
    """One line as Tesseract saw it."""

    words: Sequence[_OcrWord]
    baseline: float
    size: float
    in_table: bool = False


def unavailable_reason(options: Options) -> str | None:
    """The reason why OCR cannot run, or None if it can."""
    if options.tesseract is None:
        if options.no_ocr is None:
            raise NeedsTesseractError
        return options.no_ocr
    installed = _languages(options.tesseract)
    if missing := [code for code in options.ocr_languages.split("+") if code not in installed]:
        return (
            f"Tesseract has no language pack for {', '.join(missing)}; "
            "install it, or name other OCR languages by their codes, such as eng+deu"
        )
    return None


def read(picture: Image.Image, scale: float, number: int, options: Options) -> PageContent:
    """Reads a grey picture that has `scale` pixels per point. It may lie on its side or upside down."""
    best, most = PageContent(number=number, height=picture.height / scale), 0
    for turn in (0, 270, 90, 180):
        upright = preprocess.straightened(picture.rotate(turn, expand=True))
        pixels = np.array(upright)
        across, grids = preprocess.find_rules(pixels, scale)
        cells = [cell for grid in grids for cell in preprocess.extract_cells(pixels, grid, scale)]
        found = list(_recognise_cells(cells, scale, options))
        found = [_fix_lookalike_digit(line, found) for line in found]
        if not preprocess.is_blank(rest := Image.fromarray(pixels)):
            found += _recognise(rest, _WHOLE_PAGE, scale, options)
        words = [word for line in found for word in line.words]
        sure = sum(len(word.text) for word in words if _is_confident(word))
        if sure > most:
            most = sure
            down = [rule for grid in grids for rule in grid.down]
            best = _page(found, upright.size, scale, number, across, down)
        if not words or sure > 0.6 * sum(len(word.text) for word in words if len(word.text) > 1):
            break
    return best


def normalize_sizes(pages: Sequence[PageContent]) -> Sequence[PageContent]:
    """Rounds font sizes to a few steps. Sizes measured on a picture vary, and would look like changes of font."""
    sizes = [line.size for page in pages for line in page.lines for _ in range(1 + len(line.text) // 10)]
    usual = median(sizes) if sizes else 0
    for line in (line for page in pages for line in page.lines):
        steps = 0 if 0.7 < line.size / usual < 1.3 else round(np.log(line.size / usual) / np.log(1.35))
        line.size = round(usual * 1.35**steps, 1)
    return pages


@cache
def _languages(program: str) -> frozenset[str]:
    return frozenset(_run([program, "--list-langs"], b"").decode(errors="replace").split())


def _run(command: Sequence[str], data: bytes) -> bytes:
    # Several workers run at once, and Tesseract's own threads would only fight them.
    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}
    try:
        return subprocess.run(command, input=data, capture_output=True, env=environment, check=True).stdout
    except OSError as error:
        raise UnreadableError(f"Tesseract could not be started ({error.strerror})") from error
    except subprocess.CalledProcessError as error:
        raise UnreadableError(f"Tesseract failed with exit code {error.returncode}") from error


def _recognise(picture: Image.Image, mode: int, scale: float, options: Options) -> list[_OcrLine]:
    picture.save(encoded := io.BytesIO(), "PPM")
    settings = ["--psm", str(mode), "--dpi", str(round(72 * scale)), "-c", "tessedit_create_hocr=1"]
    output = _run(
        [str(options.tesseract), "stdin", "stdout", "-l", options.ocr_languages, *settings], encoded.getvalue()
    )
    options.advance()
    root = etree.fromstring(output, etree.XMLParser(recover=True, resolve_entities=False))
    found = []
    for line in root.xpath("//*[*[@class='ocrx_word']]"):
        words = [
            _OcrWord(text, Box(*_properties(word)["bbox"]), _properties(word)["x_wconf"][0])
            for word in line
            if (text := "".join("".join(word.itertext()).split()))
        ]
        properties = _properties(line)
        left, top, right, bottom = properties["bbox"]
        slope, offset = properties.get("baseline", (0, 0))
        if words:
            found.append(
                _OcrLine(
                    words, bottom + offset + slope * (right - left) / 2, properties.get("x_size", [bottom - top])[0]
                )
            )
    return found


def _recognise_cells(cells: Sequence[preprocess.CellImage], scale: float, options: Options) -> Iterator[_OcrLine]:
    """Reads table cells stacked in one column. Side by side, Tesseract mixes their lines and misses lone figures."""
    while cells:
        tops = list(accumulate((len(cell.pixels) + _SPACING for cell in cells), initial=_SPACING))
        count = max(bisect(tops, _MAX_STACK_HEIGHT) - 1, 1)
        batch, cells = cells[:count], cells[count:]
        stack = Image.new("L", (max(cell.pixels.shape[1] for cell in batch) + 2 * _SPACING, tops[count]), 255)
        for cell, top in zip(batch, tops, strict=False):
            stack.paste(Image.fromarray(cell.pixels), (_SPACING, top))
        for line in _recognise(stack, _ONE_BLOCK, scale, options):
            cell_indexes = [bisect(tops, (word.box.top + word.box.bottom) / 2, 1, count) - 1 for word in line.words]
            for at in dict.fromkeys(cell_indexes):
                x, y = batch[at].left - _SPACING, batch[at].top - tops[at]
                words = [word for word, index in zip(line.words, cell_indexes, strict=True) if index == at]
                baseline = min(max(line.baseline, words[0].box.top), max(word.box.bottom for word in words))
                moved = [word._replace(box=Box(*map(float, np.add(word.box, (x, y, x, y))))) for word in words]
                yield _OcrLine(moved, baseline + y, line.size, in_table=True)


def _fix_lookalike_digit(line: _OcrLine, cells: Sequence[_OcrLine]) -> _OcrLine:
    """Turns a lone letter that looks like 0 or 1 into that digit, if its column holds figures."""
    word = line.words[0]
    if len(line.words) > 1 or word.text not in _LOOKALIKES:
        return line
    firsts = (cell.words[0] for cell in cells if abs(cell.baseline - line.baseline) < 12 * line.size)
    column = [other.text for other in firsts if other.box.left < word.box.right and word.box.left < other.box.right]
    if sum(text[0].isdigit() for text in column) < max(2, len(column) / 2):
        return line
    return line._replace(words=[word._replace(text=_LOOKALIKES[word.text])])


def _properties(element: etree._Element) -> dict[str, list[float]]:
    return {
        name: [float(number) for number in values.split()] for name, values in _NUMBERS.findall(element.get("title"))
    }


def _is_confident(word: _OcrWord) -> bool:
    """Whether a word was read with confidence and is upright. The position of a sideways word is of no use."""
    left, top, right, bottom = word.box
    letters = sum(map(str.isalnum, word.text))
    return word.confidence >= _HIGH_CONFIDENCE and letters > 1 and right - left > 0.8 * (bottom - top)


def _page(
    found: Sequence[_OcrLine], size: tuple[int, int], scale: float, number: int, across: list[Rule], down: list[Rule]
) -> PageContent:
    sure = sum(len(word.text) for line in found for word in line.words if _is_confident(word))
    share = sure / max(sum(len(word.text) for line in found for word in line.words), 1)
    # A photograph yields a few chance words among much noise. On a page of print, a doubtful line is still a line.
    noise, printed = sure < 4 or (sure < 20 and share < 0.4), sure > 60 and share > 0.6
    kept = [] if noise else [line for line in found if _is_text(line, printed=printed)]
    width = size[0] / scale
    mirrored = mostly_right_to_left("".join(word.text for line in kept for word in line.words))
    if mirrored:
        across = [Rule(rule.at, width - rule.end, width - rule.start) for rule in across]
        down = [rule._replace(at=width - rule.at) for rule in down]
    pieces = (piece for line in kept for piece in _pieces(line, scale, number, width if mirrored else None))
    lines = [replace(piece, order=order) for order, piece in enumerate(pieces)]
    return PageContent(number=number, height=size[1] / scale, lines=lines, across=across, down=down)


def _is_text(line: _OcrLine, *, printed: bool) -> bool:
    confidence = fmean([word.confidence for word in line.words], [len(word.text) for word in line.words])
    letters = sum(char.isalnum() for word in line.words for char in word.text)
    left, top, right, bottom = max(line.words, key=lambda word: len(word.text)).box
    if not letters or (letters > 8 and bottom - top > 2 * (right - left)):
        return False  # specks, or a stamp up the page's edge
    if line.in_table or (printed and letters > 3):
        return True
    return confidence >= (_LOW_CONFIDENCE if letters > 12 or printed else _HIGH_CONFIDENCE - 10)


def _pieces(line: _OcrLine, scale: float, number: int, mirror: float | None) -> Iterator[Line]:
    size = max(line.size / scale, 1)
    texts: list[str] = []
    edges: list[float] = []

    def piece() -> Line:
        text, baseline = " ".join(texts), line.baseline / scale
        return Line(
            text=text, page=number, left=min(edges), right=max(edges), baseline=baseline, size=size, edges=edges
        )

    for word in line.words:
        if word.confidence < _LOW_CONFIDENCE and not any(map(str.isalnum, word.text)):
            continue
        left, right = word.box.left / scale, word.box.right / scale
        if mirror is not None:
            left, right = mirror - right, mirror - left
        # These boxes hug the ink, so gaps are wider than in a text layer.
        if texts and left - max(edges) > 1.5 * GAP * size:
            yield piece()
            texts, edges = [], []
        if texts and is_unspaced(texts[-1], word.text):
            texts[-1] += word.text
            edges[-1] = right
        else:
            texts.append(word.text)
            edges += [left, right]
    if texts:
        yield piece()
