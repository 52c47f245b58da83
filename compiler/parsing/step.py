"""Gives each waiting item a rendition, and reads a file again when new means may do better."""

import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from typing import Any

import psycopg
from psycopg.rows import DictRow

from compiler import parse
from compiler.parsing import pool
from compiler.parsing.reader import NO_OCR, FileReader
from schema.documents import Document
from schema.errors import UnreadableError
from store import blobs, passwords, renditions
from store.database import changing_items
from store.queries import Connection, rows, run, value

Outcome = tuple[Document, int] | str


def means(reader: FileReader) -> dict[str, str]:
    """The parameters of `derived.tried`."""
    return {"means": reader.means, "ocr": f"ocr:{reader.settings.ocr_languages}"}


def retry(db: Connection, reader: FileReader) -> None:
    if value(db, "derived.lacks_ocr", parser=parse.VERSION, cause=NO_OCR):
        reader.tesseract()
    scope = {"parser": parse.VERSION, **means(reader)}
    if value(db, "derived.retriable", **scope):
        with changing_items(db):
            run(db, "derived.retry", **scope)


def parse_all(db: Connection, reader: FileReader, scope: Mapping[str, Any]) -> Iterator[int]:
    """Yields each item when it is done. Only a few files are in memory at once."""
    running: dict[Future[Outcome], DictRow] = {}

    def finished(most: int) -> Iterator[int]:
        while len(running) > most:
            for each in wait(running, return_when=FIRST_COMPLETED).done:
                yield _save(db, reader, running.pop(each), each.result())

    started: list[int] = []
    threads = ThreadPoolExecutor(pool.SIZE, initializer=lambda: started.append(threading.get_ident()))
    try:
        for row in _unparsed(db, {**scope, **means(reader)}):
            content = blobs.get(db, reader.settings.home, row["blob"])
            if row["kind"] == "message":
                yield _save(db, reader, row, _outcome(reader, row, content))
                continue
            own = replace(reader, passwords=passwords.unlocked(reader.settings, row["passwords"]))
            running[threads.submit(_outcome, own, row, content)] = row
            yield from finished(pool.SIZE)
        yield from finished(0)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        pool.abandon(started if running else ())


def _unparsed(db: Connection, scope: Mapping[str, Any]) -> Iterator[DictRow]:
    after = 0
    while found := rows(db, "derived.unparsed", after=after, limit=500, **scope):
        yield from found
        after = found[-1]["id"]


def _outcome(reader: FileReader, row: DictRow, content: bytes) -> Outcome:
    try:
        return reader.read(row["media_type"], content)
    except UnreadableError as error:
        return str(error)


def _save(db: Connection, reader: FileReader, row: DictRow, outcome: Outcome) -> int:
    def tried() -> str:
        return "" if row["kind"] == "message" else reader.means + row["lock"]

    if not isinstance(outcome, str):
        document, redactions = outcome
        scanned = means(reader)["ocr"] if "tesseract" in document.made_with else ""
        try:
            renditions.save(
                db, row["revision"], parse.VERSION, document, redactions, tried() if document.omissions else scanned
            )
            return int(row["id"])
        except (psycopg.errors.ProgramLimitExceeded, psycopg.errors.InternalError_):
            outcome = "it has more rows or cells than can be stored; split it up"
    renditions.save_failure(db, row["revision"], parse.VERSION, outcome, tried())
    return int(row["id"])
