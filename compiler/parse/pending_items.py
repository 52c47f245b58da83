"""Gives each waiting item a rendition, and reads a file again when new means may do better."""

import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from typing import Any

import psycopg
from psycopg.rows import DictRow

from compiler.parse import originals
from compiler.parse.file_reader import NO_OCR, FileReader
from parsers.process_pool import pool
from schema.errors import LostError, StorageError, UnreadableError
from store.db import Connection
from store.db.database import changing_items
from store.db.queries import rows, run, value
from store.originals import blobs
from store.raw import parsed
from store.raw.parsed import Outcome
from store.sources import file_passwords

# Larger messages are fetched singly, so that a batch stays small.
AT_ONCE, SMALL = 500, 2**16


def means(reader: FileReader) -> dict[str, str]:
    """The parameters of `derived.tried`."""
    return {"means": reader.means, "ocr": f"ocr:{reader.settings.ocr_languages}"}


def retry(db: Connection, reader: FileReader) -> None:
    if value(db, "parsed.lacks_ocr", parser=originals.VERSION, cause=NO_OCR):
        reader.tesseract()
    scope = {"parser": originals.VERSION, **means(reader)}
    if value(db, "parsed.retriable", **scope):
        with changing_items(db):
            run(db, "parsed.retry", **scope)


def parse_messages(db: Connection, reader: FileReader, scope: Mapping[str, Any]) -> Iterator[int]:
    """Those of the scope's channel. Yields how many each batch held."""
    after = {"ts": 0, "id": 0}
    while found := rows(db, "parsed.unparsed_messages", limit=AT_ONCE, largest=SMALL, **after, **scope):
        small: dict[int, Outcome] = {}
        for row in found:
            if row["content"] is None:
                outcome = _outcome(reader, row, blobs.get(db, reader.settings, row["blob"]))
                _save(db, row["revision"], outcome, "", "")
            else:
                small[row["revision"]] = _outcome(reader, row, blobs.checked(row["content"], row["blob"]))
        parsed.save_final(db, originals.VERSION, small)
        after = {name: found[-1][name] for name in after}
        yield len(found)


def parse_files(db: Connection, reader: FileReader, scope: Mapping[str, Any]) -> Iterator[int]:
    """Yields each item when it is done. Only a few files are in memory at once."""
    running: dict[Future[Outcome], DictRow] = {}
    given = means(reader)

    def finished(most: int) -> Iterator[int]:
        while len(running) > most:
            for each in wait(running, return_when=FIRST_COMPLETED).done:
                row = running.pop(each)
                _save(db, row["revision"], each.result(), reader.means + row["lock"], given["ocr"])
                yield row["id"]

    started: list[int] = []
    threads = ThreadPoolExecutor(pool.SIZE, initializer=lambda: started.append(threading.get_ident()))
    try:
        for row in _unparsed(db, {**scope, **given}):
            try:
                content = blobs.get(db, reader.settings, row["blob"])
            except StorageError as error:  # it must not hold back the others, or any retraction
                reader.progress.announce(f"Warning: a file waits to be parsed. {error}")
                if isinstance(error, LostError):
                    continue
                break
            own = replace(reader, passwords=file_passwords.unlocked(reader.settings, row["passwords"]))
            running[threads.submit(_outcome, own, row, content)] = row
            yield from finished(pool.SIZE)
        yield from finished(0)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        pool.abandon(started if running else ())


def parse_earlier(db: Connection, reader: FileReader) -> None:
    """The revisions that are no longer current, and that only an earlier parser has read."""
    for row in reader.progress.track(
        rows(db, "reparsing.unparsed", parser=originals.VERSION), "Parsing earlier versions"
    ):
        try:
            content = blobs.get(db, reader.settings, row["blob"])
        except StorageError as error:
            reader.progress.announce(f"Warning: an earlier version of a file waits to be parsed. {error}")
            if isinstance(error, LostError):
                continue
            break
        own = replace(reader, passwords=file_passwords.unlocked(reader.settings, row["passwords"]))
        _save(db, row["revision"], _outcome(own, row, content), reader.means + row["lock"], means(reader)["ocr"])


def _unparsed(db: Connection, scope: Mapping[str, Any]) -> Iterator[DictRow]:
    after = 0
    while found := rows(db, "parsed.unparsed_files", after=after, limit=AT_ONCE, **scope):
        yield from found
        after = found[-1]["id"]


def _outcome(reader: FileReader, row: DictRow, content: bytes) -> Outcome:
    try:
        return reader.read(row["media_type"], content)
    except UnreadableError as error:
        return str(error)


def _save(db: Connection, revision: int, outcome: Outcome, tried: str, scanned: str) -> None:
    """With its means: `tried` if it failed or left something out, and `scanned` if it used OCR."""
    if not isinstance(outcome, str):
        document = outcome[0]
        used = tried if document.omissions else scanned if "tesseract" in document.made_with else ""
        try:
            parsed.save(db, revision, originals.VERSION, outcome, used)
            return
        except (psycopg.errors.ProgramLimitExceeded, psycopg.errors.InternalError_):
            outcome = "it has more rows or cells than can be stored; split it up"
    parsed.save(db, revision, originals.VERSION, outcome, tried)
