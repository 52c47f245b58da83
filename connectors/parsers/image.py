"""Pictures of text: scans, photographs and screenshots."""

from connectors.parsers.options import PLAIN, NeedsTesseractError, Options
from schema.documents import Document
from schema.errors import UnreadableError


def parse(data: bytes, options: Options = PLAIN) -> Document:
    if options.tesseract is None and options.no_ocr is None:
        raise NeedsTesseractError
    raise UnreadableError("pictures are not read yet")
