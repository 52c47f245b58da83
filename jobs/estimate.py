"""What the next build would send to models, and cost. It sends nothing."""

from collections import Counter

from pydantic import BaseModel

from compiler import embed
from compiler.model import extract, judge, steps, write
from models.gateway import Gateway
from models.tokens import estimate as tokens
from schema.progress import Progress
from store import conventions, sources
from store.database import Store
from store.queries import Connection, rows

# Only the extract prompts are known beforehand. The rest is reckoned as in docs/measurements.md:
# for each token of source, the tokens of the claims that it yields and of the model's reply to it.
CLAIMS, EXTRACTED = 0.8, 2.5
# For each part read, the calls that write and those that judge or compare.
WRITING_CALLS, JUDGING_CALLS = 1.5, 4


class Estimate(BaseModel):
    units: int = 0  # files and conversations to read
    source_tokens: int = 0
    pages: int = 0  # whose prose waits, beyond those that the units will change
    calls: int = 0
    sent: int = 0
    received: int = 0
    embedded: int = 0  # tokens for the endpoint's embedder
    cost: float | None = None  # None without a price for every model


def estimate(store: Store, db: Connection, progress: Progress) -> Estimate:
    settings, found = store.settings, Estimate()
    costs = []
    if settings.writer and settings.judge:
        writing, judging = _chat(store, db, found, progress)
        for endpoint, use in ((settings.writer, writing), (settings.judge, judging)):
            found.calls += round(use["calls"])
            found.sent += round(use["sent"])
            found.received += round(use["received"])
            costs.append(endpoint.cost(use["sent"], use["received"]))
    if settings.embedder:
        waiting = rows(db, "embeddings.waiting", **embed.scope(db, settings))
        digests = [row["digest"] for row in waiting if row["model"] == embed.name(settings.embedder)]
        found.embedded = sum(tokens(row["text"]) for row in rows(db, "embeddings.texts", digests=digests))
        costs.append(settings.embedder.cost(found.embedded, 0))
    found.cost = None if None in costs else sum(filter(None, costs))
    return found


def _chat(
    store: Store, db: Connection, found: Estimate, progress: Progress
) -> tuple[dict[str, float], dict[str, float]]:
    gateway, schema = Gateway(store, compiling=True), conventions.current(db)
    reading, parts = extract.instructions(schema), 0
    for waiting in steps.unread(db, store.settings, gateway, progress):
        unknown = [each for each in extract.worth_reading(waiting.unit) if not gateway.knows(reading, each.prompt)]
        found.units += bool(unknown)
        found.source_tokens += sum(tokens(each.prompt) for each in unknown)
        parts += len(unknown)
    prose: Counter[str] = Counter()
    for team in sources.teams(db).values():
        style = write.style(gateway, conventions.current(db, team.id))
        prose.update(rows(db, "readings.prose_waiting", team=team.id, style=style)[0])
    found.pages = prose["pages"]
    source = found.source_tokens
    # A unit that is read again has its pages written again, so the two must not be added.
    claims = max(CLAIMS * source, prose["size"])
    writes = max(WRITING_CALLS * parts, 2 * found.pages)
    judgements = max(JUDGING_CALLS * parts, writes)
    writing = {
        "calls": parts + writes,
        "sent": parts * tokens(reading.system) + source + writes * tokens(write.instructions(schema).system) + claims,
        "received": EXTRACTED * source + 1.5 * claims,
    }
    judging = {
        "calls": judgements,
        "sent": judgements * tokens(judge.instructions().system) + (1 + CLAIMS) * source + 2 * claims,
        "received": 0.6 * claims,
    }
    return writing, judging
