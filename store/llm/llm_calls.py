"""The cache of model replies, the prompts that keep failing, and what the calls have cost."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from psycopg.types.json import Jsonb

from store.audit import audit_texts
from store.db import Connection
from store.db.queries import first, rows, run, value


@dataclass(frozen=True, kw_only=True)
class PromptFailure:
    too_long: bool
    reason: str
    due: datetime  # when the prompt may be tried again


@dataclass(frozen=True, kw_only=True)
class SpendTotals:
    calls: int
    sent: int  # tokens
    cached: int  # those of them that the provider had cached
    received: int
    cost: float | None  # None if no prices are set


def cached_replies(db: Connection, digests: list[bytes]) -> dict[bytes, Any]:
    """The JSON values stored under these digests. Only the caller knows each one's schema."""
    return {row["digest"]: row["reply"] for row in rows(db, "llm_calls.replies", digests=digests)}


def cache_reply(
    db: Connection, digest: bytes, reply: object, *, step: str, model: str, parsed_texts: Iterable[int]
) -> None:
    """Also records the prompt's sources, so that an erasure finds the reply. Does nothing if one is erased already."""
    made_from = sorted(parsed_texts)
    if audit_texts.none_erased(db, made_from):
        run(db, "llm_calls.add_reply", digest=digest, step=step, model=model, reply=Jsonb(reply))
        run(db, "llm_calls.trace", digest=digest, renditions=made_from)


def recent_failure(db: Connection, digest: bytes, *, min_tries: int) -> PromptFailure | None:
    """The last failure of a prompt that has failed this often, as long as it must wait for its next try."""
    row = first(db, "llm_calls.failure", digest=digest, tries=min_tries)
    return PromptFailure(**row) if row else None


def add_failure(db: Connection, digest: bytes, reason: str, *, too_long: bool) -> None:
    run(db, "llm_calls.add_failure", digest=digest, too_long=too_long, reason=reason)


def add_spend(
    db: Connection, *, model: str, step: str, sent: int, cached: int, received: int, cost: float | None
) -> None:
    run(db, "llm_calls.spend", model=model, step=step, sent=sent, cached=cached, received=received, cost=cost)


def spent(db: Connection, *, today: bool) -> SpendTotals:
    """The totals of today's calls, or of all calls."""
    return SpendTotals(**rows(db, "llm_calls.spent", today=today)[0])


def add_person_tokens(db: Connection, person: str, tokens: int) -> None:
    expire_person_tokens(db)
    run(db, "llm_calls.add_person_tokens", person=person, tokens=tokens)


def person_tokens(db: Connection, person: str) -> int:
    """The tokens that this person's questions have used today."""
    return int(value(db, "llm_calls.person_tokens", person=person))


def expire_person_tokens(db: Connection) -> None:
    run(db, "llm_calls.expire_person_tokens")


def erase_person_tokens(db: Connection, author_ids: list[str]) -> None:
    run(db, "llm_calls.erase_person_tokens", author_ids=author_ids)
