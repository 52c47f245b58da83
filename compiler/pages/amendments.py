"""What people add to a compiled page: accepted corrections, and the links that lint found missing."""

import re
from dataclasses import replace

from compiler.link import compare_claims
from compiler.pages import extractive_page
from compiler.pages.catalog import Catalog
from compiler.pages.page_model import Page, PageMeta, Statement
from text.words import URL


def with_corrections(catalog: Catalog, page: Page) -> Page:
    current_claims = [statement.claim for statement in page.statements()]
    found = sorted(
        catalog.view.corrections(page.head.scope),
        key=lambda correction: (correction.claim.said, correction.claim.order),
    )
    corrections: list[tuple[Statement, bool]] = []
    for correction in found:
        others = [*current_claims, *(earlier.claim for earlier, _ in corrections)]
        disputes = [other for other in others if compare_claims.disagree(correction.claim, other)]
        corrections.append((Statement(claim=correction.claim, disputes=disputes), not correction.shared))
    return replace(page, corrections=corrections, units=page.units | {correction.at[0] for correction in found})


def with_added_links(catalog: Catalog, page: Page) -> Page:
    targets, text = catalog.resolve(catalog.view.added_links(page.head.key)), text_of(page)
    named = [head for heads in targets.values() for head in heads if names(text, head)]
    return replace(
        page, related=extractive_page.other_pages(page.head, [*page.related, *named]), targets=page.targets | targets
    )


def text_of(page: Page) -> str:
    return URL.sub(
        "", "\n".join(statement.claim.text for statement in page.statements() if statement.claim.kind != "code")
    )


def names(text: str, head: PageMeta) -> bool:
    """Whether the text contains the page's title."""
    return bool(re.search(rf"(?<![\w@./-]){re.escape(head.title)}(?![\w@/-])", text))
