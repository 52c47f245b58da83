"""Keeps what was erased from being stored again: by its id, and a file also by salted hashes of content and path."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import PurePosixPath
from typing import Any

from schema.events import Event, Item, Removed, Skipped
from store import blobs, locations
from store.queries import Connection, column, run, table, value
from store.redaction import file_names
from store.revisions import public_id

_KEYED = (Item, Removed, Skipped)


def add_files(db: Connection, items: list[int], *, for_good: bool) -> None:
    """Call it while erasing these items, before their contents go. What merely expired may come again."""
    if for_good:
        run(db, "barred.add_erased", items=items)
    run(db, "barred.forget_places", items=items)


def is_barred(db: Connection, item: Item) -> bool:
    return bool(_barred_keys(db, [item]))


def without_barred(db: Connection, batch: Sequence[Event]) -> Iterator[Event]:
    barred = _barred_keys(db, batch)
    if files := [file for file in _files(batch) if file.key in barred]:
        run(db, "barred.follow", rows=table(map(_marks, files)))
    for event in batch:
        if not isinstance(event, _KEYED) or event.key not in barred:
            yield event
        elif isinstance(event, Item):
            yield Skipped(path="", reason="erased here, and so never stored again")


def _barred_keys(db: Connection, batch: Sequence[Event]) -> set[str]:
    ids = {event.key: _with_its_message(event.key) for event in batch if isinstance(event, _KEYED) and event.key}
    barred = set(column(db, "barred.ids", ids=[*chain(*ids.values())])) if ids else set()
    if (files := _files(batch)) and value(db, "barred.any"):
        barred.update(column(db, "barred.matching", rows=table(map(_marks, files))))
    return {key for key, own in ids.items() if not barred.isdisjoint(own)}


def _files(batch: Sequence[Event]) -> list[Item]:
    return [event for event in batch if isinstance(event, Item) and event.kind == "file"]


def _marks(file: Item) -> dict[str, Any]:
    """What a file is known by. An edited one counts only with its name, so that a cleaned file can take another."""
    digest, location = blobs.digest_of(file.content), locations.of(file)
    hashed = [digest, digest + PurePosixPath(file_names.redact(file.path)).name.encode()] if file.content else []
    if location:
        hashed.append(location.encode())
    return {"id": public_id(file.key), "digest": digest.hex(), "hashed": [mark.hex() for mark in hashed]}


def _with_its_message(key: str) -> list[str]:
    """A file attached in Slack has its message's key, and more."""
    return [public_id(key), *([public_id(key.rpartition(":")[0])] if key.startswith("slack:") else [])]
