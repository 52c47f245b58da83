"""Adds accepted corrections to a compiled page."""

from dataclasses import replace

from compiler.link import conflicts_and_duplicates
from compiler.pages.catalog import Catalog
from compiler.pages.page_structure import AssembledPage, Statement


def with_corrections(catalog: Catalog, page: AssembledPage) -> AssembledPage:
    current_claims = [statement.claim for statement in page.statements()]
    found = sorted(
        catalog.view.corrections(page.meta.scope),
        key=lambda correction: (correction.claim.said, correction.claim.order),
    )
    corrections: list[tuple[Statement, bool]] = []
    for correction in found:
        others = [*current_claims, *(earlier.claim for earlier, _ in corrections)]
        disputes = [other for other in others if conflicts_and_duplicates.disagree(correction.claim, other)]
        corrections.append((Statement(claim=correction.claim, disputes=disputes), not correction.shared))
    return replace(page, corrections=corrections, units=page.units | {correction.at[0] for correction in found})
