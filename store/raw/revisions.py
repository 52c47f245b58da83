"""Appends to the raw history."""

import hashlib
import secrets
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

from psycopg.types.json import Jsonb

from parsers.redaction import file_names
from schema.events import Item, ItemKind
from schema.settings import Settings
from store.audit import hash_chain
from store.db import Connection
from store.db.database import changing_items
from store.db.queries import copy, first, rows
from store.originals import blobs


def public_id(key: str) -> str:
    """The same in every installation, and unlike a serial number it tells of no other item."""
    return hashlib.sha256(key.encode()).hexdigest()[:32]


def observe(db: Connection, settings: Settings, items: Mapping[int, Item]) -> dict[int, int]:
    """For each item's id, the revision with this content: one that a source holds already, or a new one."""
    contents = {each: (blobs.digest_of(item.content), _about(item)) for each, item in items.items()}
    held = rows(db, "revisions.held", items=list(items))
    found = {r["item_id"]: r["revision_id"] for r in held if _is_same(r, *contents[r["item_id"]])}
    salts = {each: secrets.token_bytes(16) for each in items if each not in found}
    originals: dict[ItemKind, dict[bytes, bytes]] = {"file": {}, "message": {}}
    for each in salts:
        originals[items[each].kind][contents[each][0]] = items[each].content
    blobs.put(db, settings, originals["file"], originals["message"])
    added = _append(
        db, {each: hash_chain.seal(salt, contents[each][1], contents[each][0]) for each, salt in salts.items()}
    )
    records = [(added[each], salt, contents[each][0], Jsonb(contents[each][1])) for each, salt in salts.items()]
    copy(db, "revisions.copy_contents", records)
    return found | added


def delete(db: Connection, items: Iterable[int]) -> dict[int, int]:
    return _append(db, dict.fromkeys(items))


def _append(db: Connection, seals: Mapping[int, bytes | None]) -> dict[int, int]:
    if not seals:
        return {}
    with changing_items(db):
        last = first(db, "checkpoints.last_revision") or {"id": 0, "hash": hash_chain.GENESIS}
        numbers = {row["id"]: row["number"] + 1 for row in rows(db, "revisions.last_numbers", items=list(seals))}
        previous, at, records = last["hash"], datetime.now(UTC), []
        for position, (item, seal) in enumerate(seals.items(), last["id"] + 1):
            previous = hash_chain.link(previous, position, at, seal, [item, numbers[item]])
            records.append((position, item, numbers[item], at, seal, previous))
        copy(db, "revisions.copy_revisions", records)
    return {item: position for position, item, *_ in records}


def _is_same(held: Mapping[str, Any], digest: bytes, about: Mapping[str, Any]) -> bool:
    """A file has not changed because its whole folder lies elsewhere."""
    url = held["about"]["url"] if about["url"].startswith("file:") else about["url"]
    return bool(held["blob"] == digest and held["about"] == {**about, "url": url})


def _about(item: Item) -> dict[str, Any]:
    path, url = item.path, item.url
    if item.kind == "file":
        path, url = file_names.redact(path), file_names.address(url, path, public_id(item.key))
    return {
        "key": item.key,
        "media_type": item.media_type,
        "path": path,
        "url": url,
        "author": item.author,
        "authored_at": item.authored_at and item.authored_at.astimezone(UTC).isoformat(),
        "details": dict(item.details),
    }
