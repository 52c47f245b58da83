"""Replays decisions that removed or protected text: erasures, holds, hidden items and rejected claims."""

from compiler.review import apply_reviews
from schema.api.erasure import ErasureKind, Purge
from schema.derived import Verdict
from schema.errors import ForbiddenError, NotFoundError
from schema.ledger import CONTENTS_BLOCKED, HELD_BACK, LedgerEntry
from services.backup.replay import hold_targets
from services.backup.replay.context import Replay, Step, reason
from services.erasure import erasures, legal_holds
from services.sources import hide_items
from store.acl import held_back
from store.audit import audit_log, audit_texts
from store.erasure import blocklist, erasure_targets, holds
from store.ledger import recording, replay_queries
from store.raw import current_revisions, item_lookup
from store.review import decisions


def _erase(replay: Replay, entry: LedgerEntry) -> bool:
    db = replay.db
    kind: ErasureKind = "retention" if entry.action == "retention" else "erasure"
    stored = replay_queries.items(db, entry.items, entry.at if kind == "retention" else None)
    items = erasure_targets.with_attachments(db, stored)
    words = [replay.erased_words[phrase] for phrase in entry.phrases if phrase in replay.erased_words]
    people = [*replay_queries.people(db), *replay_queries.actors(db)] if entry.hashes else []
    author_ids = replay.hasher.among(entry.hashes, people)
    if items or words or author_ids:
        erasures.repeat(db, replay.actor, kind, items, reason(entry), words, author_ids)
    blocklist.add_replayed_ids(db, entry.barred)
    return True


def _block_contents(replay: Replay, entry: LedgerEntry) -> bool:
    blocklist.add_replayed_digests(replay.db, entry.hashes)
    return True


def _erase_texts(replay: Replay, entry: LedgerEntry) -> bool:
    """Replaying the erasure has usually deleted these audit texts already, unless the ledger lacks its words."""
    audit_texts.erase_entries(replay.db, replay.actor, replay_queries.audit_entries_with_text(replay.db, entry.hashes))
    return True


def _purge(replay: Replay, entry: LedgerEntry) -> bool:
    """If the backup is from before the edit, the text to be purged is still current. It can go only after a sync."""
    stored = [item for item in entry.items if item_lookup.find(replay.db, item)]
    try:
        for item in stored:
            erasures.purge(replay.db, replay.actor, Purge(item=item, reason=reason(entry)))
    except ForbiddenError:
        return False
    return not any(_has_other_content(replay, entry, item) for item in stored)


def _place_hold(replay: Replay, entry: LedgerEntry) -> bool:
    # A hold without a target was released before the ledger recorded it.
    if entry.value and not holds.with_ledger_subject(replay.db, replay.hasher, entry.subject):
        target, hashed = hold_targets.recover(replay.db, entry)
        hold_id = holds.place_replayed(replay.db, replay.actor, entry, target, hashed, reason(entry))
        audit_log.record(replay.db, replay.actor, "hold.place", hold=hold_id, reason=reason(entry))
    return True


def _release_hold(replay: Replay, entry: LedgerEntry) -> bool:
    for hold_id in holds.with_ledger_subject(replay.db, replay.hasher, entry.subject):
        legal_holds.release(replay.db, replay.actor, hold_id)
    return True


def _hide(replay: Replay, entry: LedgerEntry) -> bool:
    for item in entry.items:
        hide_items.hide(replay.db, replay.actor, item)
        replay_queries.hide_contents(replay.db, item, entry.hashes)
    return True


def _hold_back(replay: Replay, entry: LedgerEntry) -> bool:
    """Holds the file back now if it is stored, or else when it arrives."""
    db = replay.db
    stored = replay_queries.files_to_hold_back(db, entry)
    for file in stored:
        held_back.restore_from_ledger(db, file.public_id, replay_queries.source_id(db, entry.source))
    current_revisions.resolve(db, [file.id for file in stored])
    if not stored:
        replay_queries.hold_back_on_arrival(db, entry)
    return True


def _show(replay: Replay, entry: LedgerEntry) -> bool:
    """An item stays hidden if the backup has other text, since it may have been shown only after an edit."""
    for item in entry.items:
        if _has_other_content(replay, entry, item):
            return False
        try:
            hide_items.hide(replay.db, replay.actor, item, hidden=False)
        except NotFoundError:
            continue
    return True


def _has_other_content(replay: Replay, entry: LedgerEntry, item: str) -> bool:
    stored = recording.content_hashes(replay.db, replay.hasher, item)
    return not set(stored) <= set(entry.hashes)


def _review(replay: Replay, entry: LedgerEntry) -> bool:
    """The ledger has no wording, so a correction only rejects its claim, and an approval only reopens it."""
    if not entry.items:
        return True  # its item was erased
    db, rejects = replay.db, entry.action in ("review.reject", "review.supersede")
    verdict: Verdict = "reject" if rejects else "reopen"
    found = [
        stored
        for stored in replay_queries.claims(db, entry.items)
        if replay.hasher.phrase(stored.claim.evidence.quote) in entry.phrases
    ]
    # The same words may occur twice in a file. If the exact claim is not there, a rejection applies to all of them.
    chosen = [stored for stored in found if replay.hasher(stored.id) in entry.hashes][:1] or (found if rejects else [])
    for stored in chosen:
        if rejects != stored.withheld:
            quote = stored.claim.evidence
            binding = apply_reviews.texts(db, [quote])[quote.parsed_text].bind(quote)
            decisions.add(db, replay.actor, verdict, stored.id, binding, note=reason(entry))
    apply_reviews.apply_to_items(db, entry.items)
    return bool(chosen) and entry.action == f"review.{verdict}"


STEPS: dict[str, Step] = {
    "erasure": _erase,
    "retention": _erase,
    CONTENTS_BLOCKED: _block_contents,
    "text.erase": _erase_texts,
    "purge": _purge,
    "hold.place": _place_hold,
    "hold.release": _release_hold,
    "item.hide": _hide,
    HELD_BACK: _hold_back,
    "item.show": _show,
    **dict.fromkeys(("review.reject", "review.supersede", "review.reopen", "review.approve"), _review),
}
