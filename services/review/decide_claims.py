"""Records a reviewer's decisions. Readers' pages, search and answers follow at once, and git at the next compile."""

from collections.abc import Mapping

from compiler.review import apply_reviews
from jobs import queue
from schema.api import review
from schema.derived import Verdict
from schema.errors import NotFoundError, UsageError
from services.review.reviewer import Reviewer
from store.db.database import changing_items
from store.raw import parsed
from store.review import announced_disputes, claim_queue, decisions
from store.review.claim_queue import ReviewableClaim
from text.plurals import counted


def decide(reviewer: Reviewer, decision: review.Decision) -> review.Decided:
    if decision.days and decision.verdict != "approve":
        raise UsageError("Only an approval can expire, so leave out the number of days.")
    return _record(reviewer, dict.fromkeys(decision.claims, decision.verdict), decision.note, decision.days)


def resolve(reviewer: Reviewer, resolution: review.Resolution) -> review.Decided:
    """Decides a conflict: approves one claim and rejects the others, or records that all of them hold."""
    sides, kept = resolution.claims, resolution.keep
    if len(set(sides)) < 2 or kept not in (None, *sides):
        raise UsageError("Name at least two claims, and keep one of those or all.")
    others: Verdict = "reject" if kept else "reconcile"
    verdicts: dict[str, Verdict] = {side: "approve" if side == kept else others for side in sides}
    # The claim that is kept comes last, in case it shares a quote with another.
    ordered = {side: verdicts[side] for side in sorted(verdicts, key=lambda side: side == kept)}
    return _record(reviewer, ordered, resolution.note or "Decided in a conflict.", None)


def _record(reviewer: Reviewer, verdicts: Mapping[str, Verdict], note: str, days: int | None) -> review.Decided:
    db, settings = reviewer.db, reviewer.service.store.settings
    if not note and not {"reject", "flag"}.isdisjoint(verdicts.values()):
        raise UsageError("Give a note that says why you reject or flag it.")
    with changing_items(db):
        found = claim_queue.by_id(db, reviewer.service.reader, verdicts)
        _check(verdicts, found)
        quotes = {claim_id: found[claim_id].claim.evidence for claim_id in verdicts}
        texts = apply_reviews.texts(db, list(quotes.values()))
        bindings = {
            claim_id: texts[quote.parsed_text].bind(quote, _reconciled_with(claim_id, verdicts, found))
            for claim_id, quote in quotes.items()
        }
        items = list({quote.source.item for quote in quotes.values()})
        parsed_texts = parsed.of_units(db, {stored.unit for stored in found.values()})
        for claim_id, verdict in verdicts.items():
            wording = found[claim_id].claim.wording
            decisions.add(
                db,
                reviewer.name,
                verdict,
                claim_id,
                bindings[claim_id],
                note=note,
                wording=wording,
                made_from=parsed_texts[found[claim_id].unit] if wording else (),
                beside=items,
                days=(days or settings.approval_days) if verdict == "approve" else None,
            )
        announced_disputes.settle(db, [claim for claim, verdict in verdicts.items() if verdict == "reconcile"])
        apply_reviews.apply_to_items(db, items)
    queue.compile_soon(db, settings)
    return review.Decided(claims=len(verdicts))


def _check(verdicts: Mapping[str, Verdict], found: Mapping[str, ReviewableClaim]) -> None:
    if missing := [claim_id for claim_id in verdicts if claim_id not in found]:
        raise NotFoundError(
            f"Nothing was decided: {counted(len(missing), 'claim')}, such as {missing[0]}, changed or cannot be found. "
            "Look at them again."
        )
    if any(verdicts[stored.id] == "flag" and stored.state in ("rejected", "superseded") for stored in found.values()):
        raise UsageError("A claim that is rejected or superseded cannot be flagged. Reopen it first.")


def _reconciled_with(claim_id: str, verdicts: Mapping[str, Verdict], found: Mapping[str, ReviewableClaim]) -> list[str]:
    """Identifies the quotes on the other sides of the conflict, if the verdict is that all of them hold."""
    if verdicts[claim_id] != "reconcile":
        return []
    return [found[other].claim.evidence.mark for other in verdicts if other != claim_id]
