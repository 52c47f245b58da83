"""Keeps the prose that a model wrote for a team's pages."""

from collections.abc import Iterable, Sequence

from schema.derived import Prose
from store.db import Connection, session
from store.db.database import BUILD
from store.db.queries import column, run, value
from store.git import stored_pages
from store.wiki.extractions import PROSE, to_json


def wanted(db: Connection, team: int, style: str) -> list[str]:
    """The keys of the stored pages that lack prose in this style."""
    return column(db, "prose.wanted", team=team, style=style)


def add(db: Connection, team: int, key: str, written: Sequence[Prose], parsed_texts: Iterable[int]) -> None:
    """Stores the prose and has the page rendered again, unless one of its `parsed_texts` was erased meanwhile."""
    with db.transaction():
        session.lock_transaction(db, BUILD)
        if value(db, "audit_texts.intact", renditions=sorted(parsed_texts)):
            run(db, "prose.add", team=team, key=key, records=[to_json(PROSE, prose) for prose in written])
            stored_pages.mark_stale(db, team, key)


def replace_for_pages(db: Connection, team: int, keys: Iterable[str], kept: Sequence[tuple[str, Prose]]) -> None:
    """Drops the prose of the pages with these keys, and stores `kept`, which pairs prose with its page's key."""
    records = [to_json(PROSE, prose) for _, prose in kept]
    run(db, "prose.replace", team=team, keys=list(keys), pages=[key for key, _ in kept], records=records)
