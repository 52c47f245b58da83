"""Runs parse, extract and gate on the items that changed. Each stored step survives a crash."""

import hashlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import chain
from typing import Any

import psycopg

from compiler import (
    binding,
    corrections,
    extract_chat,
    extract_document,
    gate,
    index,
    parse,
    screening,
    subjects,
    units,
)
from compiler.parsing import step
from compiler.parsing.reader import FileReader
from schema.derived import Extraction, Provenance
from schema.documents import Document
from schema.progress import Progress, Stream
from schema.renditions import Rendition, Unit
from schema.settings import Settings
from store import derived, renditions
from store.database import changing_items
from store.queries import Connection, column, rows, run, value
from store.renditions import Current

# Raise this with any change to what is extracted or how pages are written.
RULES = 4
# New items after which the planner's statistics are renewed.
MANY = 100


def derive(db: Connection, settings: Settings, progress: Progress, only: Collection[int] | None = None) -> None:
    """Any number of these may run at once, and beside syncs: what is stored is checked under the items' lock."""
    scope = {"only": None if only is None else list(only), "parser": parse.VERSION}
    with changing_items(db):
        run(db, "derived.adopt_version", version=_version())
    reader = FileReader(settings=settings, progress=progress)
    if only is None:
        step.retry(db, reader)
    total = value(db, "derived.count_pending", **scope)
    for _ in progress.track(Stream(step.parse_all(db, reader, scope), total), "Parsing"):
        pass
    with changing_items(db):
        _give_up(db, column(db, "derived.unusable", **scope))
    if total > MANY:
        run(db, "database.analyze")
    for _ in progress.track(Stream(chain(_files(db, scope), _chats(db, scope)), total), "Extracting"):
        pass
    if only is None:
        screening.catch_up(db)
    if total > MANY:
        run(db, "database.analyze")


def _version() -> str:
    return f"{parse.VERSION}.{RULES}"


def _files(db: Connection, scope: Mapping[str, Any]) -> Iterator[int]:
    for item in column(db, "derived.pending_files", **scope):
        if members := renditions.current(db, "derived.pending_file", item=item, **scope):
            extracted = _extract(db, members)  # which may take long, so the file may change meanwhile
            with changing_items(db):
                now = renditions.current(db, "derived.pending_file", item=item, **scope)
                if [each.rendition_id for each in now] == [members[0].rendition_id]:
                    _store(db, now, extracted)
            yield item


def _chats(db: Connection, scope: Mapping[str, Any]) -> Iterator[int]:
    for stream in rows(db, "derived.pending_streams", **scope):
        waiting = units.Waiting(db, {**scope, **stream})
        while True:
            with changing_items(db):
                groups = waiting.take()
                done = sum(_store(db, members, _extract(db, members)) for members in groups)
            if not groups:
                break
            yield from range(done)


def _digest(members: Sequence[Current]) -> bytes:
    return hashlib.sha256(repr([_version(), *(member.rendition_id for member in members)]).encode()).digest()


def _extract(db: Connection, members: Sequence[Current]) -> tuple[Unit, Extraction] | Exception | None:
    """None if the unit stands already. A fault on one unit must not hold back the others, or any retraction."""
    if value(db, "derived.present", digest=_digest(members)):
        return None
    try:
        unit = load(db, members)
        return unit, extract(unit)
    except psycopg.Error:
        raise
    except Exception as error:
        return error


def _store(db: Connection, members: Sequence[Current], extracted: tuple[Unit, Extraction] | Exception | None) -> int:
    """Returns how many of the members no longer wait."""
    items = [member.item_id for member in members]
    if isinstance(extracted, tuple):
        try:
            save(db, members, *extracted)
        except psycopg.OperationalError:
            raise
        except Exception as error:
            extracted = error
    if isinstance(extracted, Exception):
        reason = f"the compiler failed on it ({type(extracted).__name__}); please report this"
        run(db, "derived.fail", items=items, reason=reason)
        return _give_up(db, items)
    stands = extracted or value(db, "derived.present", digest=_digest(members))
    return run(db, "derived.clear_pending", items=items) if stands else 0


def _give_up(db: Connection, items: list[int]) -> int:
    run(db, "intake.drop_units", items=items)
    return run(db, "derived.clear_pending", items=items)


def load(db: Connection, members: Sequence[Current]) -> Unit:
    documents = renditions.documents(db, [member.rendition_id for member in members])
    return Unit(
        origin=members[0].origin,
        renditions=tuple(_rendition(member, documents[member.rendition_id]) for member in members),
        threaded=any(member.thread for member in members),
        automated=frozenset(member.rendition_id for member in members if member.automated),
    )


def extract(unit: Unit) -> Extraction:
    if unit.is_correction:
        return corrections.extract(unit)
    return extract_chat.extract(unit) if unit.is_chat else extract_document.extract(unit)


def save(
    db: Connection,
    members: Sequence[Current],
    unit: Unit,
    extraction: Extraction,
    vectors: Mapping[str, Sequence[float]] | None = None,
) -> int:
    gate.check(unit, extraction)
    entries = [index.entry(passage) for passage in extraction.passages]
    stated, labels = unit.renditions[0].source.dated, list(binding.labels(unit, extraction))
    # What it replaces goes in the same transaction, so that readers never find a gap.
    with db.transaction():
        stored = derived.add_unit(db, _digest(members), members, stated, extraction, entries, labels, vectors)
        if value(db, "review.bears_on", unit=stored):
            screening.screen(db, stored)
    return stored


def _rendition(current: Current, document: Document) -> Rendition:
    about, path = current.about, current.about["path"]
    authored = about["authored_at"] and datetime.fromisoformat(about["authored_at"]).date()
    source = Provenance(
        item=current.public_id,
        revision=current.number,
        kind=current.kind,
        title=subjects.title(document, path, current.origin) if current.kind == "file" else f"#{path}",
        path=path,
        url=about["url"],
        ts=current.ts,
        author=about["author"],
        dated=document.effective or authored,
        outdated=document.outdated,
    )
    return Rendition(id=current.rendition_id, source=source, document=document)
