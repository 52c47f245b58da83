"""Keeps what was erased from being stored again: by its id, and by salted hashes of what else it is known by."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import PurePosixPath
from typing import Any

from parsers.redaction import file_names
from schema.events import Event, Item, Removed, Skipped
from store.db import Connection
from store.db.queries import column, run, table, value
from store.originals import blobs
from store.raw import file_locations, slack_copies
from store.raw.revisions import public_id

_KEYED = (Item, Removed, Skipped)


def add(db: Connection, items: list[int], *, for_good: bool) -> None:
    """Call it while erasing these items, before their contents go. A file that merely expired may come again."""
    _add_marks(db, (mark for _, mark in slack_copies.stored_marks(db, items)))
    if for_good:
        run(db, "blocklist.add_erased", items=items)
    run(db, "blocklist.forget_places", items=items)


def is_barred(db: Connection, item: Item) -> bool:
    return bool(_barred_keys(db, [item]))


def without_barred(db: Connection, batch: Sequence[Event]) -> Iterator[Event]:
    in_slack = [event for event in batch if isinstance(event, Item) and event.key.startswith("slack:")]
    if in_slack and value(db, "blocklist.any"):
        _bar_new_ids(db, in_slack)
    barred = _barred_keys(db, batch)
    # What was erased may have been edited since, or was erased before marks were kept.
    _add_marks(db, (mark for item in in_slack if item.key in barred for mark in _slack_marks(item)))
    if files := [file for file in _files(batch) if file.key in barred]:
        run(db, "blocklist.follow", rows=table(map(_marks, files)))
    for event in batch:
        if not isinstance(event, _KEYED) or event.key not in barred:
            yield event
        elif isinstance(event, Item):
            yield Skipped(path="", reason="erased here, and so never stored again")


def _bar_new_ids(db: Connection, items: list[Item]) -> None:
    """For those that were erased while their channel had another id. A message's files are then barred by its id."""
    salt = value(db, "blocklist.salt")
    marked = [(_salted(salt, mark), item.key) for item in items for mark in _slack_marks(item)]
    if erased := set(column(db, "blocklist.among", digests=[digest for digest, _ in marked])):
        run(db, "blocklist.add_ids", ids=[public_id(key) for digest, key in marked if digest in erased])


def _add_marks(db: Connection, marks: Iterable[bytes]) -> None:
    if distinct := set(marks):
        salt = value(db, "blocklist.salt")
        run(db, "blocklist.add_digests", digests=[_salted(salt, mark) for mark in distinct])


def _slack_marks(item: Item) -> list[bytes]:
    return slack_copies.marks(item.key, item.path, item.content)


def _salted(salt: bytes, mark: bytes) -> bytes:
    return hashlib.sha256(salt + mark).digest()


def _barred_keys(db: Connection, batch: Sequence[Event]) -> set[str]:
    ids = {event.key: _with_its_message(event.key) for event in batch if isinstance(event, _KEYED) and event.key}
    barred = set(column(db, "blocklist.ids", ids=[*chain(*ids.values())])) if ids else set()
    if (files := _files(batch)) and value(db, "blocklist.any"):
        barred.update(column(db, "blocklist.matching", rows=table(map(_marks, files))))
    return {key for key, own in ids.items() if not barred.isdisjoint(own)}


def _files(batch: Sequence[Event]) -> list[Item]:
    return [event for event in batch if isinstance(event, Item) and event.kind == "file"]


def _marks(file: Item) -> dict[str, Any]:
    """What a file is known by. An edited one counts only with its name, so that a cleaned file can take another."""
    digest, location = blobs.digest_of(file.content), file_locations.of(file)
    hashed = [digest, digest + PurePosixPath(file_names.redact(file.path)).name.encode()] if file.content else []
    if location:
        hashed.append(location.encode())
    return {"id": public_id(file.key), "digest": digest.hex(), "hashed": [mark.hex() for mark in hashed]}


def _with_its_message(key: str) -> list[str]:
    """A file attached in Slack has its message's key, and more."""
    return [public_id(key), *([public_id(key.rpartition(":")[0])] if key.startswith("slack:") else [])]
