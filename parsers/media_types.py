"""Media types, by a file's name and by how its content begins."""

import io
import re
import zipfile
from typing import BinaryIO

MARKDOWN, TEXT, HTML = "text/markdown", "text/plain", "text/html"
CSV, TSV = "text/csv", "text/tab-separated-values"
VTT, SRT = "text/vtt", "application/x-subrip"
PDF, RTF, MAIL = "application/pdf", "application/rtf", "message/rfc822"
WORD = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
SLIDES = "application/vnd.openxmlformats-officedocument.presentationml.presentation"
SHEETS = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
ODT, ODS, ODP = (f"application/vnd.oasis.opendocument.{each}" for each in ("text", "spreadsheet", "presentation"))
DOC, XLS, PPT = "application/msword", "application/vnd.ms-excel", "application/vnd.ms-powerpoint"

_EXTENSIONS = {
    MARKDOWN: "md markdown mdx",
    TEXT: "txt text",
    HTML: "html htm xhtml",
    CSV: "csv",
    TSV: "tsv",
    VTT: "vtt",
    SRT: "srt",
    PDF: "pdf",
    RTF: "rtf",
    MAIL: "eml mht mhtml",
    WORD: "docx docm dotx",
    SLIDES: "pptx pptm ppsx potx",
    SHEETS: "xlsx xlsm xltx",
    ODT: "odt",
    ODS: "ods",
    ODP: "odp",
    DOC: "doc",
    XLS: "xls",
    PPT: "ppt pps",
    "image/png": "png",
    "image/jpeg": "jpg jpeg",
    "image/tiff": "tif tiff",
    "image/gif": "gif",
    "image/bmp": "bmp",
    "image/webp": "webp",
}
MEDIA_TYPES = {extension: kind for kind, extensions in _EXTENSIONS.items() for extension in extensions.split()}

_SIGNATURES = {
    PDF: rb"(?:\xef\xbb\xbf)?\s*%PDF-\d",
    RTF: rb"\{\\rtf",
    "image/png": rb"\x89PNG\r\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/tiff": rb"II\*\0|MM\0\*",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
}
_PARTS = {"word/document": WORD, "ppt/presentation": SLIDES, "xl/workbook.xml": SHEETS}
# Formats of their own that begin like one of ours: artwork, camera files, stencils and add-ins.
_LOOKALIKES = frozenset({"ai", "arw", "cr2", "dng", "nef", "orf", "ppam", "thmx", "xlam"})


def media_type(name: str, content: bytes | BinaryIO = b"") -> str | None:
    """What the content shows it to be, or else what its extension says. None if no parser reads it."""
    _, dot, extension = name.strip().lower().rpartition(".")
    if dot and extension in _LOOKALIKES:
        return None
    return evident(content) or (MEDIA_TYPES.get(extension) if dot else None)


def evident(content: bytes | BinaryIO) -> str | None:
    """Only what a signature or a zip's list of files proves, which is safe to look at outside a worker."""
    stream = io.BytesIO(content) if isinstance(content, bytes) else content
    head = stream.read(64)
    if head.startswith(b"PK\x03\x04"):
        return _package(stream)
    return next((kind for kind, signature in _SIGNATURES.items() if re.match(signature, head, re.DOTALL)), None)


def _package(stream: BinaryIO) -> str | None:
    try:
        with zipfile.ZipFile(stream) as archive:
            names = archive.namelist()
            if "mimetype" in names and "content.xml" in names:
                with archive.open("mimetype") as file:
                    stated = file.read(100).decode().strip().removesuffix("-template")
                return stated if stated in (ODT, ODS, ODP) else None
    except Exception:  # zipfile lets the errors of every compression through; the parser names the damage
        return None
    if "[Content_Types].xml" not in names:
        return None
    return next((kind for part, kind in _PARTS.items() if any(name.startswith(part) for name in names)), None)
