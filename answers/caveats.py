"""What code adds to any answer, whoever wrote it: corrections, the other side of a dispute, and the evidence's age."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime

from answers.drafts import Draft, Piece
from answers.shelf import Shelf
from compiler.relations import Relations
from compiler.render_article import attribution
from compiler.words import terms
from schema.derived import Claim
from schema.replies import Notice
from store.wiki import Held

MOST_ADDED = 3


def add(shelf: Shelf, draft: Draft) -> None:
    cited = draft.citations
    resting, relations = shelf.relations(cited)
    corrections: dict[Claim, Piece] = {}
    others: dict[Claim, Piece] = {}
    disputed = False
    for position, line in enumerate(draft.lines):
        pieces = list(line)
        for at, piece in enumerate(line):
            for held in _restated(piece, [each for quote, each in resting if quote in piece.cited]):
                latest, rivals = [*relations.corrections(held.at)][-1:], relations.rivals(held.at)
                disputed = disputed or bool(rivals)
                if (latest or rivals) and not pieces[at].attributed:
                    note = attribution(held.claim) + "; since corrected" * bool(latest) + _rank(relations, held)
                    pieces[at] = replace(piece, text=f"{piece.text} ({note})", attributed=True)
                for added, lead, some in ((corrections, "", latest), (others, "Another source disagrees: ", rivals)):
                    for each in some:
                        if not any(q.overlaps(twin.claim.evidence) for twin in relations.fact(each.at) for q in cited):
                            text = f"{lead}{each.claim.text} ({attribution(each.claim)}{_rank(relations, each)})"
                            added[each.claim] = Piece(text=text, cited=each.claim.quotes, attributed=True)
        draft.lines[position] = tuple(pieces)
    # What holds now comes first.
    draft.lines[:0] = [(each,) for each in corrections.values()][:MOST_ADDED]
    draft.lines += [(each,) for each in others.values()][:MOST_ADDED]
    if disputed:
        draft.notices.append(Notice(kind="disputed", text="Sources disagree on this, and neither has been ruled out."))
    draft.notices += _age(shelf, draft)


def _restated(piece: Piece, resting: list[Held]) -> list[Held]:
    """A quote may hold several claims, of which a sentence repeats only some."""
    said = set(terms(piece.text))
    shares = [len(said & set(terms(each.claim.text))) / max(len(set(terms(each.claim.text))), 1) for each in resting]
    best: dict[int, float] = {}
    for each, share in zip(resting, shares, strict=True):
        best[each.claim.evidence.rendition] = max(share, best.get(each.claim.evidence.rendition, 0))
    return [e for e, share in zip(resting, shares, strict=True) if share >= min(0.5, best[e.claim.evidence.rendition])]


def _rank(relations: Relations, held: Held) -> str:
    rivals = relations.rivals(held.at)
    return "; ranks higher" * (bool(rivals) and all(relations.rank(held) < relations.rank(each) for each in rivals))


def _age(shelf: Shelf, draft: Draft) -> Iterator[Notice]:
    days = [each.source.dated for each in draft.citations]
    today = shelf.reader.as_of or datetime.now(UTC).date()
    if days and all(days) and (today - (newest := max(filter(None, days)))).days > shelf.conventions.old_after_days:
        yield Notice(
            kind="old_evidence", text=f"The newest evidence for this is from {newest}, and may be out of date."
        )
