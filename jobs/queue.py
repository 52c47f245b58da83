"""Puts work on the queue. What is due is always known from the store too, so a lost job only comes later."""

from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Literal

from schema.events import Depth
from schema.settings import Settings
from store.db import Connection

if TYPE_CHECKING:
    from procrastinate import App

Task = Literal[
    "follow",
    "sync",
    "walk",
    "sweep",
    "index",
    "compile",
    "model",
    "resume",
    "commit",
    "push",
    "embed",
    "lint",
    "expire",
    "pack",
]
# Each lane has threads of its own, so that no backfill, model or embedding holds up events, sweeps or commits.
LANES: dict[Task, str] = {
    "follow": "events",
    "sync": "syncs",
    "walk": "syncs",
    "sweep": "upkeep",
    "index": "upkeep",
    "compile": "upkeep",
    "model": "model",
    "resume": "model",
    "commit": "commits",
    "push": "upkeep",
    "embed": "vectors",
    "lint": "upkeep",
    "expire": "upkeep",
    "pack": "upkeep",
}


def enqueue(db: Connection, task: Task, *, delay: float = 0, **arguments: int | Depth) -> None:
    """Does nothing if the same job waits already. Arguments are logged, so they hold no text."""
    from procrastinate.exceptions import AlreadyEnqueued

    job = _deferring().configure_task(
        task,
        queue=LANES[task],
        queueing_lock=":".join(map(str, [task, *arguments.values()])),
        schedule_in={"milliseconds": round(delay * 1000)} if delay else None,
        connection=db,
    )
    with suppress(AlreadyEnqueued), db.transaction():
        job.defer(**arguments)


def compile_soon(db: Connection, settings: Settings) -> None:
    """After a pause, so that many changes make one commit."""
    enqueue(db, "compile", delay=settings.compile_seconds)


@cache
def _deferring() -> "App":
    from procrastinate import App, SyncPsycopgConnector

    return App(connector=SyncPsycopgConnector())
