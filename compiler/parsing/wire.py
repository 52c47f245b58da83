"""What a worker and its parent say to each other. It is JSON, so a worker that a file has subverted can only lie."""

from dataclasses import dataclass
from typing import Literal

from pydantic import TypeAdapter

from schema.documents import Document


@dataclass(frozen=True, kw_only=True)
class Task:
    """The file's bytes follow it. The rest is as in `Options`."""

    media_type: str
    passwords: tuple[str, ...]
    tesseract: str | None
    no_ocr: str | None
    ocr_languages: str
    pdf_parser: Literal["pdfium", "unstructured"]


@dataclass(frozen=True, kw_only=True)
class Reply:
    # "broken": the installation is, and no file is to blame.
    state: Literal["working", "done", "unreadable", "needs-tesseract", "out-of-memory", "broken"]
    document: Document | None = None
    redactions: int = 0
    cause: str = ""


TASK, REPLY = TypeAdapter(Task), TypeAdapter(Reply)
