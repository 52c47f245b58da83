"""The people whom an admin has disabled, under all of their addresses.

They still count as members of their teams and channels. They may still see a team's git remote or a Slack channel, so
disabling them must not add content to either.
"""

from store.db import Connection
from store.db.queries import run, value


def includes(db: Connection, email: str) -> bool:
    return bool(value(db, "disabled.includes", email=email))


def add(db: Connection, email: str) -> bool:
    """Returns whether anything changed, as does `remove`."""
    return run(db, "disabled.add", email=email) > 0


def remove(db: Connection, email: str) -> bool:
    return run(db, "disabled.remove", email=email) > 0
