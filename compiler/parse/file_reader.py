"""Reads one original with this installation's settings and tools."""

import hashlib
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from compiler.parse import originals
from parsers import media_types
from parsers.office import libreoffice
from parsers.options import NO_PANDOC
from parsers.process_pool import pool
from parsers.process_pool.messages import Protection, Reply, Setup, Task
from schema.documents import Document, Picture
from schema.errors import BibleError, UnreadableError
from schema.events import CORRECTION, SLACK_MESSAGE
from schema.logs import Loggable, Public
from schema.progress import SILENT, Progress
from schema.settings import Settings
from store.db import binaries
from store.raw.parsed import ParserSetup

NO_OCR = "it needs OCR, and Tesseract could not be installed; put tesseract on PATH, or check the connection"
# Seconds until a download that failed is tried again.
RETRY_SECONDS = 600
_installing, _failures = threading.Lock(), dict[object, float]()


@dataclass(frozen=True, kw_only=True)
class FileReader:
    settings: Settings
    progress: Progress = SILENT
    passwords: tuple[str, ...] = field(default=(), repr=False)
    ocr: bool = True  # without it, no program is downloaded either

    def read(self, media_type: str, content: bytes) -> tuple[Document, int]:
        """The document, and how many credentials it held. Raises UnreadableError."""
        if media_type in (SLACK_MESSAGE, CORRECTION):  # our own small JSON
            return originals.parse(media_type, content)
        present = binaries.present_tesseract(self.settings.cache) if self.ocr else None
        reply = self._attempt(media_type, content, present, None if self.ocr else "it needs OCR")
        if reply.state == "needs-tesseract":
            present = self.tesseract()
            reply = self._attempt(media_type, content, present, NO_OCR)
        if self.ocr and _needs_pandoc(reply) and self.pandoc():
            reply = self._attempt(media_type, content, present, NO_OCR)
        if reply.document:
            return reply.document, reply.redactions
        if reply.state == "broken":
            raise BibleError(f"A parser cannot be loaded: {reply.cause}. Install Company Bible again.")
        most = self.settings.parse_megabytes
        raise UnreadableError(
            reply.cause or f"reading it takes over {most:,} MB; split it up, or raise BIBLE_PARSE_MEGABYTES"
        )

    def draw(self, pdf: bytes, page: int, quotes: Iterable[tuple[str, str, str]]) -> bytes:
        """One page as a PNG image, with these quotes marked. Raises UnreadableError."""
        reply = self._run(Task(job="draw", media_type=media_types.PDF, page=page, quotes=tuple(quotes)), pdf)
        if not reply.picture:
            raise UnreadableError("This page could not be drawn.")
        return reply.picture

    def extract(self, original: bytes, picture: Picture) -> bytes:
        """One of a file's pictures as a WebP image. Raises UnreadableError."""
        reply = self._run(Task(job="extract", media_type=media_types.PDF, picture=picture), original)
        if not reply.picture:
            raise UnreadableError("This picture could not be read.")
        return reply.picture

    def for_model(self, original: bytes, picture: Picture) -> bytes:
        """One of a file's pictures as a JPEG image. It is empty if the picture is tiny, blank or damaged."""
        return self._run(Task(job="for_model", media_type=media_types.PDF, picture=picture), original).picture

    def protections(self) -> tuple[Protection, ...]:
        """What confines a parser on this system, as one that is started now reports it."""
        return self._run(Task(job="report", media_type=media_types.TEXT), b"").protections

    def tesseract(self) -> str | None:
        """The program's path, after installing it if need be. None if that fails."""
        return self._install(binaries.tesseract, "scans") or binaries.present_tesseract(self.settings.cache)

    def pandoc(self) -> str | None:
        """The program's path, after installing it if need be. None if that fails."""
        return self._install(binaries.pandoc, "epub and rst files") or binaries.present_pandoc(self.settings.cache)

    def _install(self, install: Callable[[Path, Progress], str], waiting: str) -> str | None:
        cache = self.settings.cache
        with _installing:
            if time.monotonic() >= _failures.get((cache, waiting), 0):
                try:
                    return install(cache, self.progress)
                except BibleError as error:
                    self.progress.announce(Loggable("Warning: %s wait. %s", Public(waiting), error))
                    _failures[cache, waiting] = time.monotonic() + RETRY_SECONDS
        return None

    @property
    def setup(self) -> ParserSetup:
        """Changes with any tool or setting that might let a file be read that could not be."""
        settings = self.settings
        tools = [binaries.present_tesseract(settings.cache), libreoffice.program()]
        tools += filter(None, [binaries.present_pandoc(settings.cache)])
        given = [settings.ocr_languages, settings.pdf_parser, settings.parse_seconds, settings.parse_megabytes]
        fingerprint = hashlib.sha256(repr([*map(bool, tools), *given]).encode()).hexdigest()[:16]
        return ParserSetup(fingerprint=fingerprint, ocr_languages=settings.ocr_languages)

    def _attempt(self, media_type: str, content: bytes, tesseract: str | None, no_ocr: str | None) -> Reply:
        settings = self.settings
        task = Task(
            media_type=media_type,
            passwords=self.passwords,
            tesseract=tesseract,
            no_ocr=None if tesseract else no_ocr,
            ocr_languages=settings.ocr_languages,
            pdf_parser=settings.pdf_parser,
            pandoc=binaries.present_pandoc(settings.cache),
        )
        return self._run(task, content)

    def _run(self, task: Task, content: bytes) -> Reply:
        settings = self.settings
        setup = Setup(
            media_type=task.media_type,
            pdf_parser=task.pdf_parser,
            programs=tuple(filter(None, [task.tesseract, task.pandoc, libreoffice.program()])),
            private=(str(settings.home), str(settings.blob_folder)),
        )
        return pool.run(setup, task, content, seconds=settings.parse_seconds, megabytes=settings.parse_megabytes)


def _needs_pandoc(reply: Reply) -> bool:
    """Whether the file, or one attached to it, was left unread for lack of Pandoc."""
    return any(NO_PANDOC in cause for cause in (reply.document.omissions if reply.document else [reply.cause]))
