"""What a worker and its parent say to each other. It is JSON, so a worker that a file has subverted can only lie."""

from dataclasses import dataclass
from typing import Literal

from pydantic import ConfigDict, TypeAdapter, with_config

from schema.documents import Document

# Other files and processes are closed to it; it can connect to nothing; it has given up root's powers.
Protection = Literal["files", "sockets", "privileges"]


@dataclass(frozen=True, kw_only=True)
class Setup:
    """All that the worker itself learns of a file. The rest goes to the child that parses it."""

    media_type: str
    pdf_parser: str
    programs: tuple[str, ...]  # that the child may run
    private: tuple[str, ...]  # folders that it must not read, wherever they lie


@dataclass(frozen=True, kw_only=True)
class Task:
    """The file's bytes follow it."""

    job: Literal["parse", "draw", "report"] = "parse"
    media_type: str
    # To parse, as in `Options`.
    passwords: tuple[str, ...] = ()
    tesseract: str | None = None
    no_ocr: str | None = None
    ocr_languages: str = "eng"
    pdf_parser: Literal["pdfium", "unstructured"] = "pdfium"
    pandoc: str | None = None
    # To draw, as for `pdf_picture.draw`.
    page: int = 1
    quotes: tuple[tuple[str, str, str], ...] = ()


@with_config(ConfigDict(ser_json_bytes="base64", val_json_bytes="base64"))
@dataclass(frozen=True, kw_only=True)
class Reply:
    # "broken": the installation is, and no file is to blame.
    state: Literal["working", "done", "unreadable", "needs-tesseract", "out-of-memory", "broken"]
    document: Document | None = None
    redactions: int = 0
    picture: bytes = b""
    protections: tuple[Protection, ...] = ()
    cause: str = ""


SETUP, TASK, REPLY = TypeAdapter(Setup), TypeAdapter(Task), TypeAdapter(Reply)
