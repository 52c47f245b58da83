"""Recomputes the effects of reviews and draft rules, and compares them with what is stored."""

from collections.abc import Iterator

from compiler.index import keyword_weights
from compiler.review import apply_reviews
from store.db import Connection
from store.review import decisions, effects, verification
from store.review.effects import UnitAfterReview, UnitBeforeReview
from store.review.verification import DecidedUnit

_WITHHELD = ("rejected", "superseded")
_MISMATCHES = {
    "unhidden": "item {} was hidden, but no longer is; hide it again",
    "hidden": "item {} is hidden, but the audit log does not say so",
    "rule": "the draft rule for {} is not as the audit log says",
    "hold": "legal hold {} was never released, but is not in force",
    "unblocked": "item {} was erased, but a sync could store it again",
    "correction": "correction {} is not in the state that the audit log says",
    "saved": "answer {} is saved as a page, but the audit log does not say so",
    "proposal": "proposal {} is decided, but the audit log does not say so",
    "grant": "{} has the audit grant, but the audit log does not say so",
}


def damage(db: Connection) -> Iterator[str]:
    """Call it on one snapshot, or a decision made meanwhile would look like damage."""
    yield from (_MISMATCHES[kind].format(name) for kind, name in verification.mismatches(db))
    for unit in verification.units(db):
        try:
            parts = list(_differing_parts(db, unit))
        except (ValueError, KeyError):
            parts = ["records"]
        if parts:
            yield (
                f"the {' and '.join(parts)} of item {unit.item} are not what the reviews and draft rules make them; "
                "`bible rebuild` applies those again"
            )


def _differing_parts(db: Connection, unit: DecidedUnit) -> Iterator[str]:
    before, stored = effects.load(db, unit.id)
    expected = apply_reviews.compute_effects(db, unit.id, before)
    if unit.due:
        # A new rule or an expired approval waits for the next compile. A rejection takes effect at once.
        pairs = zip(expected.claims, stored.claims, strict=True)
        claims = any(wanted.status in _WITHHELD and actual.status not in _WITHHELD for wanted, actual in pairs)
        passages = _shows_withheld(db, unit, before, stored)
    else:
        claims = expected.claims != stored.claims or _is_reworded(db, before, stored)
        passages = (expected.passages, expected.cuts) != (stored.passages, stored.cuts)
    if claims or verification.has_stray_mentions(db, unit.id):
        yield "claims"
    indexed = verification.indexed_texts(db, unit.id)
    if passages or any(text != keyword_weights.entry(stored.passages[at]).probe for at, text in indexed.items()):
        yield "passages"
    if not unit.due and (expected.subject_keys, expected.entity_keys) != (stored.subject_keys, stored.entity_keys):
        yield "links"


def _shows_withheld(db: Connection, unit: DecidedUnit, before: UnitBeforeReview, stored: UnitAfterReview) -> bool:
    pieces = [piece for passage in stored.passages.values() for piece in passage.pieces]
    return any(found.touches(pieces) for found in apply_reviews.locate_reviews(db, unit.id, before).verdicts.withheld)


def _is_reworded(db: Connection, before: UnitBeforeReview, stored: UnitAfterReview) -> bool:
    """Whether an approved claim says something else than its reviewer read."""
    read = decisions.wordings(db, [status.review for status in stored.claims if status.state == "approved"])
    pairs = zip(before.claims.values(), stored.claims, strict=True)
    return any(
        read.get(status.review, claim.text) != claim.text for claim, status in pairs if status.state == "approved"
    )
