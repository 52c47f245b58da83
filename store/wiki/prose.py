"""Keeps the prose that a model wrote for a team's pages."""

from collections.abc import Iterable, Sequence

from schema.derived import Prose
from store.db import Connection, session
from store.db.database import BUILD
from store.db.queries import column, run, value
from store.wiki.extractions import PROSE, to_json


def wanted(db: Connection, team: int, style: str) -> list[str]:
    """The keys of the stored pages that lack prose in this style."""
    return column(db, "prose.wanted", team=team, style=style)


def add(db: Connection, team: int, key: str, written: Sequence[Prose], parsed_texts: Iterable[int]) -> None:
    """Has the page rendered again with it, unless one of the `renditions` behind it was erased meanwhile."""
    with db.transaction():
        session.lock_transaction(db, BUILD)
        if value(db, "audit_texts.intact", renditions=sorted(parsed_texts)):
            run(db, "prose.add", team=team, key=key, records=[to_json(PROSE, prose) for prose in written])
            run(db, "prose.keep_stale", team=team, key=key)
