"""What the next build would send to models, and cost. It sends nothing."""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial

from pydantic import BaseModel

from compiler import llm_pipeline
from compiler.index import embeddings
from compiler.llm import extract_claims, judge, write_prose
from inference.llm.gateway import Gateway
from inference.llm.tokens import estimate as tokens
from schema.conventions import Conventions
from schema.progress import Progress
from store.db import Connection
from store.db.database import Store
from store.db.queries import rows
from store.sources import sources
from store.wiki import conventions

# Only the extract prompts are known beforehand. The rest is reckoned from the runs in docs/measurements.md:
# tokens of claims and of the reply for each token read, and calls that write or judge for each part.
_PER_TOKEN = {"file": {"claims": 0.7, "reply": 2.0}, "chat": {"claims": 0.2, "reply": 1.0}}
_PER_PART = {"file": {"writes": 1.5, "judgements": 4.0}, "chat": {"writes": 0.2, "judgements": 1.5}}
# The schema of a team, by its id, or of the company.
SchemaOf = Callable[[int | None], Conventions]


class Estimate(BaseModel):
    units: int = 0  # files and conversations to read
    source_tokens: int = 0
    pages: int = 0  # whose prose waits, beyond those that the units will change
    calls: int = 0
    sent: int = 0
    received: int = 0
    embedded: int = 0  # tokens for the endpoint's embedder
    cost: float | None = None  # None without a price for every model


def estimate(store: Store, db: Connection, progress: Progress, schema_of: SchemaOf | None = None) -> Estimate:
    """`schema_of` stands in for the stored schema, to price another."""
    settings, found = store.settings, Estimate()
    costs = []
    if settings.writer and settings.judge:
        writing, judging = _chat(store, db, found, progress, schema_of or partial(conventions.current, db))
        for endpoint, use in ((settings.writer, writing), (settings.judge, judging)):
            found.calls += round(use["calls"])
            found.sent += round(use["sent"])
            found.received += round(use["received"])
            costs.append(endpoint.cost(use["sent"], use["received"]))
    if settings.embedder:
        waiting = rows(db, "embeddings.waiting", **embeddings.scope(db, settings).parameters)
        digests = [row["digest"] for row in waiting if row["model"] == embeddings.name(settings.embedder)]
        found.embedded = sum(tokens(row["text"]) for row in rows(db, "embeddings.texts", digests=digests))
        costs.append(settings.embedder.cost(found.embedded, 0))
    found.cost = None if None in costs else sum(filter(None, costs))
    return found


def _chat(
    store: Store, db: Connection, found: Estimate, progress: Progress, schema_of: SchemaOf
) -> tuple[dict[str, float], dict[str, float]]:
    gateway, schema = Gateway(store, compiling=True), schema_of(None)
    reading, expected = extract_claims.instructions(schema), defaultdict[str, float](float)
    for waiting in llm_pipeline.unread(db, store.settings, gateway, schema, progress):
        unknown = [
            part for part in extract_claims.worth_reading(waiting.unit) if not gateway.knows(reading, part.prompt)
        ]
        size, kind = sum(tokens(part.prompt) for part in unknown), "chat" if waiting.unit.is_chat else "file"
        found.units += bool(unknown)
        found.source_tokens += size
        for amount, rates in ((size, _PER_TOKEN[kind]), (len(unknown), {"parts": 1, **_PER_PART[kind]})):
            for name, rate in rates.items():
                expected[name] += amount * rate
    prose: Counter[str] = Counter()
    for team in sources.teams(db).values():
        style = write_prose.style(gateway, schema_of(team.id))
        prose.update(rows(db, "readings.prose_waiting", team=team.id, style=style)[0])
    found.pages = prose["pages"]
    # A unit that is read again has its pages written again, so the two must not be added.
    claims, writes = max(expected["claims"], prose["size"]), max(expected["writes"], 2 * found.pages)
    judgements = max(expected["judgements"], writes)
    prefixes = expected["parts"] * tokens(reading.system) + writes * tokens(write_prose.instructions(schema).system)
    writing = {
        "calls": expected["parts"] + writes,
        "sent": prefixes + found.source_tokens + claims,
        "received": expected["reply"] + claims,
    }
    judging = {
        "calls": judgements,
        "sent": judgements * tokens(judge.instructions().system) + found.source_tokens + 2.5 * claims,
        "received": claims,
    }
    return writing, judging
