"""The settings and programs that a parser may use."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

# The caller looks for this cause, installs Pandoc and tries again.
NO_PANDOC = "it needs Pandoc, which is not installed; check the connection and run `bible fetch`"


class NeedsTesseractError(Exception):
    """Something must be read by OCR, and `Options.tesseract` is not set. The caller installs it and tries again."""


@dataclass(frozen=True, kw_only=True)
class Options:
    passwords: tuple[str, ...] = field(default=(), repr=False)
    tesseract: str | None = None  # the program's path
    no_ocr: str | None = None  # why OCR is unavailable, if installing Tesseract failed
    ocr_languages: str = "eng"  # Tesseract's codes, as in eng+deu
    pdf_parser: Literal["pdfium", "unstructured"] = "pdfium"
    pandoc: str | None = None  # the program's path
    depth: int = 0  # how many files this one is attached within
    # Called after each page of slow work, which restarts the clock of the time limit.
    advance: Callable[[], None] = field(default=lambda: None, repr=False)


DEFAULT_OPTIONS = Options()
