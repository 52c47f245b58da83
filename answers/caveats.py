"""What code adds to any answer, whoever wrote it: corrections, the other side of a dispute, and the evidence's age."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from answers.drafts import Draft, Piece
from answers.extractive import excerpts, quoted_answer
from answers.retrieve.search import Hit
from answers.wiki_view import WikiView
from compiler.link.relations import Relations
from compiler.render.llm_page_body import attribution
from compiler.verify.agreement.check import stated_dates
from schema.api.responses import Notice
from schema.derived import Claim, Evidence, Reference
from store.wiki.wiki_reader import StoredClaim
from text.words import terms, words

# Corrections, and other sides, that one answer gains. A sentence restates a claim if it has this share of its terms.
MAX_ADDED, RESTATING = 3, 0.5
_DISPUTED = Notice(kind="disputed", text="Sources disagree on this, and neither has been ruled out.")


def add(shelf: WikiView, draft: Draft, hits: Sequence[Hit]) -> None:
    if draft.mode == "model" and draft.lines and draft.lines[0][0].cited and not draft.lines[0][0].tally:
        _add_uncompared(shelf, draft, hits)
    resting, relations = shelf.relations(draft.citations)
    _unmark_reconciled(draft, resting)
    pieces = [piece for line in draft.lines for piece in line]
    restated = {id(piece): _restated(piece, resting, relations) for piece in pieces}
    told = [held for some in restated.values() for held in some]
    corrections = [each for held in told for each in _latest(relations, held)]
    rivals = [each for held in (*told, *corrections) for each in relations.rivals(held.at)]
    known = {_fact(relations, held) for held in told}

    def added(lead: str, claims: Sequence[StoredClaim]) -> list[tuple[Piece, ...]]:
        untold = {_fact(relations, each): each for each in claims if _fact(relations, each) not in known}
        return [(_stated(lead, relations, each),) for each in list(untold.values())[:MAX_ADDED]]

    marked = [tuple(_marked(piece, restated[id(piece)], relations) for piece in line) for line in draft.lines]
    # What holds now comes first.
    draft.lines = [*added("", corrections), *marked, *added(quoted_answer.DISAGREES, rivals)]
    # Two quotes that differ are no dispute once one is known to correct the other.
    if rivals or (any(piece.disputed for piece in pieces) and not corrections):
        draft.notices.append(_DISPUTED)
    draft.notices += _age(shelf, draft)


def _add_uncompared(shelf: WikiView, draft: Draft, hits: Sequence[Hit]) -> None:
    """Links join only what a model has read within one team. For the first sentence, code compares the rest."""
    (lead,) = draft.lines[0]
    units = shelf.units(piece.parsed_text for piece in (*lead.cited, *(hit.passage.pieces[0] for hit in hits)))
    read = {each.at[0] for each in shelf.view.entities(units=[unit for unit, _ in units.values()])}
    for quote in lead.cited:
        unit, team = units[quote.parsed_text]
        current = (hit for hit in hits if hit.passage.pieces[0].parsed_text in units)
        uncompared = [hit for hit in current if hit.team != team or not {unit, hit.unit} <= read]
        if other := next(excerpts.disagreeing(quote, uncompared), None):
            rest = [line for line in draft.lines[1:] if len(line) > 1 or list(line[0].cited) != [other.evidence]]
            draft.lines = [(replace(lead, cited=[quote, *lead.cited], disputed=True),), *rest]
            draft.lines.append((quoted_answer.worded(other, disputed=True),))
            return


def _unmark_reconciled(draft: Draft, resting: Sequence[tuple[Evidence, StoredClaim]]) -> None:
    """Two quotes that only look at odds, as a reviewer has found. Both stay."""
    sides = [line for line in draft.lines if line[0].disputed]
    claims = [[held.claim for quote, held in resting if quote == line[0].cited[0]] for line in sides]
    if len(sides) == 2 and any(one.is_reconciled(other) for one in claims[0] for other in claims[1]):
        draft.lines = [
            (replace(first, text=first.text.removeprefix(quoted_answer.DISAGREES), disputed=False), *rest)
            for first, *rest in draft.lines
        ]


def _restated(piece: Piece, resting: Sequence[tuple[Evidence, StoredClaim]], relations: Relations) -> list[StoredClaim]:
    """A quote may hold several claims, of which a sentence repeats only some."""
    said = set(terms(piece.text))
    cited = {held.at: held for quote, held in resting if quote in piece.cited and not piece.tally}
    shares = {at: len(said & (own := set(terms(held.claim.text)))) / max(len(own), 1) for at, held in cited.items()}

    def enough(held: StoredClaim) -> float:
        beside = (
            at for at, each in cited.items() if each.claim.evidence.parsed_text == held.claim.evidence.parsed_text
        )
        return min(RESTATING, max(shares[at] for at in beside))

    # Citing both sides is not telling both, so it counts for the one that it is most like.
    kept: list[StoredClaim] = []
    likely = (held for held in cited.values() if shares[held.at] >= enough(held))
    for held in sorted(likely, key=lambda each: _likeness(piece, each.claim), reverse=True):
        if not any(_opposes(relations, held, each) or _opposes(relations, each, held) for each in kept):
            kept.append(held)
    return kept


def _likeness(piece: Piece, claim: Claim) -> tuple[int, int]:
    own = set(words(claim.text))
    return len(own.intersection(words(piece.text))), -len(own)


def _opposes(relations: Relations, one: StoredClaim, other: StoredClaim) -> bool:
    against = (*relations.rivals(one.at), *relations.corrections(one.at))
    return _fact(relations, other) in {_fact(relations, each) for each in against}


def _fact(relations: Relations, held: StoredClaim) -> Reference:
    return relations.fact(held.at)[0].at


def _latest(relations: Relations, held: StoredClaim) -> list[StoredClaim]:
    return [*relations.corrections(held.at)][-1:]


def _marked(piece: Piece, restated: Sequence[StoredClaim], relations: Relations) -> Piece:
    """With whose word it is, and of when, if that is contested."""
    corrected = [each for each in restated if relations.successor(each.at)]
    contested = corrected or [each for each in restated if relations.rivals(each.at)]
    if not contested and not piece.disputed:
        return piece
    claim = contested[0].claim if contested else Claim(evidence=piece.cited[0], kind="statement")
    remarks = [] if piece.attributed or claim.said in stated_dates(piece.text, None) else [attribution(claim)]
    remarks += ["since corrected"] if corrected else _rank(relations, contested[0]) if contested else []
    return replace(piece, text=f"{piece.text} ({'; '.join(remarks)})") if remarks else piece


def _stated(lead: str, relations: Relations, held: StoredClaim) -> Piece:
    remarks = "; ".join([attribution(held.claim), *_rank(relations, held)])
    return Piece(text=f"{lead}{' '.join(held.claim.text.split())} ({remarks})", cited=held.claim.quotes)


def _rank(relations: Relations, held: StoredClaim) -> list[str]:
    others = [relations.rank(each) for each in relations.rivals(held.at)]
    return ["ranks higher"] if others and relations.rank(held) < min(others) else []


def _age(shelf: WikiView, draft: Draft) -> Iterator[Notice]:
    days = [each.source.dated for each in draft.citations]
    today = shelf.reader.as_of or datetime.now(UTC).date()
    if days and all(days) and (today - (newest := max(filter(None, days)))).days > shelf.conventions.old_after_days:
        yield Notice(
            kind="old_evidence", text=f"The newest evidence for this is from {newest}, and may be out of date."
        )
