"""Sums up what one source has stored and skipped, and who can read it."""

from dataclasses import dataclass
from typing import Literal

from schema.api.admin import Skip
from store.acl import acl_writer
from store.db import Connection
from store.db.queries import rows
from store.raw.revisions import public_id
from store.sources.sources import Source


@dataclass(frozen=True, kw_only=True)
class GuardedSkip:
    skip: Skip
    acl: str | None  # who may see its path


@dataclass(frozen=True, kw_only=True)
class SourceContents:
    files: int
    messages: int
    redactions: int
    acls: int
    skipped: list[GuardedSkip]  # what was not read, was read in part, or is held back


@dataclass(frozen=True, kw_only=True)
class SourceAcl:
    key: str
    label: str
    doubt: Literal["omitted", "disputed"] | None
    principals: list[str]


def summary(db: Connection, source_id: int, parser_version: int) -> SourceContents:
    (counts,) = rows(db, "source_contents.summary", id=source_id, parser=parser_version)
    skipped = [GuardedSkip(skip=Skip(**row), acl=row["audience"]) for row in counts["unreadable"]]
    skipped += [
        GuardedSkip(
            skip=Skip(item=row["key"] and public_id(row["key"]), **row),
            acl=row["audience"] or acl_writer.source_key(source_id),
        )
        for row in rows(db, "source_contents.skips", source=source_id)
    ]
    # Many files are read without their pictures, and must not push real failures off a short list.
    skipped.sort(key=lambda guarded: guarded.skip.partial)
    return SourceContents(
        files=counts["files"],
        messages=counts["messages"],
        redactions=int(counts["redactions"]),
        acls=counts["audiences"],
        skipped=skipped,
    )


def acls(db: Connection, source: Source) -> list[SourceAcl]:
    """The ACLs that the source has reported. For a live source, only those that have items."""
    return [SourceAcl(**row) for row in rows(db, "source_contents.acls", id=source.id, live=source.is_live)]
