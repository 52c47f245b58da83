"""Counts the work that waits for the language model, and its failures."""

from dataclasses import dataclass
from datetime import date

from schema.api.admin import Skip
from store.acl.access import Outbound
from store.db import Connection
from store.db.queries import rows


@dataclass(frozen=True, kw_only=True)
class LlmCounts:
    pending: int  # documents and threads that wait to be read or linked
    unsent: int  # items that may not go to a model
    unwritten: int  # pages that wait to be written
    rejected: int  # claims and sentences that the checker rejected


@dataclass(frozen=True, kw_only=True)
class PagesToWrite:
    pages: int
    size: int  # tokens of their claims


def counts(db: Connection, fingerprint: str | None, outbound: Outbound) -> LlmCounts:
    """`fingerprint` identifies the current model settings. What was read under others counts as pending."""
    return LlmCounts(**rows(db, "llm_progress.counts", reading=fingerprint, **outbound.parameters)[0])


def errors(db: Connection, outbound: Outbound) -> list[Skip]:
    """Why the model could not read documents or threads: each reason with its count and one path, commonest first."""
    return [Skip(**row) for row in rows(db, "llm_progress.errors", **outbound.parameters)]


def pages_to_write(db: Connection, team: int, style: str, day: date, *, touched: bool) -> PagesToWrite:
    """With `touched`, also the pages that sources which the model has yet to read are likely to change."""
    return PagesToWrite(**rows(db, "llm_progress.pages_to_write", team=team, style=style, day=day, touched=touched)[0])
