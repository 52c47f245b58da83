"""Finds a file's media type from its content and its name."""

import io
import zipfile
from typing import IO

import filetype

MARKDOWN, TEXT, HTML = "text/markdown", "text/plain", "text/html"
CSV, TSV = "text/csv", "text/tab-separated-values"
VTT, SRT = "text/vtt", "application/x-subrip"
PDF, RTF, MAIL = "application/pdf", "application/rtf", "message/rfc822"
WORD = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
SLIDES = "application/vnd.openxmlformats-officedocument.presentationml.presentation"
SHEETS = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
ODT, ODS, ODP = (f"application/vnd.oasis.opendocument.{name}" for name in ("text", "spreadsheet", "presentation"))
DOC, XLS, PPT = "application/msword", "application/vnd.ms-excel", "application/vnd.ms-powerpoint"
OUTLOOK, EPUB, RST = "application/vnd.ms-outlook", "application/epub+zip", "text/x-rst"
_ZIP = "application/zip"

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
    OUTLOOK: "msg",
    EPUB: "epub",
    RST: "rst",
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

# The types that a file's first bytes prove. Not GIF or BMP, whose signatures also begin "GIFT POLICY" and "BMW".
_BY_SIGNATURE = [
    filetype.get_type(mime=kind) for kind in (PDF, RTF, _ZIP, "image/png", "image/jpeg", "image/tiff", "image/webp")
]
_PARTS = {"word/document": WORD, "ppt/presentation": SLIDES, "xl/workbook.xml": SHEETS}
# Formats of their own that begin like one of ours: artwork, camera files, stencils and add-ins.
_LOOKALIKES = frozenset({"ai", "arw", "cr2", "dng", "nef", "orf", "ppam", "thmx", "xlam"})


def media_type(name: str, content: bytes | IO[bytes] = b"") -> str | None:
    """The type that the content proves, or else the type of the extension. None if no parser reads such files."""
    _, dot, extension = name.strip().lower().rpartition(".")
    if dot and extension in _LOOKALIKES:
        return None
    return type_from_content(content) or (MEDIA_TYPES.get(extension) if dot else None)


def type_from_content(content: bytes | IO[bytes]) -> str | None:
    """The type that the first bytes or a zip's list of files prove. This is safe to call outside the sandbox."""
    stream = io.BytesIO(content) if isinstance(content, bytes) else content
    match = filetype.match(stream.read(64).lstrip(), _BY_SIGNATURE)
    kind: str | None = match.mime if match else None
    return _zipped_type(stream) if kind == _ZIP else kind


def _zipped_type(stream: IO[bytes]) -> str | None:
    """Which Office, OpenDocument or epub format a zip archive is. filetype looks at too few entries to tell."""
    try:
        with zipfile.ZipFile(stream) as archive:
            names = archive.namelist()
            if "mimetype" in names and ("content.xml" in names or "META-INF/container.xml" in names):
                with archive.open("mimetype") as file:
                    stated = file.read(100).decode().strip().removesuffix("-template")
                return stated if stated in (ODT, ODS, ODP, EPUB) else None
    except Exception:  # zipfile lets the errors of every compression through; the parser names the damage
        return None
    if "[Content_Types].xml" not in names:
        return None
    return next((kind for part, kind in _PARTS.items() if any(name.startswith(part) for name in names)), None)
