"""Replays what took text away or protects it: erasures, holds, hidden items and rejected claims."""

from psycopg.types.json import Jsonb

from compiler.review import apply_reviews
from schema.api.erasure import ErasureKind, Purge
from schema.derived import Verdict
from schema.errors import ForbiddenError, NotFoundError
from schema.ledger import CONTENTS_BARRED, HELD_BACK, Entry
from services.backup.replay import hold_targets
from services.backup.replay.context import Replay, Step, reason
from services.erasure import erasures, legal_holds
from services.review.claim_cards import claim_of
from services.sources import hide_items
from store.acl import held_back
from store.audit import audit_log
from store.db.queries import column, rows, run, value
from store.ledger.recording import hold_subject
from store.raw import current_revisions
from store.review import decisions


def _erase(replay: Replay, entry: Entry) -> bool:
    db = replay.db
    kind: ErasureKind = "retention" if entry.action == "retention" else "erasure"
    stored = column(db, "replay.items", ids=entry.items, before=entry.at if kind == "retention" else None)
    items = column(db, "erasure_targets.with_attachments", items=stored)
    words = [replay.erased_words[phrase] for phrase in entry.phrases if phrase in replay.erased_words]
    people = [*column(db, "replay.people"), *column(db, "replay.actors")] if entry.hashes else []
    writer = replay.hasher.among(entry.hashes, people)
    if items or words or writer:
        erasures.repeat(db, replay.actor, kind, items, reason(entry), words, writer)
    run(db, "replay.bar", ids=entry.barred)
    return True


def _bar_contents(replay: Replay, entry: Entry) -> bool:
    run(replay.db, "replay.bar_contents", hashes=entry.hashes)
    return True


def _erase_texts(replay: Replay, entry: Entry) -> bool:
    """The erasure before it has done this already, unless the ledger does not know its words."""
    if entries := column(replay.db, "replay.audit_texts", hashes=entry.hashes):
        audit_log.record(replay.db, replay.actor, "text.erase", entries=entries)
        run(replay.db, "audit_texts.drop_texts", entries=entries)
    return True


def _purge(replay: Replay, entry: Entry) -> bool:
    """If the backup is from before the edit, the text to be purged is still current. It can go only after a sync."""
    stored = [item for item in entry.items if value(replay.db, "item_lookup.by_id", id=item)]
    try:
        for item in stored:
            erasures.purge(replay.db, replay.actor, Purge(item=item, reason=reason(entry)))
    except ForbiddenError:
        return False
    return not any(_has_other_content(replay, entry, item) for item in stored)


def _place_hold(replay: Replay, entry: Entry) -> bool:
    # One without a target was released before the ledger took it in.
    if entry.value and not _holds(replay, entry):
        target, hashed = hold_targets.recover(replay.db, entry)
        number = value(
            replay.db,
            "replay.place_hold",
            target=Jsonb(target.model_dump(exclude_defaults=True)),
            reason=reason(entry),
            actor=replay.actor,
            at=entry.at,
            subject=entry.subject,
            hashed=hashed and Jsonb(hashed.model_dump(mode="json")),
        )
        audit_log.record(replay.db, replay.actor, "hold.place", hold=number, reason=reason(entry))
    return True


def _release_hold(replay: Replay, entry: Entry) -> bool:
    for number in _holds(replay, entry):
        legal_holds.release(replay.db, replay.actor, number)
    return True


def _holds(replay: Replay, entry: Entry) -> list[int]:
    return [
        hold["id"] for hold in rows(replay.db, "replay.holds") if hold_subject(replay.hasher, hold) == entry.subject
    ]


def _hide(replay: Replay, entry: Entry) -> bool:
    for item in entry.items:
        hide_items.hide(replay.db, replay.actor, item)
        run(replay.db, "replay.hide_contents", item=item, hashes=entry.hashes)
    return True


def _hold_back(replay: Replay, entry: Entry) -> bool:
    """Now if the file is stored, or else when it arrives."""
    db = replay.db
    stored = rows(db, "replay.marked_items", location=entry.location, hashes=entry.hashes, at=entry.at)
    for item in stored:
        held_back.repeat(db, item["public_id"], value(db, "replay.source", ledger_id=entry.source))
    current_revisions.settle(db, [item["id"] for item in stored])
    if not stored:
        run(db, "replay.mark", location=entry.location, hashes=entry.hashes, source=entry.source)
    return True


def _show(replay: Replay, entry: Entry) -> bool:
    """It may have been shown again only because it was edited, and the backup has the text from before."""
    for item in entry.items:
        if _has_other_content(replay, entry, item):
            return False
        try:
            hide_items.hide(replay.db, replay.actor, item, hidden=False)
        except NotFoundError:
            continue
    return True


def _has_other_content(replay: Replay, entry: Entry, item: str) -> bool:
    stored = replay.hasher.all(column(replay.db, "recording.content", item=item, at="infinity"))
    return not set(stored) <= set(entry.hashes)


def _review(replay: Replay, entry: Entry) -> bool:
    """The ledger has no wording, so a correction only rejects its claim, and an approval only reopens it."""
    if not entry.items:
        return True  # its item was erased
    db, rejects = replay.db, entry.action in ("review.reject", "review.supersede")
    verdict: Verdict = "reject" if rejects else "reopen"
    found = [
        row
        for row in rows(db, "replay.claims", items=entry.items)
        if replay.hasher.phrase(claim_of(row).evidence.quote) in entry.phrases
    ]
    # The same words may stand twice in a file. If the very claim is not there, a rejection takes them all.
    chosen = [row for row in found if replay.hasher(row["id"]) in entry.hashes][:1] or (found if rejects else [])
    for row in chosen:
        if rejects != (row["standing"] in ("rejected", "superseded")):
            quote = claim_of(row).evidence
            binding = apply_reviews.texts(db, [quote])[quote.parsed_text].bind(quote)
            decisions.add(db, replay.actor, verdict, row["id"], binding, note=reason(entry))
    apply_reviews.screen_items(db, entry.items)
    return bool(chosen) and entry.action == f"review.{verdict}"


STEPS: dict[str, Step] = {
    "erasure": _erase,
    "retention": _erase,
    CONTENTS_BARRED: _bar_contents,
    "text.erase": _erase_texts,
    "purge": _purge,
    "hold.place": _place_hold,
    "hold.release": _release_hold,
    "item.hide": _hide,
    HELD_BACK: _hold_back,
    "item.show": _show,
    **dict.fromkeys(("review.reject", "review.supersede", "review.reopen", "review.approve"), _review),
}
