"""The messages between a worker and its parent. They are JSON, so a compromised worker can only send data."""

from dataclasses import dataclass
from typing import Literal

from pydantic import ConfigDict, TypeAdapter, with_config

from schema.documents import Document, Picture

# "files": it cannot read other files or processes. "sockets": it cannot connect. "privileges": root's are dropped.
Protection = Literal["files", "sockets", "privileges"]


@dataclass(frozen=True, kw_only=True)
class Setup:
    """What the long-lived worker is told about a file. Everything else goes only to the child that parses it."""

    media_type: str
    pdf_parser: str
    programs: tuple[str, ...]  # that the child may run
    private: tuple[str, ...]  # folders that it must not read, wherever they lie


@dataclass(frozen=True, kw_only=True)
class Task:
    """What the child process must do. The file's bytes are sent after this message."""

    job: Literal["parse", "draw", "extract", "for_model", "report"] = "parse"
    media_type: str
    # For the job "parse". See `Options`.
    passwords: tuple[str, ...] = ()
    tesseract: str | None = None
    no_ocr: str | None = None
    ocr_languages: str = "eng"
    pdf_parser: Literal["pdfium", "unstructured"] = "pdfium"
    pandoc: str | None = None
    # For the job "draw". See `page_image.draw`.
    page: int = 1
    quotes: tuple[tuple[str, str, str], ...] = ()
    # For the jobs "extract" and "for_model".
    picture: Picture | None = None


@with_config(ConfigDict(ser_json_bytes="base64", val_json_bytes="base64"))
@dataclass(frozen=True, kw_only=True)
class Reply:
    # "broken" means that the installation is at fault, not the file.
    state: Literal["working", "done", "unreadable", "needs-tesseract", "out-of-memory", "broken"]
    document: Document | None = None
    redactions: int = 0
    picture: bytes = b""
    protections: tuple[Protection, ...] = ()
    cause: str = ""


SETUP, TASK, REPLY = TypeAdapter(Setup), TypeAdapter(Task), TypeAdapter(Reply)
