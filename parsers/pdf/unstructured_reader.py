"""The optional `unstructured` library as a second reader of a PDF's text layer."""

import io
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

import pypdfium2 as pdfium

from parsers.options import Options
from parsers.other_formats import unstructured_setup
from parsers.pdf.text_layer.bidi import RIGHT_TO_LEFT
from parsers.pdf.text_layer.symbols import MARKS
from schema.documents import Block, BlockKind, Document
from schema.errors import UnreadableError

_KINDS: dict[str, BlockKind] = {"Title": "heading", "ListItem": "item"}
_MARGIN_CATEGORIES = ("Header", "Footer", "PageNumber", "PageBreak")
# Glyphs that name no letter, and sideways text, which it spells out backwards.
_GARBLED = re.compile(r"(?:\(cid:\d+\) ?){3}|^(?:[!-~] ){3,}[!-~]$")
_PAGES_AT_ONCE = 10
_OR_USE_PDFIUM = "or set the PDF parser back to pdfium"


def check() -> None:
    """Raises UnreadableError if the library or its language model is not installed."""
    if not find_spec("unstructured") or not find_spec("unstructured_inference"):
        raise UnreadableError(
            f'unstructured is not installed; install the extra with pip install ".[pdf]", {_OR_USE_PDFIUM}'
        )
    # Left to itself, the library would fetch this from the network in the middle of a build.
    if not find_spec("en_core_web_sm"):
        raise UnreadableError(
            f"unstructured needs spaCy's model; run `python -m spacy download en_core_web_sm`, {_OR_USE_PDFIUM}"
        )


def load() -> None:
    """Imports the library and its language model, which takes seconds."""
    check()
    _partition(io.BytesIO())
    from unstructured.nlp.tokenize import word_tokenize

    word_tokenize("Ready.")


def reread(own: Document, pdf: pdfium.PdfDocument, options: Options, marked: Collection[int]) -> Document:
    """Replaces our text of each page with the library's, unless it found little: it skips scans and some text."""
    theirs: dict[int | None, list[Block]] = {}
    for start in range(0, len(pdf), _PAGES_AT_ONCE):
        theirs |= _by_page(_blocks(_partition(_excerpt(pdf, start)), start))
        options.advance()
    ours = _by_page(own.blocks)
    taken = {page: blocks for page, blocks in theirs.items() if _letters(blocks) > _letters(ours.get(page, [])) / 2}
    # It knows no tables, right-to-left text or checkboxes, and would read what is struck out on the `marked` pages.
    for page in marked:
        taken.pop(page, None)
    for block in own.blocks:
        if block.kind == "row" or RIGHT_TO_LEFT.search(block.text) or not set(MARKS).isdisjoint(block.text):
            taken.pop(block.page, None)
    if not taken:
        return own
    pages = sorted((ours | taken).items(), key=lambda pair: pair[0] or 0)
    blocks = (block for page, found in pages for block in found if page != 1 or block.text != own.title)
    return replace(own, blocks=tuple(blocks), made_with=(*own.made_with, "unstructured"))


def _excerpt(pdf: pdfium.PdfDocument, start: int) -> io.BytesIO:
    """A few pages, decrypted. The library is slow, and a whole book would outlast the time limit."""
    with closing(pdfium.PdfDocument.new()) as part:
        part.import_pages(pdf, list(range(start, min(start + _PAGES_AT_ONCE, len(pdf)))))
        part.save(file := io.BytesIO())
    file.seek(0)
    return file


def _partition(file: io.BytesIO) -> Any:
    unstructured_setup.silence()
    try:
        from unstructured.partition.pdf import partition_pdf
    except ImportError as error:
        raise UnreadableError(f"unstructured cannot be loaded ({error}); repair it, {_OR_USE_PDFIUM}") from error
    try:
        # The other strategies download a layout model.
        return partition_pdf(file=file, strategy="fast", languages=["eng"])
    except Exception:  # its parsers share no base class, and ours has read these pages
        return []


def _blocks(elements: Iterable[Any], start: int) -> Iterator[Block]:
    for element in elements:
        text = " ".join(element.text.split())
        if text and element.category not in _MARGIN_CATEGORIES and not _GARBLED.search(text):
            kind = _KINDS.get(element.category, "paragraph")
            yield Block(kind=kind, text=text, level=int(kind != "paragraph"), page=start + element.metadata.page_number)


def _by_page(blocks: Iterable[Block]) -> dict[int | None, list[Block]]:
    pages = defaultdict(list)
    for block in blocks:
        pages[block.page].append(block)
    return pages


def _letters(blocks: Iterable[Block]) -> int:
    return sum(len(block.text) for block in blocks)
