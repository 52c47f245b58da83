"""Keeps the prose that a model wrote for a team's pages."""

from collections.abc import Iterable, Sequence

from schema.derived import Prose
from store.database import BUILD
from store.derived import PROSE, to_json
from store.queries import Connection, column, run, value


def wanted(db: Connection, team: int, style: str) -> list[str]:
    """The keys of the stored pages that lack prose in this style."""
    return column(db, "prose.wanted", team=team, style=style)


def add(db: Connection, team: int, key: str, written: Sequence[Prose], renditions: Iterable[int]) -> None:
    """Has the page rendered again with it, unless one of the `renditions` behind it was erased meanwhile."""
    with db.transaction():
        run(db, "database.lock_transaction", name=BUILD)
        if value(db, "erasure.intact", renditions=sorted(renditions)):
            run(db, "prose.add", team=team, key=key, records=[to_json(PROSE, prose) for prose in written])
            run(db, "repo.keep_stale", team=team, key=key)
