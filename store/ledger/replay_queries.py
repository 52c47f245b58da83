"""The look-ups and changes that replaying a ledger needs. A ledger names most things only by salted `hashes`."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from schema.derived import Claim
from schema.ledger import LedgerEntry
from store.db import Connection
from store.db.queries import column, rows, run, stream, value
from store.wiki.extractions import CLAIM


@dataclass(frozen=True, kw_only=True)
class FileIds:
    id: int
    public_id: str


@dataclass(frozen=True, kw_only=True)
class SourceNames:
    name: str
    location: str
    ledger_id: str


@dataclass(frozen=True, kw_only=True)
class ClaimToReview:
    id: str
    claim: Claim
    withheld: bool  # it is rejected or superseded


def items(db: Connection, public_ids: list[str], unchanged_since: datetime | None) -> list[int]:
    return column(db, "replay_queries.items", ids=public_ids, before=unchanged_since)


def claims(db: Connection, public_ids: list[str]) -> list[ClaimToReview]:
    """The claims that quote these items, current ones first."""
    return [
        ClaimToReview(id=row["id"], claim=CLAIM.validate_python(row["record"]), withheld=row["withheld"])
        for row in rows(db, "replay_queries.claims", items=public_ids)
    ]


def hide_contents(db: Connection, public_id: str, hashes: list[str]) -> None:
    run(db, "replay_queries.hide_contents", item=public_id, hashes=hashes)


def audit_entries_with_text(db: Connection, hashes: list[str]) -> list[int]:
    return column(db, "replay_queries.audit_entries_with_text", hashes=hashes)


def typed_texts(db: Connection) -> Iterator[str]:
    """Everything that people have typed into the product, and a model's replies to it."""
    return stream(db, "replay_queries.typed_texts")


def item_texts(db: Connection, item_ids: list[int] | None) -> Iterator[str]:
    """The text that a hold on words searches, of these items or of all."""
    return stream(db, "replay_queries.item_texts", items=item_ids)


def people(db: Connection) -> Iterator[str]:
    """Every address, account and name that may stand for a person."""
    return stream(db, "replay_queries.people")


def actors(db: Connection) -> list[str]:
    """Everyone who appears in the audit log."""
    return column(db, "replay_queries.actors")


def principals(db: Connection) -> list[str]:
    return column(db, "replay_queries.principals")


def addresses(db: Connection, hashes: list[str]) -> list[str]:
    return column(db, "replay_queries.addresses", hashes=hashes)


def unrevoked_tokens(db: Connection, hashes: list[str]) -> list[int]:
    return column(db, "replay_queries.tokens", hashes=hashes)


def set_disabled(db: Connection, hashes: list[str], *, disabled: bool) -> None:
    run(db, "replay_queries.disable" if disabled else "replay_queries.enable", hashes=hashes)


def source_names(db: Connection) -> list[SourceNames]:
    return [SourceNames(**row) for row in rows(db, "replay_queries.source_names")]


def source_id(db: Connection, ledger_id: str | None) -> int | None:
    found: int | None = value(db, "replay_queries.source", ledger_id=ledger_id)
    return found


def set_ledger_id(db: Connection, location: str, ledger_id: str | None) -> bool:
    """Returns whether there is an active source at that location."""
    return bool(run(db, "replay_queries.set_ledger_id", location=location, ledger_id=ledger_id))


def file_locations(db: Connection, source: int) -> list[str]:
    return column(db, "replay_queries.locations", source=source)


def files_within(db: Connection, location: str) -> list[FileIds]:
    return [FileIds(**row) for row in rows(db, "replay_queries.files_within", location=location)]


def files_to_hold_back(db: Connection, entry: LedgerEntry) -> list[FileIds]:
    """The stored files that are the one which the entry held back, or a later version of it."""
    found = rows(db, "replay_queries.files_to_hold_back", location=entry.location, hashes=entry.hashes, at=entry.at)
    return [FileIds(**row) for row in found]


def hold_back_on_arrival(db: Connection, entry: LedgerEntry) -> None:
    run(db, "replay_queries.hold_back_on_arrival", location=entry.location, hashes=entry.hashes, source=entry.source)


def drop_upload(db: Connection, source: int, public_id: str) -> list[int]:
    """Returns the items whose current revision must be resolved again."""
    return column(db, "replay_queries.drop_upload", source=source, item=public_id)


def set_upload_acl(db: Connection, source: int, public_id: str, acl_key: str) -> list[int]:
    """Returns the items whose current revision must be resolved again."""
    return column(db, "replay_queries.set_upload_acl", source=source, item=public_id, audience=acl_key)
