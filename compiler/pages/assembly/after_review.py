"""Adds what a review leaves on a model's page: the other side of a conflict, or the rest of a withheld claim."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from compiler.link import relations
from compiler.link.relations import Relations
from compiler.pages.assembly.outliner import PlacedClaim
from compiler.pages.catalog import Catalog
from compiler.pages.page_structure import PageMeta


def additions(
    catalog: Catalog, meta: PageMeta, current_claims: Sequence[PlacedClaim], withdrawn: Sequence[PlacedClaim]
) -> Iterator[PlacedClaim]:
    """Claims to add to the page. The winning side of a dispute may be filed under another subject."""
    for placed in withdrawn:
        if rest := catalog.view.remaining(placed.stored.claim):
            # At a position of its own, since the links of the whole claim may be about the sentence that went.
            unit, position = placed.stored.at
            yield replace(placed, stored=replace(placed.stored, at=(unit, -1 - position), claim=rest))
    decided = [*withdrawn, *(placed for placed in current_claims if placed.stored.claim.compatible)]
    if not decided:
        return
    claims, links = relations.gather(catalog.view, (placed.stored for placed in decided), meta.foreign)
    linked = Relations(claims, links, catalog.conventions, catalog.day)
    lost, taken = {placed.stored.at for placed in withdrawn}, {placed.stored.at for placed in current_claims}
    for placed in decided:
        at = placed.stored.at
        sides = linked.reconciled(at)
        if at in lost:
            sides += [*linked.conflicting(at), *filter(None, [linked.successor(at)])]
        for side in sides:
            other = next((same for same in linked.fact(side.at) if same.at not in lost), None)
            if other and other.at not in taken:
                taken.add(other.at)
                claim = replace(other.claim, headings=placed.stored.claim.headings)
                # What only a restricted claim leads to is no part of the whole team's page.
                moved = replace(other, claim=claim, shared=other.shared and placed.stored.shared)
                yield replace(placed, stored=moved, main=placed.main and at in lost)
