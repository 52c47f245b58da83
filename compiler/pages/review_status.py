"""Finds which of a page's citations are approved, and which are old and unconfirmed."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import date

from compiler.pages.catalog import Catalog
from compiler.pages.page_structure import AssembledPage, Statement
from schema.api.responses import Approval
from schema.derived import Evidence


@dataclass(frozen=True, kw_only=True)
class ReviewStatus:
    approvals: Mapping[Evidence, Approval] = field(default_factory=dict)
    unconfirmed: Collection[Evidence] = ()


def of(catalog: Catalog, page: AssembledPage, cited: Collection[Evidence]) -> ReviewStatus:
    approvals = catalog.view.approvals(cited) if catalog.rules.approved else {}
    old = unconfirmed(page, approvals, catalog.rules.old_before) if catalog.rules.old_before else []
    quotes = {quote for statement in old for quote in statement.evidence}
    runs = (run for document in page.documents() for run in document.runs if any(map(run.overlaps, quotes)))
    return ReviewStatus(approvals=approvals, unconfirmed={quote for quote in (*quotes, *runs) if quote in cited})


def approved_in_text(catalog: Catalog, page: AssembledPage) -> Collection[Evidence]:
    """The approved quotes of the page's documents and article."""
    quotes = [claim.evidence for document in page.documents() for claim in document.claims]
    quotes += page.outline.article.citations if page.outline and page.outline.article else ()
    return catalog.view.approvals(quotes) if quotes and catalog.rules.approved else ()


def unconfirmed(page: AssembledPage, approved: Collection[Evidence], before: date) -> list[Statement]:
    """The statements whose sources are all old and unapproved. Undated sources and timeline events never count."""
    events = {event.statement for outline in page.outlines() for event in outline.timeline if not event.revised}
    return [
        statement
        for statement in page.statements()
        if statement not in events
        if all((quote.source.dated or before) < before and quote not in approved for quote in statement.evidence)
    ]
