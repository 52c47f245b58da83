"""Tells whether the repos may hold text that has since been deleted, edited, hidden, rejected or closed."""

from collections.abc import Iterator
from contextlib import contextmanager

from store.acl import access
from store.db import Connection
from store.db.queries import column, run, value
from store.sources import sources


def are_pending(db: Connection) -> bool:
    if value(db, "retractions.are_noted"):
        return True
    # A grant can lapse with no write to tell of it.
    return any(
        value(db, "retractions.has_closed", team=team.id, shared=access.shared_acls(db, team.id, team.members))
        for team in sources.teams(db).values()
    )


@contextmanager
def committing(db: Connection) -> Iterator[None]:
    """Wraps a commit of every repo. A retraction that arrives meanwhile stays pending."""
    noted = column(db, "retractions.noted")
    yield
    run(db, "retractions.forget", ids=noted)
