"""What people add to a compiled page: accepted corrections, and the links that lint found missing."""

import re
from dataclasses import replace

from compiler.link import conflicts_and_duplicates
from compiler.pages.assembly import neighbours
from compiler.pages.catalog import Catalog
from compiler.pages.page_structure import AssembledPage, PageMeta, Statement
from text.words import URL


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


def with_added_links(catalog: Catalog, page: AssembledPage) -> AssembledPage:
    targets, text = catalog.resolve(catalog.view.added_links(page.meta.key)), text_of(page)
    named = [meta for metas in targets.values() for meta in metas if contains_title(text, meta)]
    return replace(
        page, related=neighbours.other_pages(page.meta, [*page.related, *named]), targets=page.targets | targets
    )


def text_of(page: AssembledPage) -> str:
    return URL.sub(
        "", "\n".join(statement.claim.text for statement in page.statements() if statement.claim.kind != "code")
    )


def contains_title(text: str, meta: PageMeta) -> bool:
    """Whether the text contains the page's title."""
    return bool(re.search(rf"(?<![\w@./-]){re.escape(meta.title)}(?![\w@/-])", text))
