"""The formats that can be read, and the one way into their parsers."""

from collections.abc import Callable

from connectors.parsers.cleaning import clean
from schema.documents import Document
from schema.errors import UnreadableError

# Raise this when any parser's output changes, so that unchanged files are parsed again.
VERSION = 1

_MARKDOWN = "text/markdown"
_TEXT = "text/plain"
_HTML = "text/html"
_CSV = "text/csv"
_TSV = "text/tab-separated-values"
_PDF = "application/pdf"
_WORD = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
_SLIDES = "application/vnd.openxmlformats-officedocument.presentationml.presentation"
_SHEETS = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

MEDIA_TYPES = {
    "md": _MARKDOWN,
    "markdown": _MARKDOWN,
    "txt": _TEXT,
    "text": _TEXT,
    "html": _HTML,
    "htm": _HTML,
    "csv": _CSV,
    "tsv": _TSV,
    "pdf": _PDF,
    "docx": _WORD,
    "pptx": _SLIDES,
    "xlsx": _SHEETS,
}


def media_type(name: str) -> str | None:
    """The type that a file's extension stands for, or None if no parser reads it."""
    _, dot, extension = name.rpartition(".")
    return MEDIA_TYPES.get(extension.lower()) if dot else None


def parse(media_type: str, data: bytes) -> Document:
    """A document with text or a redirect. Whatever is wrong with `data` is an UnreadableError."""
    # Outside the try: a broken installation is not the fault of one file.
    parser = _parser(media_type)
    if not data:
        raise UnreadableError("the file is empty")
    try:
        document = clean(parser(data))
    except UnreadableError:
        raise
    except Exception as error:
        # Only the type, because a library's message may quote the file.
        raise UnreadableError(f"the parser failed on this file ({type(error).__name__})") from error
    if not document.blocks and not document.redirect:
        raise UnreadableError("the file has a title but no text" if document.title else "the file has no text")
    return document


def _parser(media_type: str) -> Callable[[bytes], Document]:
    # Imported on first use: the Office and PDF libraries are slow to load.
    if media_type == _MARKDOWN:
        from connectors.parsers import markdown

        return markdown.parse
    if media_type == _TEXT:
        from connectors.parsers import text

        return text.parse
    if media_type == _HTML:
        from connectors.parsers import html

        return html.parse
    if media_type in (_CSV, _TSV):
        from connectors.parsers import delimited

        return delimited.parse
    if media_type == _PDF:
        from connectors.parsers import pdf

        return pdf.parse
    if media_type == _WORD:
        from connectors.parsers import word

        return word.parse
    if media_type == _SLIDES:
        from connectors.parsers import slides

        return slides.parse
    if media_type == _SHEETS:
        from connectors.parsers import sheets

        return sheets.parse
    raise UnreadableError(f"files of type {media_type} are not supported")
