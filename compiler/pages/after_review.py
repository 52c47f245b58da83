"""What a decision leaves on a model's page: the other side of a conflict, and the rest of a withheld claim."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from compiler.link import relations
from compiler.link.relations import Relations
from compiler.pages.catalog import Catalog
from compiler.pages.page_model import PageMeta
from compiler.pages.sections import Placed


def additions(
    catalog: Catalog, head: PageMeta, standing: Sequence[Placed], withdrawn: Sequence[Placed]
) -> Iterator[Placed]:
    """A model may have filed the other side elsewhere, so that only the dispute brought it to this page."""
    for placed in withdrawn:
        if rest := catalog.view.remaining(placed.held.claim):
            # At a position of its own, since the links of the whole claim may be about the sentence that went.
            unit, position = placed.held.at
            yield replace(placed, held=replace(placed.held, at=(unit, -1 - position), claim=rest))
    decided = [*withdrawn, *(placed for placed in standing if placed.held.claim.compatible)]
    if not decided:
        return
    held, links = relations.gather(catalog.view, (placed.held for placed in decided), head.foreign)
    linked = Relations(held, links, catalog.conventions)
    lost, taken = {placed.held.at for placed in withdrawn}, {placed.held.at for placed in standing}
    for placed in decided:
        at = placed.held.at
        sides = linked.reconciled(at)
        if at in lost:
            sides += [*linked.rivals(at), *filter(None, [linked.successor(at)])]
        for side in sides:
            other = next((same for same in linked.fact(side.at) if same.at not in lost), None)
            if other and other.at not in taken:
                taken.add(other.at)
                claim = replace(other.claim, headings=placed.held.claim.headings)
                # What only a restricted claim leads to is no part of the whole team's page.
                moved = replace(other, claim=claim, shared=other.shared and placed.held.shared)
                yield replace(placed, held=moved, main=placed.main and at in lost)
