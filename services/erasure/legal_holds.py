"""Legal holds. A hold covers whatever its target matches at the time of an erasure, including newer items."""

from collections import defaultdict

from schema.api.erasure import Hold, NewHold
from schema.errors import NotFoundError
from services.backup.replay.hold_targets import targets_of
from services.erasure import targets
from store.audit import audit_log
from store.db import Connection
from store.db.database import changing_items
from store.erasure import erasure_targets, holds


def place(db: Connection, actor: str, hold: NewHold) -> Hold:
    with changing_items(db):
        # A mistyped id, source or author is refused, since the hold would protect nothing.
        author = hold.target.author
        if (
            not targets.find(db, hold.target)
            and author
            and not erasure_targets.accounts_called(db, name=author, email=author.lower())
        ):
            raise NotFoundError(f"No source knows anyone as {author!r}, so no hold was placed.")
        hold_id = holds.place(db, actor, hold)
        audit_log.record(db, actor, "hold.place", hold=hold_id, reason=hold.reason)
        return next(placed for placed in holds.active(db) if placed.id == hold_id)


def release(db: Connection, actor: str, hold_id: int) -> None:
    with changing_items(db):
        if not holds.release(db, hold_id):
            raise NotFoundError(f"There is no hold {hold_id} in force.")
        audit_log.record(db, actor, "hold.release", hold=hold_id)


def in_force(db: Connection) -> list[Hold]:
    return holds.active(db)


def on_author(db: Connection, author_ids: list[str]) -> list[int]:
    """The holds on this person as an author, which also protect what they typed into the product."""
    return [
        hold.id
        for hold in holds.active(db)
        if any(not set(author_ids).isdisjoint(targets.author_ids(db, target)) for target in targets_of(db, hold, []))
    ]


def covering(db: Connection, items: list[int]) -> dict[int, list[int]]:
    """Maps each of these items that is held to the ids of its holds."""
    found, wanted = defaultdict(list), set(items)
    for hold in holds.active(db) if items else ():
        # An item that has not been parsed may contain the words.
        unparsed = holds.unparsed_items(db, items) if hold.target.mentions else []
        named = [item for target in targets_of(db, hold, items) for item in targets.find(db, target, strict=False)]
        for item in wanted.intersection([*named, *unparsed]):
            found[item].append(hold.id)
    return dict(found)
