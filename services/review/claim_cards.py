"""Describes claims for a reviewer: each quote in its context, and who has decided what."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from psycopg.rows import DictRow

from schema.api import review
from schema.api.responses import Citation
from schema.derived import Claim
from services.review.reviewer import Reviewer
from store.db.queries import rows
from store.review import decisions
from store.wiki.extractions import CLAIM

# Characters shown on either side of a quote.
CONTEXT = 240


def claim_of(row: DictRow) -> Claim:
    return CLAIM.validate_python(row["record"])


def described(reviewer: Reviewer, found: Sequence[DictRow]) -> list[review.Claim]:
    """`found` are rows of `review.claims`."""
    claims = [*map(claim_of, found)]
    parsed_texts = list({quote.parsed_text for each in claims for quote in each.quotes})
    origins = {row["id"]: row for row in rows(reviewer.db, "claim_queue.origins", renditions=parsed_texts)}
    past = rows(reviewer.db, "claim_queue.history", units=[row["unit_id"] for row in found], **reviewer.scope)
    # That a claim was reconciled tells of the other side.
    history = {
        (entry["unit_id"], entry["id"]): entry for entry in past if entry["open"] or entry["verdict"] != "reconcile"
    }
    by_claim = defaultdict(list)
    for entry in history.values():
        by_claim[entry["unit_id"], entry["claim"]].append(entry)
    cards = []
    for row, claim in zip(found, claims, strict=True):
        deciding = history.get((row["unit_id"], row["review_id"]))
        # The one that decides may be of an earlier wording, or of another claim on the same quote.
        names = filter(None, {row["id"], deciding and deciding["claim"]})
        own = {entry["id"]: entry for name in names for entry in by_claim[row["unit_id"], name]}
        own |= {deciding["id"]: deciding} if deciding else {}
        cited = zip(reviewer.desk.citations(claim.quotes), claim.quotes, strict=True)
        reviewed = (
            deciding and not deciding["inherited"] and decisions.loaded(deciding).binding.evidence.source.revision
        )
        cards.append(
            review.Claim(
                text=claim.text,
                headings=list(claim.headings),
                draft=row["standing"] == "draft",
                evidence=[_exhibit(citation, origins[quote.parsed_text]) for citation, quote in cited],
                source_changed=bool(reviewed) and reviewed != claim.evidence.source.revision,
                reviews=[_review(reviewer, own[at], claim) for at in sorted(own, reverse=True)],
                pages=[],
                **{name: row[name] for name in ("id", "team", "state", "risks", "uses")},
            )
        )
    return cards


def shown(cards: Iterable[review.Claim]) -> set[tuple[str, int]]:
    return {(each.source.id, each.source.revision) for card in cards for each in card.evidence}


def _exhibit(citation: Citation, origin: DictRow) -> review.Exhibit:
    start, end, text = citation.start, citation.start + len(citation.quote), origin["text"]
    before, after = text[max(start - CONTEXT, 0) : start], text[end : end + CONTEXT]
    return review.Exhibit(
        **dict(citation),
        before="…" + before.split(" ", 1)[-1] if start > CONTEXT else before,
        after=after.rsplit(" ", 1)[0] + "…" if len(text) > end + CONTEXT else after,
        hash=origin["hash"],
        seen_at=origin["seen_at"],
    )


def _review(reviewer: Reviewer, row: DictRow, claim: Claim) -> review.Review:
    past = decisions.loaded(row)
    # What was edited out of a source is not for everyone who reads it now, and a note may repeat it.
    known = row["named"] and (past.text == claim.text or row["recalled"] or past.reviewer == reviewer.name)
    return review.Review(
        reviewer=past.reviewer if row["named"] else decisions.UNNAMED,
        revision=(past.binding.evidence if row["named"] else claim.evidence).source.revision,
        note=past.note if known and row["open"] else "",
        text=past.text if known and past.text != claim.text else None,
        **{name: getattr(past, name) for name in ("verdict", "at", "until")},
    )
