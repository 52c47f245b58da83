"""The metrics of a whole installation. Sources and teams go by their ids, as a name may be a restricted file's."""

from collections.abc import Iterator, Mapping

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from compiler import llm_pipeline
from compiler.index import embeddings
from inference.llm.gateway import Gateway
from store.acl import access
from store.db import Connection, session
from store.db.database import LEADER, Store
from store.db.queries import rows, run
from store.wiki import conventions

OF_SOURCES = {
    "lag_seconds": "The time since the last sync that missed nothing began.",
    "failing": "Its last sync failed, or missed something.",
    "paused": "An admin has paused it.",
    "closed": "Its permissions are out of date, so its restricted content is closed.",
    "deaf": "Its events do not arrive.",
}


def gather(store: Store) -> list[Metric]:
    with store.reading() as db:
        run(db, "totals.bound")
        scheduled = session.is_locked(db, LEADER)
        (rejects,) = rows(db, "totals.rejects")
        pushes = {str(row["team_id"]): row["failing"] for row in rows(db, "totals.remotes")}
        return [
            GaugeMetricFamily("bible_scheduled", "Some worker runs the schedule.", scheduled),
            *_sources(db),
            _gauge("bible_backlog", "Work that waits.", "kind", _backlog(store, db)),
            _gauge("bible_gate_rejects", "What the gate keeps out of the current wikis.", "kind", rejects),
            _gauge("bible_push_failing", "The last push of a team's repo failed.", "team", pushes),
            *_spend(db),
            *_budget(store, db),
        ]


def _gauge(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(name, meaning, labels=[label])
    for key, number in values.items():
        family.add_metric([key], number)
    return family


def _sources(db: Connection) -> Iterator[Metric]:
    found = rows(db, "totals.sources")
    for name, meaning in OF_SOURCES.items():
        family = GaugeMetricFamily(f"bible_source_{name}", meaning, labels=["source", "kind"])
        for row in found:
            if row[name] is not None:
                family.add_metric([str(row["id"]), row["kind"]], row[name])
        yield family


def _backlog(store: Store, db: Connection) -> dict[str, float]:
    (backlog,) = rows(db, "totals.backlog", **embeddings.scope(db, store.settings).parameters)
    if not store.settings.writer:
        return backlog | {"model_readings": 0, "model_pages": 0}
    reading = llm_pipeline.fingerprint(Gateway(store, compiling=True), conventions.current(db))
    outbound = access.outbound(db, store.settings).parameters
    return backlog | rows(db, "totals.model_backlog", reading=reading, **outbound)[0]


def _spend(db: Connection) -> list[Metric]:
    calls = CounterMetricFamily("bible_model_calls", "Calls to models.", labels=["model", "step"])
    cost = CounterMetricFamily("bible_model_cost", "Their cost, where prices are set.", labels=["model", "step"])
    tokens = CounterMetricFamily("bible_model_tokens", "Their tokens.", labels=["model", "step", "kind"])
    for row in rows(db, "totals.spend"):
        labels = [row["model"], row["step"]]
        calls.add_metric(labels, row["calls"])
        if row["cost"] is not None:
            cost.add_metric(labels, row["cost"])
        for kind in ("sent", "cached", "received"):
            tokens.add_metric([*labels, kind], row[kind])
    return [calls, cost, tokens]


def _budget(store: Store, db: Connection) -> Iterator[Metric]:
    (today,) = rows(db, "llm_calls.spent", today=True)
    spent = {"cost": today["cost"] or 0, "tokens": today["sent"] + today["received"]}
    most = {"cost": store.settings.daily_budget, "tokens": store.settings.daily_tokens}
    yield _gauge("bible_spent_today", "Since midnight UTC.", "unit", spent)
    budgets = {unit: limit for unit, limit in most.items() if limit is not None}
    yield _gauge("bible_daily_budget", "Where compiling pauses for the day.", "unit", budgets)
