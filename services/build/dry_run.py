"""Estimates what the next build would send to models, and what that would cost. It sends nothing."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from pydantic import BaseModel

from compiler import llm_pages, llm_pipeline
from compiler.articles import writer
from compiler.index import embed_passages
from compiler.llm import instructions, link_pairs, read_units
from compiler.pictures import describe
from compiler.verify import judge, rewrite
from compiler.versions import in_force
from inference.llm.gateway import Gateway
from inference.llm.tokens import estimate as estimate_tokens
from schema.conventions import Conventions
from schema.progress import Progress
from store.acl import access
from store.db import Connection
from store.db.database import Store
from store.llm import readings
from store.monitoring import llm_progress
from store.search.embeddings import texts, waiting
from store.sources import sources
from store.wiki import articles, conventions

# The schema of a team, by its id, or of the company.
SchemaOf = Callable[[int | None], Conventions]


# What followed from the reading prompts in the runs of docs/measurements.md. Sizes are in tokens.
_DOCUMENT_REPLY, _MAX_DOCUMENT_REPLY, _CHAT_REPLY = 2.4, 750, 2.8  # for each token read
_DOCUMENT_JUDGED, _CHAT_JUDGED = 0.9, 1.8  # for each token of the reply
_DOCUMENT_LINKED, _CHAT_LINKED, _LINKED_PER_CALL = 0.1, 4.0, 1200
_NEW_PAGES_PER_DOCUMENT, _CHAT_PER_NEW_PAGE, _DOCUMENTS_PER_OVERVIEW = 0.15, 110, 8
# Of the pages that new sources name, the share that is written again. An edit changes little of its document.
_CHANGED_BY_DOCUMENTS, _CHANGED_BY_CHAT = 0.3, 0.75
_NEW_PAGE, _PAGE_HEADER, _OVERVIEW = 250, 300, 1200  # in a page's prompt
_WRITTEN, _JUDGED = 0.5, 1.9  # for each token of that prompt
_REPAIRED, _VERDICT = 0.07, 0.17  # the share of checks that lead to a repair, and a reply's size for each token judged


class Estimate(BaseModel):
    units: int = 0  # documents and threads to read
    source_tokens: int = 0
    pages: int = 0  # that exist, and are likely to be written again
    pictures: int = 0  # to describe
    calls: int = 0
    sent: int = 0
    received: int = 0
    embedded: int = 0  # tokens for the endpoint's embedder
    cost: float | None = None  # None without a price for every model


@dataclass
class _Use:
    calls: float = 0
    sent: float = 0
    received: float = 0

    def add(self, calls: float, system: str, sent: float, received: float) -> None:
        self.calls += calls
        self.sent += calls * estimate_tokens(system) + sent
        self.received += received


@dataclass
class _Unread:
    """The sources that the model has yet to read."""

    documents: int = 0  # a long one counts once for each part
    threads: int = 0
    document_tokens: int = 0
    chat_tokens: int = 0


def estimate(store: Store, db: Connection, progress: Progress, schema_of: SchemaOf | None = None) -> Estimate:
    """Pass `schema_of` to price a schema other than the stored one."""
    settings, total = store.settings, Estimate()
    costs = []
    if settings.writer and settings.judge:
        writing, judging = _chat_usage(store, db, total, progress, schema_of or partial(conventions.current, db))
        for endpoint, use in ((settings.writer, writing), (settings.judge, judging)):
            total.calls += round(use.calls)
            total.sent += round(use.sent)
            total.received += round(use.received)
            costs.append(endpoint.cost(use.sent, use.received))
    if settings.embedder:
        digests = waiting(db, embed_passages.scope(db, settings), embed_passages.name(settings.embedder))
        total.embedded = sum(map(estimate_tokens, texts(db, digests).values()))
        costs.append(settings.embedder.cost(total.embedded, 0))
    total.cost = None if None in costs else sum(filter(None, costs))
    return total


def _chat_usage(
    store: Store, db: Connection, total: Estimate, progress: Progress, schema_of: SchemaOf
) -> tuple[_Use, _Use]:
    """Only the reading prompts are known beforehand."""
    gateway, asked = Gateway(store, compiling=True), instructions.under(schema_of(None))
    writing, judging = _Use(), _Use()

    def check(calls: float, tokens: float) -> None:
        judging.add(calls * (1 + _REPAIRED), judge.instructions().system, tokens, _VERDICT * tokens)
        writing.add(calls * _REPAIRED, rewrite.instructions().system, 0.03 * tokens, 0.01 * tokens)

    reading = asked.fingerprint(gateway)
    is_other_schema = reading != llm_pipeline.fingerprint(gateway, conventions.current(db))
    unread = readings.unread(db, access.outbound(db, store.settings), reading, again=is_other_schema)
    new = _Unread()
    for batch in llm_pipeline.loaded(db, store.settings, gateway, unread, progress):
        every = (read_units.worth_reading(pending.source.unit) for pending in batch)
        uncached = [[part for part in parts if not read_units.is_cached(gateway, asked, part)] for parts in every]
        if not (parts := [part for own in uncached for part in own]):
            continue
        sizes = [estimate_tokens(part.prompt) for part in parts]
        size = sum(sizes)
        total.units += sum(map(bool, uncached))
        total.source_tokens += size
        if parts[0].unit.is_chat:
            new.threads, new.chat_tokens = new.threads + len(parts), new.chat_tokens + size
            writing.add(math.ceil(size / read_units.MAX_CHAT_TOKENS), asked.chat.system, size, _CHAT_REPLY * size)
            check(1, _CHAT_JUDGED * _CHAT_REPLY * size)
        else:
            new.documents, new.document_tokens = new.documents + len(parts), new.document_tokens + size
            replies = sum(min(_DOCUMENT_REPLY * own, _MAX_DOCUMENT_REPLY) for own in sizes)
            writing.add(len(parts), asked.document.system, size, replies)
            check(1, _DOCUMENT_JUDGED * replies)
    linked = _DOCUMENT_LINKED * new.document_tokens + _CHAT_LINKED * new.chat_tokens
    writing.add(math.ceil(linked / _LINKED_PER_CALL), link_pairs.instructions().system, linked, 0.05 * linked)

    pages, overviews, claims = _to_write(db, gateway, schema_of, new, total)
    writing.add(pages + overviews, writer.instructions(schema_of(None)).system, claims, _WRITTEN * claims)
    check(sum(math.ceil(count / llm_pages.CHECKED_TOGETHER) for count in (pages, overviews)), _JUDGED * claims)
    pictures = describe.pending(db, store.settings, gateway, progress)
    total.pictures = pictures.pictures
    writing.add(pictures.pictures, "", pictures.sent, pictures.received)
    return writing, judging


def _to_write(
    db: Connection, gateway: Gateway, schema_of: SchemaOf, new: _Unread, total: Estimate
) -> tuple[float, float, float]:
    """The pages and overviews that are likely to be written, and the tokens of their prompts."""
    units = new.documents + new.threads
    changed = (_CHANGED_BY_DOCUMENTS * new.documents + _CHANGED_BY_CHAT * new.threads) / (units or 1)
    pages, size, overviews = 0.0, 0.0, 0
    for team in sources.teams(db).values():
        style = writer.style(gateway, schema_of(team.id))
        to_write = partial(llm_progress.pages_to_write, db, team.id, style, in_force.today())
        due = to_write(touched=False)
        named = to_write(touched=True) if units else due
        pages += due.pages + changed * (named.pages - due.pages)
        size += due.size + changed * (named.size - due.size)
        overviews += len(articles.stored_overviews(db, team.id)) + 1
    total.pages = math.ceil(pages)
    added = _NEW_PAGES_PER_DOCUMENT * new.documents + new.chat_tokens / _CHAT_PER_NEW_PAGE
    # Chat seldom calls a page by its name, so a thread reaches some even where none is named.
    if not (pages := max(pages + added, 2 * min(new.threads, 1))):
        return 0, 0, 0
    touched_overviews = min(max(overviews, 1 + new.documents / _DOCUMENTS_PER_OVERVIEW), 1 + pages / 3)
    return pages, touched_overviews, size + _NEW_PAGE * added + _PAGE_HEADER * pages + _OVERVIEW * touched_overviews
