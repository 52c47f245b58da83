"""PDF files: their text layer where it is usable, and OCR where it is not."""

import re
import threading
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

import pypdfium2 as pdfium

from parsers import limits
from parsers.options import DEFAULT_OPTIONS, Options
from parsers.pdf import scanned_pages, strikes, unstructured_reader
from parsers.pdf.annotations import with_annotations
from parsers.pdf.checkboxes import with_drawn_marks
from parsers.pdf.graphics import Drawing
from parsers.pdf.layout.structure import lay_out
from parsers.pdf.page import PageContent
from parsers.pdf.review_pane import without_review_pane
from parsers.pdf.text_layer import repair
from parsers.pdf.text_layer.glyphs import Glyphs
from parsers.pdf.text_layer.lines import read_lines
from parsers.pictures import in_pdfs
from schema.documents import Document
from schema.errors import UnreadableError

# PDFium is not thread-safe, even across different documents.
PDFIUM = threading.Lock()

_NO_PASSWORD = "the PDF is password-protected; set its password with `bible source password`"
_WRONG_PASSWORD = "the PDF is password-protected, and the password is wrong; set it with `bible source password`"
_RIGHTS = "the PDF is locked by rights management; save an unprotected copy"
_DAMAGED = "the file is damaged or is not a PDF; export it again"
_XFA = "the PDF is an XFA form, which only Adobe Reader can show; print it to a new PDF"
_STRUCK = "struck-out text on {} is left out, because it is not in force"
_BALLOONS = "comments and tracked changes in the margin of {} are left out"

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


def parse(data: bytes, options: Options = DEFAULT_OPTIONS) -> Document:
    if options.pdf_parser == "unstructured":
        unstructured_reader.check()
    with PDFIUM:
        pdf, password = open_pdf(data, options.passwords)
        with closing(pdf):
            limits.check(len(pdf), limits.PAGES, "pages")
            document, marked = _read(pdf, options)
            if options.pdf_parser == "unstructured":
                document = unstructured_reader.reread(document, pdf, options, marked)
            stated = _metadata_title(pdf)
    made_with = document.made_with + (("password",) if password else ())
    return replace(document, title=document.title or stated, made_with=made_with)


def open_pdf(data: bytes, passwords: Sequence[str]) -> tuple[pdfium.PdfDocument, str | None]:
    """Opens the PDF, and returns it with the password that worked. One that only forbids copying needs none."""
    for password in (None, *passwords):
        try:
            return pdfium.PdfDocument(data, password=password), password
        except pdfium.PdfiumError as error:
            if error.err_code != pdfium.raw.FPDF_ERR_PASSWORD:
                raise UnreadableError(
                    _RIGHTS if error.err_code == pdfium.raw.FPDF_ERR_SECURITY else _DAMAGED
                ) from error
    raise UnreadableError(_WRONG_PASSWORD if passwords else _NO_PASSWORD)


def _read(pdf: pdfium.PdfDocument, options: Options) -> tuple[Document, set[int]]:
    """Reads the document. Also returns the pages whose bare text would mislead."""
    form = pdf.get_formtype()
    pdf.init_forms()
    pages, scans, damaged = {}, [], []
    left_out: dict[str, list[int]] = defaultdict(list)
    pictures: list[in_pdfs.Illustration] = []
    for number in range(1, len(pdf) + 1):
        try:
            with closing(pdf[number - 1]) as source:
                pages[number], scan, causes = _read_page(source, number, pictures)
        except pdfium.PdfiumError:
            damaged.append(number)
            continue
        for cause in causes:
            left_out[cause].append(number)
        scans += [scan] if scan else []
        limits.check(len(scans), limits.SCANNED_PAGES, "scanned pages or more")
        options.advance()
    # Such a file's only page says that the reader is too old. The form itself is XML that a script lays out.
    if (
        form == pdfium.raw.FORMTYPE_XFA_FULL
        and len(pdf) == 1
        and not any(line.is_field for page in pages.values() for line in page.lines)
    ):
        raise UnreadableError(_XFA)
    recognised, omissions = scanned_pages.read(pdf, scans, options)
    title, blocks = lay_out(list((pages | recognised).values()), options.advance)
    omissions += [cause.format(scanned_pages.describe_pages(numbers)) for cause, numbers in left_out.items()]
    if damaged:
        omissions.append(
            f"{scanned_pages.describe_pages(damaged)} could not be read: the file is damaged; export it again"
        )
    if attached := pdf.count_attachments():
        omissions.append(f"files attached to the PDF are not read ({attached}); save them beside it")
    if not blocks:
        drawn = "the PDF holds only pictures, and OCR found no readable text in them"
        raise UnreadableError(
            "; ".join(omissions)
            or (
                drawn
                if recognised
                else "the PDF has no text: its pages are blank, or their pictures too small or plain to hold any"
            )
        )
    made_with = ("tesseract",) if recognised else ()
    marked = {number for numbers in left_out.values() for number in numbers}
    blocks = in_pdfs.placed(blocks, pictures)
    return Document(blocks=tuple(blocks), title=title, made_with=made_with, omissions=tuple(omissions)), marked


def _read_page(
    source: pdfium.PdfPage, number: int, pictures: list[in_pdfs.Illustration]
) -> tuple[PageContent, scanned_pages.Scan | None, list[str]]:
    """Returns the page, what OCR needs to know if it is a scan, and why parts are left out. Adds to `pictures`."""
    drawing, bounds = Drawing(source), source.get_bbox()
    with closing(source.get_textpage()) as textpage:
        glyphs = Glyphs(textpage)
        text, garbled = repair.usable_text(glyphs)
        poor = repair.is_poor_ocr(glyphs, text)
        page, frame = read_lines(glyphs, text, bounds, number)
        drawn = strikes.may_have_strikes(page, frame, drawing.strokes)
        struck, strokes = strikes.struck_characters(source, glyphs, text, drawing, drawn=drawn)
        if struck:
            page, frame = read_lines(glyphs, text, bounds, number, struck)
    causes = [_STRUCK] if struck else []
    if body := without_review_pane(page, frame.width):
        page, causes = body, [*causes, _BALLOONS]
    page = with_drawn_marks(page, drawing, frame)
    if drawing.strokes:
        across, down = drawing.rules(frame, strokes)
        page = replace(page, across=across, down=down)
    annotated = with_annotations(page, source, frame)
    if not scanned_pages.is_scan(source, page, frame, poor=poor):
        pictures += in_pdfs.on_page(source, page, frame)
        return annotated, None, causes
    return annotated, scanned_pages.Scan(page=annotated, garbled=garbled, poor=poor), causes


def _metadata_title(pdf: pdfium.PdfDocument) -> str | None:
    try:
        title = " ".join(pdf.get_metadata_value("Title").split())
    except UnicodeDecodeError:
        return None
    return None if _NOT_A_TITLE.search(title) else title
