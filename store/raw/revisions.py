"""Appends revisions to the raw history, which is a hash chain."""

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
    """An item's public id. It is the same in every installation, and unlike a serial number reveals no other item."""
    return hashlib.sha256(key.encode()).hexdigest()[:32]


def record(db: Connection, settings: Settings, items: Mapping[int, Item]) -> dict[int, int]:
    """Maps each item id to the revision with this content. A revision is added unless a source already has it."""
    contents = {item_id: (blobs.digest_of(item.content), _about(item)) for item_id, item in items.items()}
    existing = rows(db, "revisions.in_sources", items=list(items))
    found = {row["item_id"]: row["revision_id"] for row in existing if _is_same(row, *contents[row["item_id"]])}
    salts = {item_id: secrets.token_bytes(16) for item_id in items if item_id not in found}
    originals: dict[ItemKind, dict[bytes, bytes]] = {"file": {}, "message": {}}
    for item_id in salts:
        originals[items[item_id].kind][contents[item_id][0]] = items[item_id].content
    blobs.put(db, settings, originals["file"], originals["message"])
    added = _append(
        db,
        {item_id: hash_chain.seal(salt, contents[item_id][1], contents[item_id][0]) for item_id, salt in salts.items()},
    )
    records = [
        (added[item_id], salt, contents[item_id][0], Jsonb(contents[item_id][1])) for item_id, salt in salts.items()
    ]
    copy(db, "revisions.copy_contents", records)
    return found | added


def delete(db: Connection, items: Iterable[int]) -> dict[int, int]:
    """Appends a revision that marks each item as deleted. Maps item ids to the new revision ids."""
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


def _is_same(stored: Mapping[str, Any], digest: bytes, about: Mapping[str, Any]) -> bool:
    """Ignores a local file's URL, because moving its whole folder does not change the file."""
    url = stored["about"]["url"] if about["url"].startswith("file:") else about["url"]
    return bool(stored["blob"] == digest and stored["about"] == {**about, "url": url})


def _about(item: Item) -> dict[str, Any]:
    path, url = item.path, item.url
    if item.kind == "file":
        path, url = file_names.redact(path), file_names.safe_url(url, path, public_id(item.key))
    return {
        "key": item.key,
        "media_type": item.media_type,
        "path": path,
        "url": url,
        "author": item.author,
        "authored_at": item.authored_at and item.authored_at.astimezone(UTC).isoformat(),
        "details": dict(item.details),
    }
