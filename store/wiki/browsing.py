"""What one reader can look up beside the pages: cited sources, links, recent changes, rejected claims."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import date, datetime

from pydantic import TypeAdapter

from schema.api.responses import Rejected
from schema.events import ItemKind
from store.acl.access import Reader
from store.db import Connection
from store.db.queries import column, first, rows
from store.wiki.extractions import REJECT


@dataclass(frozen=True, kw_only=True)
class RecentChange:
    """A file's latest revision, or a channel's messages of one day."""

    team: str
    team_id: int
    at: datetime
    item: str
    kind: ItemKind
    title: str
    count: int
    revision: int
    unit: int
    keys: list[str]  # of the pages that a file may be on


@dataclass(frozen=True, kw_only=True)
class CitedRevision:
    unit: int
    parsed_text: int
    kind: ItemKind
    team: str
    title: str | None  # None for a message
    path: str
    url: str
    media_type: str
    blob: bytes
    revision: int
    is_current: bool
    seen_at: datetime
    redactions: int
    drawable: bool  # it has pages, and needs no password


@dataclass(frozen=True, kw_only=True)
class UnitMember:
    """One message of a thread, or the one file of a document."""

    parsed_text: int
    item: str
    revision: int
    author: str | None
    authored_at: datetime | None


_MEMBERS = TypeAdapter(list[UnitMember])


def readable_units(
    db: Connection, reader: Reader, team: int | None, parsed_texts: Iterable[int]
) -> dict[int, tuple[int, int]]:
    """The unit and the team of each of these parsed texts that the reader can read."""
    found = rows(db, "browsing.units", renditions=list(parsed_texts), team=team, **reader.parameters)
    return {row["rendition_id"]: (row["id"], row["team_id"]) for row in found}


def references(db: Connection, reader: Reader, team: int | None, keys: Iterable[str]) -> dict[int, list[str]]:
    """For each document or thread, those of these page keys that it links to or names."""
    found = rows(db, "browsing.references", team=team, keys=list(keys), **reader.parameters)
    return {row["unit"]: row["keys"] for row in found}


def recent_changes(db: Connection, reader: Reader, team: int | None, limit: int) -> list[RecentChange]:
    return [RecentChange(**row) for row in rows(db, "browsing.recent", team=team, limit=limit, **reader.parameters)]


def change_days(db: Connection, reader: Reader, items: Iterable[str], limit: int) -> list[date]:
    """The latest days on which one of these items changed, newest first."""
    return column(db, "browsing.days", items=list(items), limit=limit, **reader.parameters)


def cited_revision(db: Connection, reader: Reader, item: str, revision: int) -> CitedRevision | None:
    """Revision 0 stands for the current one."""
    row = first(db, "browsing.cited", item=item, revision=revision, **reader.parameters)
    return CitedRevision(**row) if row else None


def unit_members(db: Connection, unit: int) -> list[UnitMember]:
    """In order of time. This checks no access, so pass only the unit of a `cited_revision`."""
    return _MEMBERS.validate_python(rows(db, "browsing.members", unit=unit))


def rejected_claims(db: Connection, reader: Reader) -> list[Rejected]:
    """The claims and page sentences that a model proposed and the checker refused."""
    queries = ("browsing.rejects", "browsing.article_rejects")
    found = [row for query in queries for row in rows(db, query, team=None, **reader.parameters)]
    return [Rejected(**asdict(REJECT.validate_json(row.pop("record"))), **row) for row in found]
