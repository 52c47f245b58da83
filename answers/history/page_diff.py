"""Compares a page with what it said on an earlier day."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from typing import Literal

from compiler.link import compare_claims
from compiler.pages import llm_page
from compiler.pages.catalog import Catalog
from compiler.pages.page_model import Page, PageMeta, Statement
from schema.derived import Claim


def as_of(catalog: Catalog, head: PageMeta, day: date) -> Page | None:
    """The same page on an earlier day, when it may have had another name."""
    past = Catalog(replace(catalog.view, reader=replace(catalog.view.reader, as_of=day)))
    former = past.by_slug(head.slug) or next(filter(head.continues, past.reached(head.keys)), None)
    return llm_page.page(past, former) if former else None


def between(then: Page | None, now: Page) -> Iterator[tuple[Literal["added", "removed"], Claim]]:
    """The claims that were removed, and then those that were added, oldest first."""
    before, after = then.statements() if then else [], now.statements()
    yield from (("removed", claim) for claim in _missing(before, after))
    yield from (("added", claim) for claim in sorted(_missing(after, before), key=lambda added: str(added.said or "")))


def _missing(statements: list[Statement], others: list[Statement]) -> Iterator[Claim]:
    """The claims that `others` lacks. A model may reword a claim, so an equal text or an equal quote is a match."""
    known = {wording for other in others for wording in _wordings(other)}
    return (statement.claim for statement in statements if known.isdisjoint(_wordings(statement)))


def _wordings(statement: Statement) -> list[tuple[str, ...]]:
    claim = statement.claim
    return [
        compare_claims.wording(text)
        for text in (claim.text, claim.evidence.quote, *(repeat.quote for repeat in statement.repeats))
    ]
