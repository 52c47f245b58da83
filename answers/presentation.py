"""Turns evidence, search hits and pages into the models of the public API."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Literal

from answers.retrieve.search import RESULT_LENGTH, Hit
from compiler.link.relations import Change
from compiler.pages.catalog import Catalog
from compiler.pages.page_structure import AssembledPage, PageMeta
from compiler.pages.review_status import ReviewStatus
from compiler.render.page_markdown import render
from schema.api import responses
from schema.derived import Claim, Evidence
from schema.documents import as_described
from schema.settings import Settings


def citations(
    settings: Settings, quotes: Iterable[Evidence], review: ReviewStatus | None = None
) -> list[responses.Citation]:
    """Numbers the quotes from 1."""
    review = review or ReviewStatus()
    return [
        responses.Citation(
            n=n,
            quote=evidence.quote,
            source=_source(settings, evidence),
            start=evidence.start,
            approval=review.approvals.get(evidence),
            unconfirmed=evidence in review.unconfirmed,
        )
        for n, evidence in enumerate(quotes, 1)
    ]


def search_result(settings: Settings, hit: Hit, changes: Sequence[Change] = ()) -> responses.Result:
    """A passage of chat has several sources. `start` and `end` give its place in the first."""
    pieces: list[Evidence] = []
    lines: list[str] = []
    for earlier, passage in pairwise([None, *hit.before, hit.passage, *hit.after]):
        assert passage
        new = replace(passage, pieces=tuple(piece for piece in passage.pieces if piece not in pieces))
        context, _, body = new.text.partition("\n")
        heading = context if not earlier else context.rpartition(" › ")[2] if context != earlier.context else ""
        pieces, lines = [*pieces, *new.pieces], [*lines, *filter(None, (heading, body))]
    in_first = [piece for piece in pieces if piece.parsed_text == pieces[0].parsed_text]
    return responses.Result(
        text="\n".join(lines)[:RESULT_LENGTH],
        sources=[_source(settings, piece) for piece in {piece.source.item: piece for piece in pieces}.values()],
        start=in_first[0].start,
        end=in_first[-1].start + len(in_first[-1].quote),
        version=hit.version.status,
        changes=[_later_change(settings, change) for change in changes],
    )


def _later_change(settings: Settings, change: Change) -> responses.LaterChange:
    claim = change.by.claim
    cited = citations(settings, claim.quotes)
    return responses.LaterChange(
        kind=change.kind, text=claim.text, starts=claim.starts, ends=claim.ends, citations=cited
    )


def page_entry(meta: PageMeta) -> responses.PageEntry:
    return responses.PageEntry(slug=meta.slug, title=meta.title, type=meta.type)


def rendered_page(settings: Settings, catalog: Catalog, page: AssembledPage) -> tuple[responses.Page, list[Evidence]]:
    """Renders a page as Markdown. Also returns the evidence that it cites, for the audit log."""
    rendered = render(catalog, page, partial(source_url, settings))
    shown = responses.Page(
        **dict(page_entry(page.meta)),
        markdown=rendered.markdown,
        citations=citations(settings, rendered.citations, rendered.review_status),
        related=[*map(page_entry, page.related)],
        backlinks=[*map(page_entry, page.backlinks)],
    )
    return shown, rendered.citations


def page_change(settings: Settings, change: Literal["added", "removed"], claim: Claim) -> responses.Change:
    day = claim.said.isoformat() if claim.said else None
    return responses.Change(change=change, text=claim.text, date=day, citations=citations(settings, claim.quotes))


def _source(settings: Settings, evidence: Evidence) -> responses.Source:
    source = evidence.source
    return responses.Source(
        id=source.item,
        kind=source.kind,
        title=as_described(source.title) if evidence.picture else source.title,
        path=source.path,
        url=source_url(settings, evidence),
        revision=source.revision,
        page=evidence.page,
        ts=source.ts,
        author=source.author,
        quoted_mail=evidence.is_quoted_mail,
        picture=bool(evidence.picture),
        date=source.dated.isoformat() if source.dated else None,
    )


def source_url(settings: Settings, evidence: Evidence) -> str:
    """A local file or an upload has no address of its own, so it links to the API's download route.

    A description links to its picture in the web app.
    """
    base, source = (settings.public_url or "").rstrip("/"), evidence.source
    if evidence.picture:
        end = evidence.start + len(evidence.quote)
        return f"{base}/source/{source.item}?revision={source.revision}&start={evidence.start}&end={end}#quote"
    if not source.url.startswith(("file:", "/")):
        return source.url
    return f"{base}/v1/items/{source.item}/original{evidence.fragment}"
