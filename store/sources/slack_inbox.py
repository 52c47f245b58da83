"""Slack events that have been acknowledged and wait to be stored."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from store.db import Connection
from store.db.queries import rows, run, value


@dataclass(frozen=True, kw_only=True)
class QueuedEvent:
    id: int
    payload: dict[str, Any]  # as Slack sent it
    tries: int


def add(db: Connection, source_id: int, payload: Mapping[str, Any]) -> None:
    run(db, "slack_inbox.add", source=source_id, payload=json.dumps(payload))


def due(db: Connection, source_id: int, limit: int) -> list[QueuedEvent]:
    """The oldest events that are not waiting for a retry."""
    return [
        QueuedEvent(id=row["id"], payload=json.loads(row["payload"]), tries=row["tries"])
        for row in rows(db, "slack_inbox.due", source=source_id, limit=limit)
    ]


def has_due(db: Connection, source_id: int) -> bool:
    """Whether events are ready to be stored. Those of a paused source are not."""
    return bool(value(db, "slack_inbox.has_due", source=source_id))


def size(db: Connection, source_id: int) -> int:
    return int(value(db, "slack_inbox.size", source=source_id))


def retry_later(db: Connection, events: Sequence[QueuedEvent], seconds: float) -> None:
    run(db, "slack_inbox.retry_later", ids=[event.id for event in events], seconds=seconds)


def discard(db: Connection, events: Sequence[QueuedEvent]) -> None:
    run(db, "slack_inbox.discard", ids=[event.id for event in events])
