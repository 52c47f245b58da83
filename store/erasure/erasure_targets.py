"""Looks up the items that an erasure or a legal hold names: by source, by author or by words."""

from dataclasses import dataclass

from store.acl.access import Reader
from store.db import Connection
from store.db.queries import column, rows


@dataclass(frozen=True, kw_only=True)
class AuthorAccount:
    principal: str
    name: str
    email: str | None


@dataclass(frozen=True, kw_only=True)
class MatchingRevision:
    item_id: int
    revision_id: int


@dataclass(frozen=True, kw_only=True)
class ItemSummary:
    id: int
    public_id: str
    kind: str
    path: str
    author: str | None
    url: str | None
    deleted: bool
    revisions: int
    excerpts: list[str]  # the lines that match the pattern


def sources_called(db: Connection, name: str) -> list[int]:
    """The sources with this name, location or id, including removed ones."""
    return column(db, "erasure_targets.sources_called", name=name)


def accounts_called(db: Connection, *, name: str, email: str) -> list[AuthorAccount]:
    """The accounts that have this name, or have had an address of the person with this email."""
    return [AuthorAccount(**row) for row in rows(db, "erasure_targets.accounts_called", name=name, email=email)]


def namesakes(db: Connection, names: list[str], principals: list[str]) -> list[str]:
    """Other people outside Slack who have one of these names."""
    return column(db, "erasure_targets.namesakes", names=names, own=principals)


def by_source(db: Connection, source_id: int) -> list[int]:
    return column(db, "erasure_targets.by_source", source=source_id)


def by_author(db: Connection, principals: list[str], names: list[str]) -> list[MatchingRevision]:
    found = rows(db, "erasure_targets.by_author", by_account=bool(principals), principals=principals, names=names)
    return [MatchingRevision(**row) for row in found]


def by_mention(db: Connection, pattern: str | None) -> list[MatchingRevision]:
    return [MatchingRevision(**row) for row in rows(db, "erasure_targets.by_mention", pattern=pattern)]


def with_attachments(db: Connection, items: list[int]) -> list[int]:
    """These items, their Slack attachments and their corrections, as far as any content of them is left."""
    return column(db, "erasure_targets.with_attachments", items=items)


def readable_items(db: Connection, reader: Reader, items: list[int]) -> list[int]:
    return column(db, "erasure_targets.readable_items", items=items, **reader.parameters)


def items_of_readable_revisions(db: Connection, reader: Reader, revisions: list[int]) -> list[int]:
    return column(db, "erasure_targets.readable_versions", revisions=revisions, **reader.parameters)


def describe(db: Connection, items: list[int], pattern: str | None, *, earlier_text: bool) -> list[ItemSummary]:
    """With `earlier_text`, excerpts come from every revision, and otherwise from the current one."""
    summaries = []
    for row in rows(db, "erasure_targets.describe", items=items, pattern=pattern, past=earlier_text):
        about = row.pop("about")
        summaries.append(ItemSummary(**row, path=about["path"], author=about["author"], url=about["url"]))
    return summaries
