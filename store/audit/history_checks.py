"""What `bible verify` reads: the hash chains, the seals of erasable text, the originals and the stored quotes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from psycopg.rows import DictRow

from store.audit import audit_texts, hash_chain
from store.db import Connection
from store.db.queries import column, rows, sql
from store.review import change_decisions, decisions


@dataclass(frozen=True, kw_only=True)
class CheckResult:
    checked: int  # rows
    damage: list[str]


@dataclass(frozen=True, kw_only=True)
class ErasedRevisions:
    erasure: int
    revisions: list[int]
    stated: str | None  # their fingerprint, according to the erasure's audit entry


@dataclass(frozen=True, kw_only=True)
class QuotedText:
    """One parsed text, with every quote that was taken from it."""

    path: str
    quotes: list[tuple[int, str]]  # each with its start
    text: str
    parser: int
    blob: bytes | None  # None if the revision's content is gone
    media_type: str
    live: bool | None  # it is of the current revision of a live item
    published: bool  # a current claim or passage quotes it
    repeatable: bool  # parsing the original again must give the same text


def check_revision_chain(db: Connection) -> CheckResult:
    return _check(db, "history_checks.revision_chain", partial(hash_chain.damage, "revision"))


def check_audit_chain(db: Connection) -> CheckResult:
    return _check(db, "history_checks.audit_chain", partial(hash_chain.damage, "audit entry"))


def check_audit_texts(db: Connection) -> CheckResult:
    return _check(db, "history_checks.audit_texts", partial(audit_texts.damage, db))


def check_reviews(db: Connection) -> CheckResult:
    return _check(db, "history_checks.reviews", decisions.damage)


def check_change_decisions(db: Connection) -> CheckResult:
    return _check(db, "change_decisions.sealed", change_decisions.damage)


def missing_heads(db: Connection) -> list[int]:
    """Revisions that are gone, although an item names them as its current one."""
    return column(db, "history_checks.missing_heads")


def misnamed_revisions(db: Connection) -> list[int]:
    """Revisions whose sealed key is not the key of their item."""
    return column(db, "history_checks.misnamed")


def erasures(db: Connection) -> list[ErasedRevisions]:
    return [ErasedRevisions(**row) for row in rows(db, "history_checks.erasures")]


def erased_with_content(db: Connection) -> list[int]:
    """Revisions that are marked as erased, but still have content or parsed text."""
    return column(db, "history_checks.erased_with_content")


def original_digests(db: Connection) -> Iterator[bytes]:
    return (row["digest"] for row in _stream(db, "history_checks.blob_digests"))


def quoted_texts(db: Connection) -> Iterator[QuotedText]:
    for row in _stream(db, "history_checks.quotes"):
        yield QuotedText(quotes=[(start, quote) for start, quote in row.pop("quotes")], **row)


def _check(db: Connection, query: str, find_damage: Callable[[Iterator[DictRow]], Iterator[str]]) -> CheckResult:
    checked = 0

    def counted_rows() -> Iterator[DictRow]:
        nonlocal checked
        for row in _stream(db, query):
            checked += 1
            yield row

    damage = list(find_damage(counted_rows()))
    return CheckResult(checked=checked, damage=damage)


def _stream(db: Connection, query: str) -> Iterator[DictRow]:
    """For more rows than fit in memory. Call it inside a transaction."""
    with db.cursor(name="verify") as cursor:
        yield from cursor.execute(sql(query))
