"""Parses each pending item, and parses a file again when new tools or settings may do better."""

import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import replace

from compiler.parse import keep_text, originals
from compiler.parse.file_reader import NO_OCR, FileReader
from parsers.options import NO_PANDOC
from parsers.process_pool import pool
from schema.errors import DamagedOriginalError, StorageError, UnreadableError
from schema.logs import Loggable, Public
from store.db import Connection
from store.originals import blobs
from store.raw import parsed, reparsing
from store.raw.parsed import ParseOutcome, TooLargeError, UnparsedFile
from store.sources import file_passwords
from store.wiki import pending_work
from store.wiki.pending_work import WorkScope


def retry(db: Connection, reader: FileReader) -> None:
    """Installs any program that a file waits for, and makes the files pending that may be read better now."""
    if parsed.any_failed_with(db, originals.VERSION, NO_OCR):
        reader.tesseract()
    if parsed.any_failed_with(db, originals.VERSION, NO_PANDOC):
        reader.pandoc()
    parsed.retry(db, originals.VERSION, reader.setup)


def parse_messages(db: Connection, reader: FileReader, scope: WorkScope, origin: str) -> Iterator[int]:
    """Parses a channel's pending messages. Yields how many each batch held."""
    for batch in pending_work.unparsed_messages(db, scope, origin):
        small: dict[int, ParseOutcome] = {}
        for revision, blob, media_type, content in batch:
            if content is None:
                _save(db, revision, _outcome(reader, media_type, blobs.get(db, reader.settings, blob)), "", "")
            else:
                small[revision] = _outcome(reader, media_type, blobs.checked(content, blob))
        keep_text.decide(db, small)
        parsed.save_final(db, originals.VERSION, small)
        yield len(batch)


def parse_files(db: Connection, reader: FileReader, scope: WorkScope) -> Iterator[int]:
    """Parses the pending files, and yields each item when it is done. Only a few files are in memory at once."""
    running: dict[Future[ParseOutcome], UnparsedFile] = {}

    def finished(max_running: int) -> Iterator[int]:
        while len(running) > max_running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                file = running.pop(future)
                _save_file(db, reader, file, future.result())
                yield file.item_id

    started: list[int] = []
    threads = ThreadPoolExecutor(pool.SIZE, initializer=lambda: started.append(threading.get_ident()))
    try:
        for file, content in _with_contents(db, reader, pending_work.unparsed_files(db, scope, reader.setup), "a file"):
            running[threads.submit(_outcome, _with_passwords(reader, file), file.media_type, content)] = file
            yield from finished(pool.SIZE)
        yield from finished(0)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        pool.kill_workers_of(started if running else ())


def parse_earlier(db: Connection, reader: FileReader) -> None:
    """Parses the revisions that are no longer current, and that only an earlier parser has read."""
    files = reader.progress.track(reparsing.unparsed(db, originals.VERSION), "Parsing earlier versions")
    for file, content in _with_contents(db, reader, files, "an earlier version of a file"):
        _save_file(db, reader, file, _outcome(_with_passwords(reader, file), file.media_type, content))


def _with_contents(
    db: Connection, reader: FileReader, files: Iterable[UnparsedFile], noun: str
) -> Iterator[tuple[UnparsedFile, bytes]]:
    """Skips an original that is lost, and stops if storage is down. Neither may hold back a retraction."""
    for file in files:
        try:
            content = blobs.get(db, reader.settings, file.blob)
        except StorageError as error:
            reader.progress.announce(Loggable("Warning: %s waits to be parsed. %s", Public(noun), error))
            if isinstance(error, DamagedOriginalError):
                continue
            return
        yield file, content


def _with_passwords(reader: FileReader, file: UnparsedFile) -> FileReader:
    return replace(reader, passwords=file_passwords.decrypt(reader.settings, file.passwords))


def _outcome(reader: FileReader, media_type: str, content: bytes) -> ParseOutcome:
    try:
        return reader.read(media_type, content)
    except UnreadableError as error:
        return str(error)


def _save_file(db: Connection, reader: FileReader, file: UnparsedFile, outcome: ParseOutcome) -> None:
    setup = reader.setup
    _save(db, file.revision, outcome, setup.fingerprint + file.passwords_hash, setup.ocr_fingerprint)


def _save(db: Connection, revision: int, outcome: ParseOutcome, setup: str, ocr_setup: str) -> None:
    """Records `setup` if parsing failed or left something out, and `ocr_setup` if it used OCR."""
    keep_text.decide(db, {revision: outcome})
    if not isinstance(outcome, str):
        document = outcome[0]
        used = setup if document.omissions else ocr_setup if "tesseract" in document.made_with else ""
        try:
            parsed.save(db, revision, originals.VERSION, outcome, used)
            return
        except TooLargeError:
            outcome = "it has more rows or cells than can be stored; split it up"
    parsed.save(db, revision, originals.VERSION, outcome, setup)
