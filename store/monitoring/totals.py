"""The totals behind the installation's Prometheus metrics."""

from dataclasses import dataclass

from store.acl.access import Outbound
from store.db import Connection
from store.db.queries import rows, run
from store.search.embeddings import EmbeddingScope


@dataclass(frozen=True, kw_only=True)
class SourceHealth:
    id: int
    kind: str
    lag_seconds: float | None  # None until a sync has missed nothing
    paused: bool
    failing: bool
    permissions_expired: bool
    has_listener_error: bool


@dataclass(frozen=True, kw_only=True)
class BacklogTotals:
    items: int
    wikis: int
    slack_events: int
    erasures: int
    embeddings: int


@dataclass(frozen=True, kw_only=True)
class LlmBacklog:
    units: int = 0
    pages: int = 0


@dataclass(frozen=True, kw_only=True)
class RejectTotals:
    claims: int
    prose: int


@dataclass(frozen=True, kw_only=True)
class StepSpend:
    model: str
    step: str
    calls: int
    sent: int  # tokens
    cached: int
    received: int
    cost: float | None


def limit_cost(db: Connection) -> None:
    """Gives each statement of this transaction one core and one minute."""
    run(db, "totals.limit_cost")


def source_health(db: Connection) -> list[SourceHealth]:
    return [SourceHealth(**row) for row in rows(db, "totals.sources")]


def backlog(db: Connection, scope: EmbeddingScope) -> BacklogTotals:
    return BacklogTotals(**rows(db, "totals.backlog", **scope.parameters)[0])


def llm_backlog(db: Connection, fingerprint: str, outbound: Outbound) -> LlmBacklog:
    return LlmBacklog(**rows(db, "totals.llm_backlog", reading=fingerprint, **outbound.parameters)[0])


def rejects(db: Connection) -> RejectTotals:
    return RejectTotals(**rows(db, "totals.rejects")[0])


def spend_by_step(db: Connection) -> list[StepSpend]:
    return [StepSpend(**row) for row in rows(db, "totals.spend")]
