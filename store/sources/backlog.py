"""The work that waits for the job queue: items to index, pages to write and passages to embed."""

from dataclasses import dataclass

from store.db import Connection
from store.db.queries import rows, run
from store.search.embeddings import EmbeddingScope


@dataclass(frozen=True, kw_only=True)
class WaitingWork:
    items: bool
    pages: bool
    vectors: bool


@dataclass(frozen=True, kw_only=True)
class BacklogCounts:
    items: int
    embeddings: int
    wikis: int


def waiting_work(db: Connection) -> WaitingWork:
    """Cheap enough for the scheduler to ask on every tick."""
    (row,) = rows(db, "backlog.waiting_work")
    return WaitingWork(**row)


def counts(db: Connection, scope: EmbeddingScope) -> BacklogCounts:
    (row,) = rows(db, "backlog.counts", **scope.parameters)
    return BacklogCounts(**row)


def drop_orphaned_jobs(db: Connection) -> None:
    """Deletes the jobs of workers that have died."""
    run(db, "backlog.drop_orphaned_jobs")
