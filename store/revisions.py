"""Appends to the raw history."""

import hashlib
import secrets
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from psycopg.types.json import Jsonb

from schema.events import Item
from store import blobs, chain
from store.queries import Connection, first, run, value


def public_id(key: str) -> str:
    """The same in every installation, and unlike a serial number it tells of no other item."""
    return hashlib.sha256(key.encode()).hexdigest()[:32]


class History:
    """The end of the revision chain, held until the surrounding transaction ends."""

    def __init__(self, db: Connection, home: Path) -> None:
        run(db, "database.lock_transaction", name="revisions")
        last = first(db, "history.last_revision") or {"id": 0, "hash": chain.GENESIS}
        self._db, self._home = db, home
        self._position: int = last["id"]
        self._hash: bytes = last["hash"]

    def observe(self, item_id: int, item: Item) -> int:
        """The revision with this content: one that a source holds already, or a new one."""
        about = _about(item)
        digest = hashlib.sha256(item.content).digest()
        held: int | None = value(self._db, "history.held_twin", item=item_id, blob=digest, about=Jsonb(about))
        if held:
            return held
        blobs.put(self._db, self._home, item.content, inline=item.kind == "message")
        salt = secrets.token_bytes(16)
        revision = self._append(item_id, chain.seal(salt, about, digest))
        run(self._db, "history.add_content", revision=revision, salt=salt, blob=digest, about=Jsonb(about))
        return revision

    def delete(self, item_id: int) -> int:
        return self._append(item_id, None)

    def _append(self, item_id: int, seal: bytes | None) -> int:
        number, at = value(self._db, "history.next_number", item=item_id), datetime.now(UTC)
        self._position += 1
        self._hash = chain.link(self._hash, self._position, at, seal, [item_id, number])
        run(
            self._db,
            "history.append_revision",
            id=self._position,
            item=item_id,
            number=number,
            at=at,
            seal=seal,
            hash=self._hash,
        )
        return self._position


def _about(item: Item) -> dict[str, Any]:
    return {
        "key": item.key,
        "media_type": item.media_type,
        "path": item.path,
        "url": item.url,
        "author": item.author,
        "authored_at": item.authored_at and item.authored_at.astimezone(UTC).isoformat(),
        "details": dict(item.details),
    }
