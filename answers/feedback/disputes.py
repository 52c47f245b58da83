"""Works out the two sides of each dispute that an answer announces, so that reviewers can settle it."""

from collections.abc import Sequence
from itertools import combinations

from answers.caveats import DISPUTED
from answers.drafts import Draft
from answers.wiki_view import WikiView
from compiler.link import conflicts_and_duplicates
from schema.derived import Evidence
from store.review.announced_disputes import Side
from store.wiki.wiki_reader import StoredClaim
from text.words import terms


def announced(wiki: WikiView, draft: Draft) -> list[tuple[Side, Side]]:
    if DISPUTED not in draft.notices or wiki.reader.as_of:
        return []
    quoted, relations = wiki.relations(draft.citations)
    cited = {stored.at: stored for _, stored in quoted}
    linked = [
        (_side(stored), _side(other))
        for stored in cited.values()
        for other in relations.conflicting(stored.at)
        if other.at in cited and stored.at < other.at
    ]
    marked = [quote for line in draft.lines for piece in line if piece.disputed for quote in piece.cited]
    if linked and not marked:
        return linked
    # A model says only that its sources conflict, so the two of its quotes that are most alike are taken.
    sides = _sides(wiki, marked or draft.citations, quoted)
    pairs = (pair for pair in combinations(sides, 2) if not pair[0].quote.overlaps(pair[1].quote))
    best = max(pairs, key=_likeness, default=None)
    claims = [cited[side.unit, side.position].claim for side in best or () if side.position is not None]
    is_settled = len(claims) == 2 and claims[0].is_reconciled(claims[1])
    return [*linked, best] if best and not is_settled else linked


def _side(stored: StoredClaim) -> Side:
    return Side(*stored.at, stored.claim.evidence)


def _sides(wiki: WikiView, quotes: Sequence[Evidence], quoted: Sequence[tuple[Evidence, StoredClaim]]) -> list[Side]:
    units, sides = wiki.units({quote.parsed_text for quote in quotes}), []
    for quote in (quote for quote in quotes if quote.parsed_text in units):
        claims = [_side(stored) for own, stored in quoted if own == quote]
        sides += claims or [Side(units[quote.parsed_text][0], None, quote)]
    return sides


def _likeness(sides: tuple[Side, Side]) -> tuple[bool, bool, bool, float]:
    one, other = (side.quote for side in sides)
    first, second = set(terms(one.quote)), set(terms(other.quote))
    return (
        conflicts_and_duplicates.wording(one.quote) != conflicts_and_duplicates.wording(other.quote),
        one.source.item != other.source.item,
        conflicts_and_duplicates.conflict(one.quote, other.quote),
        len(first & second) / max(len(first | second), 1),
    )
