"""What a page says now that it did not on an earlier day, and the reverse."""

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
    """The same page on an earlier day, perhaps under another name."""
    past = Catalog(replace(catalog.view, reader=replace(catalog.view.reader, as_of=day)))
    former = past.by_slug(head.slug) or next(filter(head.continues, past.reached(head.keys)), None)
    return llm_page.page(past, former) if former else None


def between(then: Page | None, now: Page) -> Iterator[tuple[Literal["added", "removed"], Claim]]:
    before, after = then.statements() if then else [], now.statements()
    yield from (("removed", claim) for claim in _missing(before, after))
    yield from (("added", claim) for claim in sorted(_missing(after, before), key=lambda each: str(each.said or "")))


def _missing(statements: list[Statement], others: list[Statement]) -> Iterator[Claim]:
    """A model may word the same quote differently in two revisions, so either likeness will do."""
    known = {likeness for each in others for likeness in _likenesses(each)}
    return (each.claim for each in statements if known.isdisjoint(_likenesses(each)))


def _likenesses(statement: Statement) -> list[tuple[str, ...]]:
    claim = statement.claim
    return [
        compare_claims.wording(text)
        for text in (claim.text, claim.evidence.quote, *(r.quote for r in statement.repeats))
    ]
