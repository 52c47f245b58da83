"""Records a reviewer's decisions. Readers' pages, search and answers follow at once, and git at the next compile."""

from collections.abc import Mapping, Sequence

from psycopg.rows import DictRow

from compiler.review import apply_reviews
from jobs import queue
from schema.api import review
from schema.derived import Verdict
from schema.errors import NotFoundError, UsageError
from services.review.claim_cards import claim_of
from services.review.reviewer import Reviewer
from store.db.database import changing_items
from store.db.queries import rows
from store.raw import parsed
from store.review import decisions
from text.plurals import counted


def decide(reviewer: Reviewer, decision: review.Decision) -> review.Decided:
    if decision.days and decision.verdict != "approve":
        raise UsageError("Only an approval has a term.")
    return _record(reviewer, dict.fromkeys(decision.claims, decision.verdict), decision.note, decision.days)


def resolve(reviewer: Reviewer, resolution: review.Resolution) -> review.Decided:
    sides, kept = resolution.claims, resolution.keep
    if len(set(sides)) < 2 or kept not in (None, *sides):
        raise UsageError("Name at least two claims, and keep one of those or all.")
    others: Verdict = "reject" if kept else "reconcile"
    verdicts: dict[str, Verdict] = {each: "approve" if each == kept else others for each in sides}
    # The one that stays comes last, in case it shares a quote with another.
    ordered = {each: verdicts[each] for each in sorted(verdicts, key=lambda each: each == kept)}
    return _record(reviewer, ordered, resolution.note or "Decided in a conflict.", None)


def _record(reviewer: Reviewer, verdicts: Mapping[str, Verdict], note: str, days: int | None) -> review.Decided:
    db, settings = reviewer.db, reviewer.desk.store.settings
    if not note and not {"reject", "flag"}.isdisjoint(verdicts.values()):
        raise UsageError("Say why, in a note.")
    with changing_items(db):
        found = {row["id"]: row for row in rows(db, "claim_queue.named", ids=list(verdicts), **reviewer.scope)}
        _check(verdicts, {name: row["state"] for name, row in found.items()})
        claims = {name: claim_of(found[name]) for name in verdicts}
        texts = apply_reviews.texts(db, [each.evidence for each in claims.values()])
        bound = {
            name: texts[claim.evidence.parsed_text].bind(claim.evidence, _marks(name, verdicts, found))
            for name, claim in claims.items()
        }
        items = list({each.evidence.source.item for each in claims.values()})
        behind = parsed.of_units(db, {row["unit_id"] for row in found.values()})
        for name, verdict in verdicts.items():
            wording = claims[name].wording
            decisions.add(
                db,
                reviewer.name,
                verdict,
                name,
                bound[name],
                note=note,
                wording=wording,
                made_from=behind[found[name]["unit_id"]] if wording else (),
                beside=items,
                days=(days or settings.approval_days) if verdict == "approve" else None,
            )
        apply_reviews.screen_items(db, items)
    queue.compile_soon(db, settings)
    return review.Decided(claims=len(verdicts))


def _check(verdicts: Mapping[str, Verdict], states: Mapping[str, str]) -> None:
    if missing := [each for each in verdicts if each not in states]:
        raise NotFoundError(
            f"Nothing was decided: {counted(len(missing), 'claim')}, such as {missing[0]}, changed or cannot be found. "
            "Look at them again."
        )
    if any(verdicts[name] == "flag" and state in ("rejected", "superseded") for name, state in states.items()):
        raise UsageError("A claim that is rejected or superseded cannot be flagged. Reopen it first.")


def _marks(name: str, verdicts: Mapping[str, Verdict], found: Mapping[str, DictRow]) -> Sequence[str]:
    others = (each for each in verdicts if each != name) if verdicts[name] == "reconcile" else ()
    return [claim_of(found[each]).evidence.mark for each in others]
