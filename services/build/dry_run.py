"""Estimates what the next build would send to models, and what that would cost. It sends nothing."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

from pydantic import BaseModel

from compiler import llm_pipeline
from compiler.index import embed_passages
from compiler.llm import extract_claims, write_prose
from compiler.verify import judge
from inference.llm.gateway import Gateway
from inference.llm.tokens import estimate as estimate_tokens
from schema.conventions import Conventions
from schema.progress import Progress
from store.db import Connection
from store.db.database import Store
from store.monitoring import llm_progress
from store.search.embeddings import texts, waiting
from store.sources import sources
from store.wiki import conventions

# Only the extract prompts are known beforehand. The rest is estimated from the runs in docs/measurements.md:
# tokens of claims and of the reply for each token read, and calls that write or judge for each part.
_PER_TOKEN = {"file": {"claims": 0.7, "reply": 2.0}, "chat": {"claims": 0.2, "reply": 1.0}}
_PER_PART = {"file": {"writes": 1.5, "judgements": 4.0}, "chat": {"writes": 0.2, "judgements": 1.5}}
# The schema of a team, by its id, or of the company.
SchemaOf = Callable[[int | None], Conventions]


class Estimate(BaseModel):
    units: int = 0  # documents and threads to read
    source_tokens: int = 0
    pages: int = 0  # whose prose waits, beyond those that these will change
    calls: int = 0
    sent: int = 0
    received: int = 0
    embedded: int = 0  # tokens for the endpoint's embedder
    cost: float | None = None  # None without a price for every model


def estimate(store: Store, db: Connection, progress: Progress, schema_of: SchemaOf | None = None) -> Estimate:
    """Pass `schema_of` to price a schema other than the stored one."""
    settings, total = store.settings, Estimate()
    costs = []
    if settings.writer and settings.judge:
        writing, judging = _chat_usage(store, db, total, progress, schema_of or partial(conventions.current, db))
        for endpoint, use in ((settings.writer, writing), (settings.judge, judging)):
            total.calls += round(use["calls"])
            total.sent += round(use["sent"])
            total.received += round(use["received"])
            costs.append(endpoint.cost(use["sent"], use["received"]))
    if settings.embedder:
        digests = waiting(db, embed_passages.scope(db, settings), embed_passages.name(settings.embedder))
        total.embedded = sum(map(estimate_tokens, texts(db, digests).values()))
        costs.append(settings.embedder.cost(total.embedded, 0))
    total.cost = None if None in costs else sum(filter(None, costs))
    return total


def _chat_usage(
    store: Store, db: Connection, total: Estimate, progress: Progress, schema_of: SchemaOf
) -> tuple[dict[str, float], dict[str, float]]:
    gateway, schema = Gateway(store, compiling=True), schema_of(None)
    reading, expected = extract_claims.instructions(schema), defaultdict[str, float](float)
    for unread in llm_pipeline.unread(db, store.settings, gateway, schema, progress):
        parts = extract_claims.worth_reading(unread.unit)
        uncached = [part for part in parts if not extract_claims.is_cached(gateway, reading, part)]
        size, kind = sum(estimate_tokens(part.prompt) for part in uncached), "chat" if unread.unit.is_chat else "file"
        total.units += bool(uncached)
        total.source_tokens += size
        for amount, rates in ((size, _PER_TOKEN[kind]), (len(uncached), {"parts": 1, **_PER_PART[kind]})):
            for name, rate in rates.items():
                expected[name] += amount * rate
    prose = [
        llm_progress.unwritten_prose(db, team.id, write_prose.style(gateway, schema_of(team.id)))
        for team in sources.teams(db).values()
    ]
    total.pages, prose_size = sum(team.pages for team in prose), sum(team.size for team in prose)
    # A document that is read again has its pages written again, so the two must not be added.
    claims, writes = max(expected["claims"], prose_size), max(expected["writes"], 2 * total.pages)
    judgements = max(expected["judgements"], writes)
    prefixes = expected["parts"] * estimate_tokens(extract_claims.with_questions(reading).system)
    prefixes += writes * estimate_tokens(write_prose.instructions(schema).system)
    writing = {
        "calls": expected["parts"] + writes,
        "sent": prefixes + total.source_tokens + claims,
        "received": expected["reply"] + claims,
    }
    judging = {
        "calls": judgements,
        "sent": judgements * estimate_tokens(judge.instructions().system) + total.source_tokens + 2.5 * claims,
        "received": claims,
    }
    return writing, judging
