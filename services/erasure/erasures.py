"""Previews an erasure, and carries out its first half: all that is in the database."""

import hashlib
from collections.abc import Iterator

from psycopg.types.json import Jsonb

from compiler.review import apply_reviews
from schema.api.erasure import INCOMPLETE, ErasureKind, ErasurePreview, Matched, Order, Purge, Receipt, Target
from schema.errors import ForbiddenError, NotFoundError, UsageError
from services.erasure import copies, legal_holds, targets, user_content
from services.visible_names import RESTRICTED
from store.acl.access import Reader
from store.audit import audit_log, audit_texts
from store.db import Connection
from store.db.database import changing_items
from store.db.queries import column, rows, run, value
from store.erasure import blocklist
from store.erasure.user_content import count as count_written
from store.git import file_versions
from store.ledger.recording import note_terms
from store.raw import current_revisions, edited_copies
from store.review import decisions
from store.sources.sources import Source
from text.plurals import counted

LISTED, AT_ONCE = 100, 500
NOT_REACHED = (
    "The item at its origin, and messages whose authors quote it, which are items of their own",
    "Backups, exports, and the old versions that a disk or a bucket keeps",
    "Clones of the repos, files that git does not track, and what a hosting service keeps of replaced commits",
    "Postgres's write-ahead log and freed pages, until it reuses them",
    "What a model's provider was sent, and answers that people have seen or that the bot has posted",
    "The names of sources, channels and people's accounts",
    "In a search by words, files whose text could not be read",
    "The copy in a Slack forward that version 0.1.0 stored. No reader gets it, and an erasure by its words reaches it",
)


def preview(db: Connection, target: Target, viewer: Reader | None) -> ErasurePreview:
    items = targets.find(db, target, viewer)
    return ErasurePreview(
        total=len(items),
        held=len(legal_holds.covering(db, items)),
        items=list(described(db, target, items[:LISTED], viewer)),
        repos=file_versions.teams_holding(db, items),
        written=count_written(db, targets.writer(db, target)),
        complete=not targets.is_limited(target, viewer),
        confirm=fingerprint(items),
    )


def described(db: Connection, target: Target, items: list[int], viewer: Reader | None) -> Iterator[Matched]:
    held, words = legal_holds.covering(db, items), {"pattern": targets.pattern(target), "past": viewer is None}
    for some in (items[start : start + AT_ONCE] for start in range(0, len(items), AT_ONCE)):
        shown = set(column(db, "erasure.readable", items=some, **viewer.parameters) if viewer else some)
        for row in rows(db, "erasure.described", items=some, **words):
            item, about = row.pop("item"), row.pop("about")
            path = "#" * (row["kind"] == "message") + about["path"]
            named = {"path": path, "author": about["author"], "url": about["url"]}
            withheld: dict[str, object] = {"path": RESTRICTED, "author": None, "url": None, "excerpts": []}
            yield Matched.model_validate(row | (named if item in shown else withheld) | {"holds": held.get(item, [])})


def erase(db: Connection, actor: str, order: Order, viewer: Reader | None) -> int:
    """Readers lose the items at once. `finishing.finish` does the rest, at the next compile."""
    with changing_items(db):
        items = targets.find(db, order.target, viewer)
        writer, limited = targets.writer(db, order.target), targets.is_limited(order.target, viewer)
        # Words may stand in questions alone, and a person may have done nothing but ask.
        if not items and not count_written(db, writer) and (viewer or not order.target.mentions):
            if limited:
                raise NotFoundError(f"Nothing that you can read matches, so nothing was erased. {INCOMPLETE}")
            raise NotFoundError("Nothing stored matches, so nothing was erased.")
        if order.confirm != fingerprint(items):
            raise UsageError("What matches has changed since the preview. Nothing was erased; look at it again.")
        _refuse_if_held(db, items)
        if held := legal_holds.on_writer(db, writer):
            raise ForbiddenError(f"A legal hold ({held[0]}) covers all that this person wrote. Nothing was changed.")
        identifier = _erase(db, actor, "erasure", items, order.reason, targets.pattern(order.target), writer)
        note_terms(db, identifier, order.target.mentions, writer)
        if limited:
            run(db, "erasure.mark_limited", id=identifier)
        return identifier


def repeat(
    db: Connection, actor: str, kind: ErasureKind, items: list[int], reason: str, mentions: list[str], writer: list[str]
) -> None:
    """An erasure that a restore has undone. No hold stops it, since none did then. Call it inside `changing_items`."""
    _erase(db, actor, kind, items, reason, targets.pattern(Target(mentions=mentions)) if mentions else None, writer)


def purge(db: Connection, actor: str, order: Purge) -> int:
    """Takes out of git what was edited out of an item, or all of it if it is deleted. The item itself stays."""
    with changing_items(db):
        items = targets.find(db, Target(items=[order.item]))
        _refuse_if_held(db, items)
        return _begin(db, actor, "purge", items, [], order.reason)


def retain(db: Connection, actor: str, source: Source, days: int | None) -> None:
    with changing_items(db):
        run(db, "erasure.set_retention", source=source.id, days=days)
        audit_log.record(db, actor, "source.retention", source=source.id, days=days or "forever")


def expire(db: Connection) -> int | None:
    """Erases what is older than its sources keep, short of what is held."""
    if not value(db, "erasure.expired"):
        return None
    with changing_items(db):
        items = column(db, "erasure_targets.with_attachments", items=column(db, "erasure.expired"))
        free = sorted(set(items) - legal_holds.covering(db, items).keys())
        return _erase(db, "schedule", "retention", free, "Older than its source keeps.", None, []) if free else None


def receipts(db: Connection, identifier: int | None = None, viewer: Reader | None = None) -> list[Receipt]:
    found = rows(db, "erasure.receipts", id=identifier)
    if identifier is not None and not found:
        raise NotFoundError(f"There is no erasure {identifier}.")
    for row in found:
        row["not_reached"] = list(NOT_REACHED[1:3] if row["kind"] == "purge" else NOT_REACHED)
        if not row["complete"]:
            row["not_reached"].insert(0, f"This erasure is not complete. {INCOMPLETE}")
        if viewer and row["copies"]:
            row["copies"] = sorted(column(db, "erasure.open_copies", ids=row["copies"], **viewer.parameters))
    return [Receipt(**row) for row in found]


def fingerprint(numbers: list[int]) -> str:
    """The audit chain holds this of an erasure's revisions, so it must never change."""
    return hashlib.sha256(",".join(map(str, sorted(numbers))).encode()).hexdigest()


def _refuse_if_held(db: Connection, items: list[int]) -> None:
    if held := legal_holds.covering(db, items):
        numbers = ", ".join(map(str, sorted({each for some in held.values() for each in some})))
        raise ForbiddenError(
            f"A legal hold ({numbers}) covers {counted(len(held), 'item')} of these. Nothing was changed."
        )


def _begin(db: Connection, actor: str, kind: ErasureKind, items: list[int], revisions: list[int], reason: str) -> int:
    entry = audit_log.record(db, actor, kind, reason=reason, items=len(items), revisions=fingerprint(revisions))
    return int(value(db, "erasure.begin", kind=kind, audit=entry, items=items, revisions=revisions))


def _erase(
    db: Connection, actor: str, kind: ErasureKind, items: list[int], reason: str, pattern: str | None, writer: list[str]
) -> int:
    revisions = column(db, "erasure.revisions", items=items)
    identifier = _begin(db, actor, kind, items, revisions, reason)
    run(db, "erasure.lock_contents", revisions=revisions)
    inheriting = copies.hand_over(db, actor, items)
    run(db, "erasure.bar", items=items, kind=kind)
    current_revisions.settle(db, items)
    blocklist.add(db, items, for_good=kind != "retention")
    if kind == "retention":
        edited_copies.forget(db, items)
    derived = user_content.erase(db, revisions, pattern, writer)
    derived.update(*rows(db, "erasure.drop_derived", revisions=revisions, pattern=pattern, writer=writer))
    derived["texts in the audit log"] = audit_texts.erase(db, actor, revisions, pattern, writer)
    decisions.erase(db, actor, items, revisions, pattern, writer)
    for unit in inheriting:
        apply_reviews.screen(db, unit)
    digests = column(db, "erasure.drop_contents", revisions=revisions, items=items)
    originals = value(db, "erasure.drop_blobs", digests=digests)
    removed = {"items": len(items), "revisions": len(revisions), "originals": originals, **derived}
    run(db, "erasure.record", id=identifier, removed=Jsonb(removed), digests=digests)
    return identifier
