"""Searches the audit log, and finds the pages and saved answers that use an item."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from datetime import date, datetime

from schema.derived import SavedAnswer
from store.acl.access import Reader
from store.audit.audit_log import Detail
from store.db import Connection
from store.db.queries import column, rows, value
from store.wiki.extractions import SAVED


@dataclass(frozen=True, kw_only=True)
class ItemFilter:
    """Selects one item, the items of some sources, or both. None means any."""

    item: int | None
    sources: list[int] | None


@dataclass(frozen=True, kw_only=True)
class EntryFilter(ItemFilter):
    people: list[str] | None
    action: str | None
    since: date | None
    until: date | None


@dataclass(frozen=True, kw_only=True)
class AuditEntry:
    id: int
    at: datetime
    action: str
    hash: str
    actor: str
    text: str | None
    had_text: bool  # True even if the text has since expired or been erased
    shown: list[int]  # revisions
    details: dict[str, Detail]


@dataclass(frozen=True, kw_only=True)
class ShownRevision:
    id: int
    item: str
    number: int
    kind: str
    path: str | None  # None if it was erased
    readable: bool | None


def item_id(db: Connection, public_id: str) -> int | None:
    """Finds erased items too."""
    found: int | None = value(db, "audit_search.item", id=public_id)
    return found


def entries(db: Connection, wanted: EntryFilter, before: int | None, limit: int) -> list[AuditEntry]:
    """The newest matching entries whose id is below `before`."""
    found = []
    for row in rows(db, "audit_search.entries", before=before, limit=limit, **asdict(wanted)):
        about = row.pop("about")
        actor, seal, shown = about.pop("actor"), about.pop("seal", None), about.pop("shown", [])
        found.append(AuditEntry(**row, actor=actor, had_text=bool(seal), shown=shown, details=about))
    return found


def shown_revisions(db: Connection, reader: Reader, revisions: Collection[int]) -> list[ShownRevision]:
    found = rows(db, "audit_search.shown_revisions", revisions=list(revisions), **reader.parameters)
    return [ShownRevision(**row) for row in found]


def public_ids(db: Connection, items: ItemFilter) -> set[str]:
    return set(column(db, "audit_search.public_ids", **asdict(items)))


def page_keys(db: Connection, items: ItemFilter) -> dict[int, list[str]]:
    """For each team, the keys of the pages that may cite these items."""
    return {row["team_id"]: row["keys"] for row in rows(db, "audit_search.page_keys", **asdict(items))}


def saved_answers(db: Connection, items: ItemFilter) -> list[tuple[int, SavedAnswer]]:
    """The saved answers that were made from these items, each with its team's id."""
    found = rows(db, "audit_search.saved_answers", **asdict(items))
    return [(row["team_id"], SAVED.validate_json(row["record"])) for row in found]
