"""PDF files that have a text layer."""

import re
import threading
from collections.abc import Sequence
from contextlib import closing

import pypdfium2 as pdfium

from connectors.parsers.options import PLAIN, Options
from connectors.parsers.pdf_layout import lay_out
from connectors.parsers.pdf_lines import Line, read_lines
from schema.documents import Document
from schema.errors import UnreadableError

# PDFium is not thread-safe, even across different documents.
PDFIUM = threading.Lock()

_CAUSES = {
    pdfium.raw.FPDF_ERR_PASSWORD: "the PDF is password-protected; save a copy without the password",
    pdfium.raw.FPDF_ERR_SECURITY: "the PDF is locked by rights management; save an unprotected copy",
}
_DAMAGED = "the file is damaged or is not a PDF; export it again"
_SCANNED = "the PDF is scanned or holds only pictures, with no text layer; run OCR on it first"

# What export tools put in the title field when the author left it empty.
_NOT_A_TITLE = re.compile(
    r"""^microsoft\ (office\ )?(word|powerpoint|excel)\ -
    | ^\W*(untitled|sans\ titre|ohne\ titel|sin\ título)\b
    | ^\W*(anonymous|unknown|unspecified|no\ title|title|(powerpoint\ )?presentation
        |document|doc|slide|book|sheet|layout|print|scan)[\W\d]*$
    | \.(pdf|docx?|pptx?|xlsx?|od[tps]|rtf|txt|md|tex|dvi|e?ps|indd|qx[dp]|html?|png|jpe?g|tiff?)$
    | ^\S*[-_/\\]\S*$ | ^[a-z]:\\ | ^[\W\d]*$""",
    re.IGNORECASE | re.VERBOSE,
)


def parse(data: bytes, options: Options = PLAIN) -> Document:
    try:
        with PDFIUM, closing(pdfium.PdfDocument(data)) as pdf:
            pages = _read_pages(pdf)
            stated = _metadata_title(pdf)
    except pdfium.PdfiumError as error:
        raise UnreadableError(_CAUSES.get(error.err_code, _DAMAGED)) from error
    title, blocks = lay_out(pages)
    return Document(blocks=tuple(blocks), title=title or stated)


def _read_pages(pdf: pdfium.PdfDocument) -> Sequence[Sequence[Line]]:
    pages = []
    drawn = False
    for index in range(len(pdf)):
        with closing(pdf[index]) as page:
            pages.append(read_lines(page, index + 1))
            drawn = drawn or pdfium.raw.FPDFPage_CountObjects(page) > 0
    if drawn and not any(pages):
        raise UnreadableError(_SCANNED)
    return pages


def _metadata_title(pdf: pdfium.PdfDocument) -> str | None:
    try:
        title = " ".join(pdf.get_metadata_value("Title").split())
    except UnicodeDecodeError:
        return None
    return None if _NOT_A_TITLE.search(title) else title
