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
from store.wiki import conventions

# The schema of a team, by its id, or of the company.
SchemaOf = Callable[[int | None], Conventions]


@dataclass(frozen=True, kw_only=True)
class _Rates:
    """What follows from each token of a reading prompt, in the runs of docs/measurements.md."""

    reply: float
    judged: float
    linked: float  # tokens of pairs
    briefed: float  # tokens of claims on new pages


_RATES = {
    False: _Rates(reply=0.45, judged=0.35, linked=0.5, briefed=0.5),
    True: _Rates(reply=2.2, judged=3.0, linked=3.0, briefed=2.5),
}  # by whether it is chat
# For each token of a page's claims: the reply, and what the judge gets.
_WRITTEN, _JUDGED = 0.7, 2.5
_TOKENS_PER_PAGE, _TOKENS_PER_LINK_CALL = 600, 2000
_REPAIRED = 0.4  # the share of checks that lead to a repair
_VERDICT = 0.12  # tokens of a reply with verdicts, for each token of its entries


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
    gateway, asked, writing, judging = (
        Gateway(store, compiling=True),
        instructions.under(schema_of(None)),
        _Use(),
        _Use(),
    )

    def check(calls: float, tokens: float) -> None:
        judging.add(calls * (1 + _REPAIRED), judge.instructions().system, tokens, _VERDICT * tokens)
        writing.add(calls * _REPAIRED, rewrite.instructions().system, 0.03 * tokens, 0.01 * tokens)

    reading = asked.fingerprint(gateway)
    is_other_schema = reading != llm_pipeline.fingerprint(gateway, conventions.current(db))
    unread = readings.unread(db, access.outbound(db, store.settings), reading, again=is_other_schema)
    linked = briefed = 0.0
    for batch in llm_pipeline.loaded(db, store.settings, gateway, unread, progress):
        every = (read_units.worth_reading(pending.source.unit) for pending in batch)
        uncached = [[part for part in parts if not read_units.is_cached(gateway, asked, part)] for parts in every]
        if not (parts := [part for own in uncached for part in own]):
            continue
        size, is_chat = sum(estimate_tokens(part.prompt) for part in parts), parts[0].unit.is_chat
        total.units += sum(map(bool, uncached))
        total.source_tokens += size
        rates, calls = _RATES[is_chat], math.ceil(size / read_units.MAX_CHAT_TOKENS) if is_chat else len(parts)
        writing.add(calls, (asked.chat if is_chat else asked.document).system, size, rates.reply * size)
        check(math.ceil(rates.judged * size / judge.MAX_BATCH_TOKENS), rates.judged * size)
        linked, briefed = linked + rates.linked * size, briefed + rates.briefed * size
    writing.add(math.ceil(linked / _TOKENS_PER_LINK_CALL), link_pairs.instructions().system, linked, 0.04 * linked)

    again = [
        llm_progress.pages_to_write(
            db, team.id, writer.style(gateway, schema_of(team.id)), in_force.today(), touched=bool(total.units)
        )
        for team in sources.teams(db).values()
    ]
    total.pages = sum(team.pages for team in again)
    # New claims go partly to the pages that exist, so the two must not simply be added.
    pages, claims = max(total.pages, briefed / _TOKENS_PER_PAGE), briefed + sum(team.size for team in again)
    writing.add(pages, writer.instructions(schema_of(None)).system, claims, _WRITTEN * claims)
    check(math.ceil(pages / llm_pages.CHECKED_TOGETHER), _JUDGED * claims)
    pictures = describe.pending(db, store.settings, gateway, progress)
    total.pictures = pictures.pictures
    writing.add(pictures.pictures, "", pictures.sent, pictures.received)
    return writing, judging
