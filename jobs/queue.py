"""Puts jobs on the queue. The scheduler also finds due work in the store, so a lost job only runs later."""

from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Literal

from schema.events import SyncDepth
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
# Each task's queue, or lane. A lane has its own threads, so no backfill or model holds up events or commits.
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


def enqueue(db: Connection, task: Task, *, delay: float = 0, **arguments: int | SyncDepth) -> None:
    """Queues a job, unless the same one is waiting already. Arguments are logged, so they must hold no text."""
    from procrastinate.exceptions import AlreadyEnqueued

    job = _app().configure_task(
        task,
        queue=LANES[task],
        queueing_lock=":".join(map(str, [task, *arguments.values()])),
        schedule_in={"milliseconds": round(delay * 1000)} if delay else None,
        connection=db,
    )
    with suppress(AlreadyEnqueued), db.transaction():
        job.defer(**arguments)


def compile_soon(db: Connection, settings: Settings) -> None:
    """Queues a compile after a pause, so that many changes make one commit."""
    enqueue(db, "compile", delay=settings.compile_seconds)


@cache
def _app() -> "App":
    from procrastinate import App, SyncPsycopgConnector

    return App(connector=SyncPsycopgConnector())
