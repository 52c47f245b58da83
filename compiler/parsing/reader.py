"""Reads one original with this installation's settings and tools."""

import hashlib
import shutil
import threading
import time
from dataclasses import dataclass, field

from compiler import parse
from compiler.parsing import pool
from compiler.parsing.wire import Reply, Task
from schema.documents import Document
from schema.errors import BibleError, UnreadableError
from schema.events import CORRECTION, SLACK_MESSAGE
from schema.progress import SILENT, Progress
from schema.settings import Settings
from store import binaries

NO_OCR = "it needs OCR, and Tesseract could not be installed; put tesseract on PATH, or check the connection"
# Seconds until a download that failed is tried again.
PATIENCE = 600
_installing, _failures = threading.Lock(), dict[object, float]()


@dataclass(frozen=True, kw_only=True)
class FileReader:
    settings: Settings
    progress: Progress = SILENT
    passwords: tuple[str, ...] = field(default=(), repr=False)
    ocr: bool = True

    def read(self, media_type: str, content: bytes) -> tuple[Document, int]:
        """The document, and how many credentials it held. Raises UnreadableError."""
        if media_type in (SLACK_MESSAGE, CORRECTION):  # our own small JSON
            return parse.parse(media_type, content)
        present = binaries.present_tesseract(self.settings.cache) if self.ocr else None
        reply = self._attempt(media_type, content, present, None if self.ocr else "it needs OCR")
        if reply.state == "needs-tesseract":
            reply = self._attempt(media_type, content, self.tesseract(), NO_OCR)
        if reply.document:
            return reply.document, reply.redactions
        if reply.state == "broken":
            raise BibleError(f"A parser cannot be loaded: {reply.cause}. Install Company Bible again.")
        most = self.settings.parse_megabytes
        raise UnreadableError(
            reply.cause or f"reading it takes over {most:,} MB; split it up, or raise BIBLE_PARSE_MEGABYTES"
        )

    def tesseract(self) -> str | None:
        cache = self.settings.cache
        with _installing:
            if time.monotonic() >= _failures.get(cache, 0):
                try:
                    return binaries.tesseract(cache, self.progress)
                except BibleError as error:
                    self.progress.announce(f"Warning: scans wait. {error}")
                    _failures[cache] = time.monotonic() + PATIENCE
        return binaries.present_tesseract(cache)

    @property
    def means(self) -> str:
        """Changes with whatever might let a file be read that could not be."""
        settings = self.settings
        tools = [binaries.present_tesseract(settings.cache), shutil.which("soffice") or shutil.which("libreoffice")]
        given = [settings.ocr_languages, settings.pdf_parser, settings.parse_seconds, settings.parse_megabytes]
        return hashlib.sha256(repr([*map(bool, tools), *given]).encode()).hexdigest()[:16]

    def _attempt(self, media_type: str, content: bytes, tesseract: str | None, no_ocr: str | None) -> Reply:
        settings = self.settings
        task = Task(
            media_type=media_type,
            passwords=self.passwords,
            tesseract=tesseract,
            no_ocr=None if tesseract else no_ocr,
            ocr_languages=settings.ocr_languages,
            pdf_parser=settings.pdf_parser,
        )
        return pool.run(task, content, seconds=settings.parse_seconds, megabytes=settings.parse_megabytes)
