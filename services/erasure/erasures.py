"""Previews an erasure, and carries out its first half: all that is in the database."""

import hashlib
from collections.abc import Iterator

from compiler.review import apply_reviews
from schema.api.erasure import INCOMPLETE, ErasureKind, ErasurePreview, Matched, Order, Purge, Receipt, Target
from schema.errors import ForbiddenError, NotFoundError, UsageError
from services.erasure import copies, legal_holds, targets, user_written_text
from services.visible_names import RESTRICTED
from store.acl import edited_copies
from store.acl.access import Reader
from store.audit import audit_log, audit_texts
from store.db import Connection
from store.db.database import changing_items
from store.erasure import blocklist, erasure, erasure_targets, retention, user_content
from store.git import file_versions
from store.ledger.recording import record_terms
from store.raw import current_revisions
from store.review import change_decisions, decisions
from store.sources.sources import Source
from text.plurals import counted

MAX_PREVIEW_ITEMS, BATCH_SIZE = 100, 500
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
    """What an erasure of this target would remove. It changes nothing."""
    items = targets.find(db, target, viewer)
    return ErasurePreview(
        total=len(items),
        held=len(legal_holds.covering(db, items)),
        items=list(describe_matches(db, target, items[:MAX_PREVIEW_ITEMS], viewer)),
        repos=file_versions.teams_holding(db, items),
        written=user_content.count(db, targets.author_ids(db, target)),
        complete=not targets.is_limited(target, viewer),
        confirm=fingerprint(items),
    )


def describe_matches(db: Connection, target: Target, items: list[int], viewer: Reader | None) -> Iterator[Matched]:
    """Describes each item, without the name, author or text of those that the viewer cannot read."""
    holds, pattern = legal_holds.covering(db, items), targets.pattern(target)
    for start in range(0, len(items), BATCH_SIZE):
        batch = items[start : start + BATCH_SIZE]
        readable = set(erasure_targets.readable_items(db, viewer, batch) if viewer else batch)
        for item in erasure_targets.describe(db, batch, pattern, earlier_text=viewer is None):
            path, visible = f"#{item.path}" if item.kind == "message" else item.path, item.id in readable
            yield Matched(
                id=item.public_id,
                kind=item.kind,
                path=path if visible else RESTRICTED,
                author=item.author if visible else None,
                url=item.url if visible else None,
                revisions=item.revisions,
                deleted=item.deleted,
                holds=holds.get(item.id, []),
                excerpts=item.excerpts if visible else [],
            )


def erase(db: Connection, actor: str, order: Order, viewer: Reader | None) -> int:
    """Returns the erasure's id. Readers lose the items at once, and `cleanup` does the rest at the next compile."""
    with changing_items(db):
        items = targets.find(db, order.target, viewer)
        author_ids, limited = targets.author_ids(db, order.target), targets.is_limited(order.target, viewer)
        # The words may occur only in questions, and a person may only have asked questions.
        if not items and not user_content.count(db, author_ids) and (viewer or not order.target.mentions):
            if limited:
                raise NotFoundError(f"Nothing that you can read matches, so nothing was erased. {INCOMPLETE}")
            raise NotFoundError("Nothing stored matches, so nothing was erased.")
        if order.confirm != fingerprint(items):
            raise UsageError("What matches has changed since the preview. Nothing was erased; look at it again.")
        _refuse_if_held(db, items)
        if held := legal_holds.on_author(db, author_ids):
            raise ForbiddenError(f"A legal hold ({held[0]}) covers all that this person wrote. Nothing was changed.")
        erasure_id = _erase(db, actor, "erasure", items, order.reason, order.target.mentions, author_ids)
        record_terms(db, erasure_id, order.target.mentions, author_ids)
        if limited:
            erasure.mark_limited(db, erasure_id)
        return erasure_id


def repeat(
    db: Connection,
    actor: str,
    kind: ErasureKind,
    items: list[int],
    reason: str,
    mentions: list[str],
    author_ids: list[str],
) -> None:
    """Repeats an erasure that a restore undid. No hold stops it, as none did then. Call it inside `changing_items`."""
    _erase(db, actor, kind, items, reason, mentions, author_ids)


def purge(db: Connection, actor: str, order: Purge) -> int:
    """Removes from git history the text that was edited out of an item, or all of a deleted item. The item stays."""
    with changing_items(db):
        items = targets.find(db, Target(items=[order.item]))
        _refuse_if_held(db, items)
        return _begin(db, actor, "purge", items, [], order.reason)


def set_retention(db: Connection, actor: str, source: Source, days: int | None) -> None:
    """Sets the source's retention period. With None, everything is kept."""
    with changing_items(db):
        retention.set_days(db, source.id, days)
        audit_log.record(db, actor, "source.retention", source=source.id, days=days or "forever")


def expire(db: Connection) -> int | None:
    """Erases the items that have outlived their retention period, unless they are held. Returns the erasure's id."""
    if not retention.expired_items(db):
        return None
    with changing_items(db):
        items = erasure_targets.with_attachments(db, retention.expired_items(db))
        free = sorted(set(items) - legal_holds.covering(db, items).keys())
        return _erase(db, "schedule", "retention", free, "Older than its source keeps.", [], []) if free else None


def receipts(db: Connection, erasure_id: int | None = None, viewer: Reader | None = None) -> list[Receipt]:
    """The receipt of one erasure, or those of the latest erasures."""
    found = erasure.receipts(db, erasure_id, viewer)
    if erasure_id is not None and not found:
        raise NotFoundError(f"There is no erasure {erasure_id}.")
    for receipt in found:
        receipt.not_reached = list(NOT_REACHED[1:3] if receipt.kind == "purge" else NOT_REACHED)
        if not receipt.complete:
            receipt.not_reached.insert(0, f"This erasure is not complete. {INCOMPLETE}")
    return found


def fingerprint(numbers: list[int]) -> str:
    """A hash of a set of ids. The audit chain holds that of an erasure's revisions, so this must never change."""
    return hashlib.sha256(",".join(map(str, sorted(numbers))).encode()).hexdigest()


def _refuse_if_held(db: Connection, items: list[int]) -> None:
    if held := legal_holds.covering(db, items):
        numbers = ", ".join(map(str, sorted({hold for holds in held.values() for hold in holds})))
        raise ForbiddenError(
            f"A legal hold ({numbers}) covers {counted(len(held), 'item')} of these. Nothing was changed."
        )


def _begin(db: Connection, actor: str, kind: ErasureKind, items: list[int], revisions: list[int], reason: str) -> int:
    entry = audit_log.record(db, actor, kind, reason=reason, items=len(items), revisions=fingerprint(revisions))
    return erasure.begin(db, kind, entry, items, revisions)


def _erase(
    db: Connection,
    actor: str,
    kind: ErasureKind,
    items: list[int],
    reason: str,
    mentions: list[str],
    author_ids: list[str],
) -> int:
    pattern = targets.pattern(Target(mentions=mentions)) if mentions else None
    revisions = erasure.revisions_of(db, items)
    erasure_id = _begin(db, actor, kind, items, revisions, reason)
    erasure.lock_contents(db, revisions)
    copied_units = copies.transfer_reviews(db, actor, items)
    erasure.block(db, kind, items)
    current_revisions.resolve(db, items)
    blocklist.add(db, items, permanent=kind != "retention")
    if kind == "retention":
        edited_copies.forget(db, items)
    counts = user_written_text.erase(db, revisions, pattern, author_ids)
    user_written_text.erase_proposal_decisions(db, revisions, mentions)
    counts.update(erasure.drop_derived(db, revisions, pattern, author_ids))
    counts["texts in the audit log"] = audit_texts.erase(db, actor, revisions, pattern, author_ids)
    decisions.erase(db, actor, items, revisions, pattern, author_ids)
    change_decisions.erase(db, items)
    for unit in copied_units:
        apply_reviews.apply_to_unit(db, unit)
    erasure.drop_contents(db, erasure_id, items, revisions, counts)
    return erasure_id
