"""Legal holds. One covers whatever its target names at the time of an erasure, so later items too."""

from collections import defaultdict

from psycopg.types.json import Jsonb

from schema.api.erasure import Hold, NewHold
from schema.errors import NotFoundError
from services.backup.replay.hold_targets import targets_of
from services.erasure import targets
from store.audit import audit_log
from store.db import Connection
from store.db.database import changing_items
from store.db.queries import column, rows, run, value


def place(db: Connection, actor: str, hold: NewHold) -> Hold:
    with changing_items(db):
        # A mistyped id, source or author must not pass for a hold.
        author = hold.target.author
        if (
            not targets.find(db, hold.target)
            and author
            and not rows(db, "recording.accounts_called", name=author, email=author.lower())
        ):
            raise NotFoundError(f"No source knows anyone as {author!r}, so no hold was placed.")
        target = Jsonb(hold.target.model_dump(exclude_defaults=True))
        identifier = value(db, "holds.place", target=target, reason=hold.reason, actor=actor)
        audit_log.record(db, actor, "hold.place", hold=identifier, reason=hold.reason)
        return next(each for each in listed(db) if each.id == identifier)


def release(db: Connection, actor: str, identifier: int) -> None:
    with changing_items(db):
        if not run(db, "holds.release", id=identifier):
            raise NotFoundError(f"There is no hold {identifier} in force.")
        audit_log.record(db, actor, "hold.release", hold=identifier)


def listed(db: Connection) -> list[Hold]:
    return [Hold(**row) for row in rows(db, "holds.holds")]


def on_writer(db: Connection, writer: list[str]) -> list[int]:
    """The holds on this person as an author, which also keep what they typed into the product."""
    return [
        hold.id
        for hold in listed(db)
        if any(not set(writer).isdisjoint(targets.writer(db, target)) for target in targets_of(db, hold, []))
    ]


def covering(db: Connection, items: list[int]) -> dict[int, list[int]]:
    """The holds on each of these items that has any."""
    found, wanted = defaultdict(list), set(items)
    for hold in listed(db) if items else ():
        # What has not been parsed may hold the words.
        unread = column(db, "holds.unread", items=items) if hold.target.mentions else []
        named = [item for target in targets_of(db, hold, items) for item in targets.find(db, target, strict=False)]
        for item in wanted.intersection([*named, *unread]):
            found[item].append(hold.id)
    return dict(found)
