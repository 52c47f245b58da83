"""Adds caveats to any answer: later changes, the other side of a dispute, and a warning about old evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from answers.drafts import Draft
from answers.extractive import quoted_answer
from answers.wiki_view import WikiView
from compiler.link.relations import Relations
from compiler.verify.checked_text import Piece
from compiler.verify.dates import stated_dates
from compiler.versions import in_force
from schema.api.responses import Notice
from schema.derived import CHANGE_LABELS, Claim, Evidence, Reference
from schema.documents import DESCRIPTION_LABEL
from store.wiki.wiki_reader import StoredClaim
from text.attribution import attribution
from text.words import terms, words

MAX_ADDED = 3  # corrections added to one answer, and likewise conflicting claims
RESTATING_SHARE = 0.5  # a sentence restates a claim if it has this share of the claim's terms
DISPUTED = Notice(kind="disputed", text="Sources disagree on this, and neither has been ruled out.")


def add(wiki: WikiView, draft: Draft) -> None:
    quoted_claims, relations = wiki.relations(draft.citations)
    _unmark_reconciled(draft, quoted_claims)
    pieces = [piece for line in draft.lines for piece in line]
    restated = {id(piece): _restated(piece, quoted_claims, relations) for piece in pieces}
    stated = [stored for claims in restated.values() for stored in claims]
    if draft.mode == "model":  # beside what holds now, an old value is history
        cited = {stored.at for stored in stated}
        restated = {
            piece: [stored for stored in claims if not cited & {new.at for new in _latest(relations, stored)}]
            for piece, claims in restated.items()
        }
    corrections = [new for claims in restated.values() for stored in claims for new in _latest(relations, stored)]
    limits = [change for stored in stated for change in relations.changes(stored.at) if change.kind != "replaced"]
    limits = [change for change in limits if not any(map(change.by.claim.evidence.overlaps, draft.citations))]
    conflicting = [other for stored in (*stated, *corrections) for other in relations.conflicting(stored.at)]
    known = {_fact(relations, stored) for stored in stated}

    def added(lead: str, claims: Sequence[StoredClaim]) -> list[tuple[Piece, ...]]:
        unstated = {_fact(relations, claim): claim for claim in claims if _fact(relations, claim) not in known}
        return [(_stated(lead, relations, claim),) for claim in list(unstated.values())[:MAX_ADDED]]

    marked = [tuple(_marked(piece, restated[id(piece)], relations) for piece in line) for line in draft.lines]
    # Corrections come first, because they say what is true now.
    draft.lines = [*added("", corrections), *marked]
    for kind, label in CHANGE_LABELS.items():
        draft.lines += added(f"{label}: ", [change.by for change in limits if change.kind == kind])
    draft.lines += added(quoted_answer.DISAGREES, conflicting)
    # Two quotes that differ are no dispute once one is known to correct the other.
    is_disputed = conflicting or (any(piece.disputed for piece in pieces) and not corrections)
    if is_disputed and DISPUTED not in draft.notices:
        draft.notices.append(DISPUTED)
    draft.notices += _age(wiki, draft)
    draft.lines = [tuple(map(_marked_as_described, line)) for line in draft.lines]


def _marked_as_described(piece: Piece) -> Piece:
    """The mark is part of the text, so that it stays when an answer is saved, copied or followed up."""
    if not any(quote.picture for quote in piece.cited):
        return piece
    return replace(piece, text=f"{piece.text} (from {DESCRIPTION_LABEL.lower()})", quoted=False)


def _unmark_reconciled(draft: Draft, quoted_claims: Sequence[tuple[Evidence, StoredClaim]]) -> None:
    """Removes the dispute mark from two quotes that a reviewer found to agree. Both quotes stay in the answer."""
    sides = [line for line in draft.lines if line[0].disputed]
    claims = [[stored.claim for quote, stored in quoted_claims if quote == line[0].cited[0]] for line in sides]
    if len(sides) == 2 and any(left.is_reconciled(right) for left in claims[0] for right in claims[1]):
        draft.lines = [
            (replace(first, text=first.text.removeprefix(quoted_answer.DISAGREES), disputed=False), *rest)
            for first, *rest in draft.lines
        ]


def _restated(
    piece: Piece, quoted_claims: Sequence[tuple[Evidence, StoredClaim]], relations: Relations
) -> list[StoredClaim]:
    """The claims that a sentence of the answer repeats. Its quote may hold other claims too."""
    said = set(terms(piece.text))
    cited = {stored.at: stored for quote, stored in quoted_claims if quote in piece.cited}
    shares = {at: len(said & (own := set(terms(stored.claim.text)))) / max(len(own), 1) for at, stored in cited.items()}

    def enough(stored: StoredClaim) -> float:
        beside = (
            at for at, other in cited.items() if other.claim.evidence.parsed_text == stored.claim.evidence.parsed_text
        )
        return min(RESTATING_SHARE, max(shares[at] for at in beside))

    # A sentence that cites both sides of a dispute states only one. Count it for the side that it is most like.
    kept: list[StoredClaim] = []
    likely = (stored for stored in cited.values() if shares[stored.at] >= enough(stored))
    for stored in sorted(likely, key=lambda candidate: _likeness(piece, candidate.claim), reverse=True):
        if not any(_opposes(relations, stored, other) or _opposes(relations, other, stored) for other in kept):
            kept.append(stored)
    return kept


def _likeness(piece: Piece, claim: Claim) -> tuple[int, int]:
    own = set(words(claim.text))
    return len(own.intersection(words(piece.text))), -len(own)


def _opposes(relations: Relations, first: StoredClaim, other: StoredClaim) -> bool:
    against = (*relations.conflicting(first.at), *relations.corrections(first.at))
    return _fact(relations, other) in {_fact(relations, opposing) for opposing in against}


def _fact(relations: Relations, stored: StoredClaim) -> Reference:
    return relations.fact(stored.at)[0].at


def _latest(relations: Relations, stored: StoredClaim) -> list[StoredClaim]:
    return [*relations.corrections(stored.at)][-1:]


def _marked(piece: Piece, restated: Sequence[StoredClaim], relations: Relations) -> Piece:
    """Adds the author and the date to a sentence that is disputed or has been corrected."""
    corrected = [stored for stored in restated if relations.successor(stored.at)]
    contested = corrected or [stored for stored in restated if relations.conflicting(stored.at)]
    if not contested and not piece.disputed:
        return piece
    claim = contested[0].claim if contested else Claim(evidence=piece.cited[0], kind="statement")
    notes = [] if piece.attributed or claim.said in stated_dates(piece.text) else [attribution(claim)]
    notes += ["since corrected"] if corrected else _rank(relations, contested[0]) if contested else []
    return replace(piece, text=f"{piece.text} ({'; '.join(notes)})") if notes else piece


def _stated(lead: str, relations: Relations, stored: StoredClaim) -> Piece:
    notes = "; ".join([attribution(stored.claim), *_rank(relations, stored)])
    return Piece(
        text=f"{lead}{' '.join(stored.claim.text.split())} ({notes})", cited=stored.claim.quotes, opens="paragraph"
    )


def _rank(relations: Relations, stored: StoredClaim) -> list[str]:
    others = [relations.rank(other) for other in relations.conflicting(stored.at)]
    return ["ranks higher"] if others and relations.rank(stored) < min(others) else []


def _age(wiki: WikiView, draft: Draft) -> Iterator[Notice]:
    days = [quote.source.dated for quote in draft.citations]
    today = wiki.reader.as_of or in_force.today()
    if days and all(days) and (today - (newest := max(filter(None, days)))).days > wiki.conventions.old_after_days:
        yield Notice(
            kind="old_evidence", text=f"The newest evidence for this is from {newest}, and may be out of date."
        )
