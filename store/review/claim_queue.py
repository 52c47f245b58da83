"""Reads claims for reviewers: the queue, the claims of a page, and their past reviews."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from psycopg.rows import DictRow

from schema.api.review import QueueQuery
from schema.derived import Claim, ClaimState, Review
from store.acl.access import Reader
from store.db import Connection
from store.db.queries import rows
from store.review import decisions
from store.wiki import conventions
from store.wiki.extractions import CLAIM
from store.wiki.wiki_reader import PageScope


@dataclass(frozen=True, kw_only=True)
class ReviewableClaim:
    id: str
    claim: Claim
    unit: int
    team: str
    team_id: int
    state: ClaimState
    draft: bool
    withheld: bool  # it is rejected or superseded
    review_id: int | None  # the review that decides its state
    uses: int
    risks: list[str]
    disputed_on: list[str]  # the slugs of the pages on which it conflicts with another claim


@dataclass(frozen=True, kw_only=True)
class QuotedRevision:
    text: str
    hash: str  # of the original
    seen_at: datetime


@dataclass(frozen=True, kw_only=True)
class PastReview:
    """A review, and how much of it one reader may see."""

    review: Review
    unit: int
    can_read_item: bool  # the item that was reviewed, of which this unit may be only a copy
    can_read_text: bool  # the revisions that were reviewed
    can_read_others: bool  # the other items that were decided together with it


def queue(
    db: Connection, reader: Reader, team: int | None, wanted: QueueQuery, weights: Mapping[str, int]
) -> tuple[int, list[ReviewableClaim]]:
    """How many claims match, and one page of them. Those with the most risk and use come first."""
    paging = {"state": wanted.state, "offset": wanted.offset, "limit": wanted.limit}
    found = rows(db, "claim_queue.queue", weights=json.dumps(weights), **paging, **_scope(db, reader, team))
    return found[0]["total"] if found else 0, [_claim(row) for row in found]


def by_id(db: Connection, reader: Reader, ids: Collection[str]) -> dict[str, ReviewableClaim]:
    return {row["id"]: _claim(row) for row in rows(db, "claim_queue.by_id", ids=list(ids), **_scope(db, reader, None))}


def of_page(
    db: Connection, reader: Reader, team: int | None, page: PageScope, parsed_texts: Collection[int]
) -> list[ReviewableClaim]:
    """The claims of the parsed texts that a page cites, and those that a review took off the page."""
    parameters = _scope(db, reader, team) | page.parameters
    return [_claim(row) for row in rows(db, "claim_queue.of_page", renditions=list(parsed_texts), **parameters)]


def quoted_revisions(db: Connection, parsed_texts: Collection[int]) -> dict[int, QuotedRevision]:
    found = rows(db, "claim_queue.quoted_texts", renditions=list(parsed_texts))
    return {row["id"]: QuotedRevision(text=row["text"], hash=row["hash"], seen_at=row["seen_at"]) for row in found}


def history(db: Connection, reader: Reader, units: Collection[int]) -> list[PastReview]:
    """The reviews that apply to these units, newest first."""
    return [
        PastReview(
            review=decisions.from_row(row),
            unit=row["unit_id"],
            can_read_item=row["can_read_item"],
            can_read_text=row["can_read_text"],
            can_read_others=row["can_read_others"],
        )
        for row in rows(db, "claim_queue.history", units=list(units), team=None, **reader.parameters)
    ]


def _scope(db: Connection, reader: Reader, team: int | None) -> dict[str, Any]:
    """The parameters of the statement `claim_queue.claims`."""
    old_before = datetime.now(UTC).date() - timedelta(days=conventions.current(db).old_after_days)
    return {**reader.parameters, "team": team, "old_before": old_before}


def _claim(row: DictRow) -> ReviewableClaim:
    return ReviewableClaim(
        claim=CLAIM.validate_python(row["record"]),
        unit=row["unit_id"],
        draft=row["standing"] == "draft",
        withheld=row["standing"] in ("rejected", "superseded"),
        uses=int(row["uses"]),
        disputed_on=row["disputed_on"] or [],
        **{name: row[name] for name in ("id", "team", "team_id", "state", "review_id", "risks")},
    )
