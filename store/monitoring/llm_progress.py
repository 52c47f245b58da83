"""Counts the work that waits for the language model, and its failures."""

from dataclasses import dataclass

from schema.api.admin import Skip
from store.acl.access import Outbound
from store.db import Connection
from store.db.queries import rows


@dataclass(frozen=True, kw_only=True)
class LlmCounts:
    pending: int  # documents and threads that wait to be read or linked
    unsent: int  # items that may not go to a model
    unwritten: int  # pages whose prose waits
    rejected: int  # claims and prose that the checker rejected


@dataclass(frozen=True, kw_only=True)
class UnwrittenProse:
    pages: int
    size: int  # tokens of their claims


def counts(db: Connection, fingerprint: str | None, outbound: Outbound) -> LlmCounts:
    """`fingerprint` identifies the current model settings. What was read under others counts as pending."""
    return LlmCounts(**rows(db, "llm_progress.counts", reading=fingerprint, **outbound.parameters)[0])


def errors(db: Connection, outbound: Outbound) -> list[Skip]:
    """Why the model could not read documents or threads: each reason with its count and one path, commonest first."""
    return [Skip(**row) for row in rows(db, "llm_progress.errors", **outbound.parameters)]


def unwritten_prose(db: Connection, team: int, style: str) -> UnwrittenProse:
    """A team's pages whose prose has not been written in this style."""
    return UnwrittenProse(**rows(db, "llm_progress.unwritten_prose", team=team, style=style)[0])
