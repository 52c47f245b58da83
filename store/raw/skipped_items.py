"""Records what each source's connector skipped, and why."""

import hashlib
from collections.abc import Collection
from dataclasses import asdict
from datetime import datetime

from parsers.redaction import file_names
from schema.events import ContainerUnchanged, Skipped, SyncDepth
from store.db import Connection
from store.db.queries import run


def add(db: Connection, source_id: int, skip: Skipped, depth: SyncDepth | None, started: datetime) -> None:
    digest = _digest(skip.key or f"{skip.path}\n{skip.reason}\n{skip.acl}")
    shown = asdict(skip) | {"path": file_names.redact(skip.path)}
    run(db, "skipped_items.add_skip", source=source_id, digest=digest, depth=depth, started=started, **shown)


def clear(db: Connection, source_id: int, keys: Collection[str], started: datetime) -> None:
    """Deletes the skips that earlier reads recorded for these items."""
    if keys:
        run(db, "skipped_items.clear_skips", source=source_id, digests=[*map(_digest, keys)], started=started)


def clear_inside(db: Connection, source_id: int, containers: Collection[str], started: datetime) -> None:
    """Deletes the skips that earlier reads recorded in these containers. A folder needs none: it is read in full."""
    if containers:
        run(db, "skipped_items.clear_inside", source=source_id, keys=list(containers), started=started)


def keep_inside(db: Connection, source_id: int, container: ContainerUnchanged) -> None:
    run(db, "skipped_items.keep_inside", source=source_id, key=container.key, acl=container.acl)


def end_read(db: Connection, source_id: int, depth: SyncDepth, started: datetime) -> None:
    """Deletes the earlier skips that a read of this depth would have reported again if they still applied."""
    run(db, "skipped_items.drop_old_skips", source=source_id, depth=depth, started=started)


def _digest(identity: str) -> bytes:
    return hashlib.sha256(identity.encode()).digest()
