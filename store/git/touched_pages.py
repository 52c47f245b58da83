"""Records which pages each ingest changed, for a repo's log."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from store.db import Connection
from store.db.queries import rows, run


class TouchedPage(NamedTuple):
    slug: str
    title: str
    revisions: list[int]  # those that its title may come from
    total: int  # of the pages that its ingest touched


def record(db: Connection, team: int, unnamed_types: Iterable[str]) -> None:
    """Call it before the versions of the changed pages are recorded. It also forgets the pages that are gone."""
    run(db, "touched_pages.record", team=team, unnamed=["redirect", "part", "answer", *unnamed_types])


def of_ingests(db: Connection, team: int, revisions: Iterable[int], limit: int) -> dict[int, list[TouchedPage]]:
    """The first pages of each ingest, which any of its revisions stands for."""
    found = defaultdict(list)
    for row in rows(db, "touched_pages.of_ingests", team=team, revisions=list(revisions), limit=limit):
        ingest = row.pop("ingest")
        found[ingest].append(TouchedPage(**row))
    return found
