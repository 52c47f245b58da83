"""Compares a page with what it said on an earlier day."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from typing import Literal

from compiler.link import conflicts_and_duplicates
from compiler.pages import assemble_page
from compiler.pages.catalog import Catalog
from compiler.pages.page_structure import AssembledPage, PageMeta, Statement
from schema.derived import Claim


def as_of(catalog: Catalog, meta: PageMeta, day: date) -> AssembledPage | None:
    """The same page on an earlier day, when it may have had another name."""
    past = Catalog(replace(catalog.view, reader=replace(catalog.view.reader, as_of=day)))
    former = past.by_slug(meta.slug) or next(filter(meta.continues, past.reached(meta.keys)), None)
    return assemble_page.page(past, former) if former else None


def between(then: AssembledPage | None, now: AssembledPage) -> Iterator[tuple[Literal["added", "removed"], Claim]]:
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
        conflicts_and_duplicates.wording(text)
        for text in (claim.text, claim.evidence.quote, *(repeat.quote for repeat in statement.repeats))
    ]
