"""The metrics of a whole installation. Sources and teams go by their ids, as a name may be a restricted file's."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from compiler import llm_pipeline
from compiler.index import embed_passages
from inference.llm.gateway import Gateway
from store.acl import access
from store.db import Connection, session
from store.db.database import LEADER, Store
from store.git import remotes
from store.llm import llm_calls
from store.monitoring import totals
from store.wiki import conventions

# By the end of each metric's name: the field of SourceHealth that it shows, and its help text.
SOURCE_GAUGES = {
    "lag_seconds": ("lag_seconds", "The time since the last sync that missed nothing began."),
    "failing": ("failing", "The source's last sync failed, or missed something."),
    "paused": ("paused", "An admin has paused the source."),
    "closed": ("permissions_expired", "The source's permissions are out of date, so its restricted content is closed."),
    "deaf": ("has_listener_error", "The source's Slack events do not arrive."),
}


def gather(store: Store) -> list[Metric]:
    with store.reading() as db:
        totals.limit_cost(db)
        scheduled = session.is_locked(db, LEADER)
        rejects = totals.rejects(db)
        rejected = {"claim": rejects.claims, "prose": rejects.prose}
        pushes = {str(remote.team_id): remote.error is not None for remote in remotes.all_remotes(db)}
        return [
            GaugeMetricFamily("bible_scheduled", "Some worker runs the schedule.", scheduled),
            *_sources(db),
            _gauge("bible_backlog", "Work that waits.", "kind", _backlog(store, db)),
            _gauge("bible_gate_rejects", "What the checker keeps out of the current wikis.", "kind", rejected),
            _gauge("bible_push_failing", "The last push of a team's repo failed.", "team", pushes),
            *_spend(db),
            *_budget(store, db),
        ]


def _gauge(name: str, help_text: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(name, help_text, labels=[label])
    for key, number in values.items():
        family.add_metric([key], number)
    return family


def _sources(db: Connection) -> Iterator[Metric]:
    sources = totals.source_health(db)
    for name, (field, help_text) in SOURCE_GAUGES.items():
        family = GaugeMetricFamily(f"bible_source_{name}", help_text, labels=["source", "kind"])
        for source in sources:
            if (number := getattr(source, field)) is not None:
                family.add_metric([str(source.id), source.kind], number)
        yield family


def _backlog(store: Store, db: Connection) -> dict[str, float]:
    llm = totals.LlmBacklog()
    if store.settings.writer:
        fingerprint = llm_pipeline.fingerprint(Gateway(store, compiling=True), conventions.current(db))
        llm = totals.llm_backlog(db, fingerprint, access.outbound(db, store.settings))
    backlog = totals.backlog(db, embed_passages.scope(db, store.settings))
    return asdict(backlog) | {"model_readings": llm.units, "model_pages": llm.pages}


def _spend(db: Connection) -> list[Metric]:
    calls = CounterMetricFamily("bible_model_calls", "Calls to models.", labels=["model", "step"])
    cost = CounterMetricFamily("bible_model_cost", "Cost of calls, where prices are set.", labels=["model", "step"])
    tokens = CounterMetricFamily("bible_model_tokens", "Tokens of calls to models.", labels=["model", "step", "kind"])
    for spend in totals.spend_by_step(db):
        labels = [spend.model, spend.step]
        calls.add_metric(labels, spend.calls)
        if spend.cost is not None:
            cost.add_metric(labels, spend.cost)
        for kind, count in {"sent": spend.sent, "cached": spend.cached, "received": spend.received}.items():
            tokens.add_metric([*labels, kind], count)
    return [calls, cost, tokens]


def _budget(store: Store, db: Connection) -> Iterator[Metric]:
    today = llm_calls.spent(db, today=True)
    spent = {"cost": today.cost or 0, "tokens": today.sent + today.received}
    limits = {"cost": store.settings.daily_budget, "tokens": store.settings.daily_tokens}
    yield _gauge("bible_spent_today", "Spend on models since midnight UTC.", "unit", spent)
    budgets = {unit: limit for unit, limit in limits.items() if limit is not None}
    yield _gauge("bible_daily_budget", "The spend at which compiling pauses for the day.", "unit", budgets)
