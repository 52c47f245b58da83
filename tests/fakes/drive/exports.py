"""Google's own files in the formats that they export to."""

import io
import itertools
import zipfile

from tests.fakes.drive.workspace import DOC, SHEET, SLIDES

DOCX, XLSX, PPTX = (
    f"application/vnd.openxmlformats-officedocument.{kind}"
    for kind in ("wordprocessingml.document", "spreadsheetml.sheet", "presentationml.presentation")
)
FORMATS = {DOC: ("text/markdown", "text/plain", DOCX), SHEET: (XLSX, "text/csv"), SLIDES: (PPTX, "text/plain")}

_exports = itertools.count()


def export(node, media_type):
    tabs = node.content if isinstance(node.content, dict) else {"Sheet1": node.content}
    if media_type == "text/csv":
        return next(iter(tabs.values())).encode()
    if media_type.startswith("text/"):
        return (("\ufeff" if media_type == "text/plain" else "") + node.text).encode()
    stream = io.BytesIO()
    (_workbook(tabs) if media_type == XLSX else _document(node.text) if media_type == DOCX else _deck(node.text)).save(
        stream
    )
    # As with Google's, no two are the same byte for byte.
    with zipfile.ZipFile(stream, "a") as archive:
        archive.comment = b"%d" % next(_exports)
    return stream.getvalue()


# The Office libraries are slow to load, and most tests need none of them.


def _workbook(tabs):
    from openpyxl import Workbook

    book = Workbook()
    book.remove(book.active)
    for title, text in tabs.items():
        sheet = book.create_sheet(title)
        for line in text.splitlines():
            sheet.append(line.split(","))
    return book


def _document(text):
    from docx import Document

    document = Document()
    for paragraph in text.split("\n\n"):
        document.add_paragraph(paragraph)
    return document


def _deck(text):
    from pptx import Presentation

    deck = Presentation()
    for paragraph in text.split("\n\n"):
        deck.slides.add_slide(deck.slide_layouts[1]).placeholders[1].text = paragraph
    return deck
