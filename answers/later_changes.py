"""Finds what has replaced, limited or is to change the text of search results, and the changes that are disputed."""

from collections.abc import Sequence

from answers.retrieve.search import Hit
from answers.wiki_view import WikiView
from compiler.link.relations import Change

MAX_PER_HIT = 5


def of_hits(wiki: WikiView, hits: Sequence[Hit]) -> list[list[Change]]:
    """For each hit, the changes that it does not hold itself. No query may have found them."""
    if not hits or not wiki.view.any_entities():
        return [[] for _ in hits]
    quoted_claims, relations = wiki.relations([piece for hit in hits for piece in hit.passage.pieces])
    found = []
    for pieces in (hit.passage.pieces for hit in hits):
        changes = (
            change
            for quote, stored in quoted_claims
            if quote in pieces
            for change in (*relations.changes(stored.at), *relations.disputed_by_owner(stored.at))
        )
        elsewhere = {change.at: change for change in changes if not any(map(change.by.claim.evidence.overlaps, pieces))}
        found.append(list(elsewhere.values())[:MAX_PER_HIT])
    return found
