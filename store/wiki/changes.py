"""Finds the files, threads and subjects that changed in a period, as one reader."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from itertools import groupby
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from schema.derived import Evidence
from schema.events import CORRECTIONS
from store.db.queries import column, rows, run, texts, value
from store.search.filters import NO_FILTER, SearchFilter
from store.wiki.wiki_reader import WikiReader

_EVIDENCE = TypeAdapter(Evidence)


class Period(NamedTuple):
    """Both days are included."""

    start: date
    end: date

    def holds(self, day: date | None) -> bool:
        return day is not None and self.start <= day <= self.end


@dataclass(frozen=True, kw_only=True)
class FileRevision:
    unit: int
    since: date  # the day from which it counts
    stated: date | None
    seen: date
    size: int
    is_open: bool  # it is current, or the reader could read it while it was
    is_edit: bool  # the file had other content before
    opening: Evidence | None  # None if readers get nothing of it


@dataclass(frozen=True, kw_only=True)
class FileHistory:
    """A file that the reader can read now. Of a revision that is not open to them, show nothing."""

    team_id: int
    keys: list[str]  # of its page, or for a correction those of the document that it corrects
    first_seen: date
    is_imported: bool  # it came with its source's first sync
    is_correction: bool
    is_redirect: bool
    revisions: list[FileRevision]  # oldest first


def file_histories(view: WikiReader, period: Period, place: SearchFilter = NO_FILTER) -> list[FileHistory]:
    """The files that may have changed in the period."""
    found = rows(view.db, "changes.files", **_parameters(_today(view), period), **place.parameters)
    histories = []
    for _, group in groupby(found, lambda row: row.pop("item_id")):
        revisions = []
        for row in group:
            own = {name: row.pop(name) for name in FileRevision.__dataclass_fields__}
            own["opening"] = _EVIDENCE.validate_json(own["opening"]) if own["opening"] and own["is_open"] else None
            revisions.append(FileRevision(**own))
        histories.append(FileHistory(revisions=revisions, **row))
    return histories


def text_size(view: WikiReader, unit: int) -> int:
    return int(value(view.db, "changes.text_size", unit=unit))


def count_imported(view: WikiReader, period: Period) -> int:
    """How many documents came in the period with the first sync of their source."""
    return int(value(view.db, "changes.imported", **_parameters(view, period)))


def count_deleted(view: WikiReader, period: Period) -> dict[date, int]:
    return {row["day"]: row["count"] for row in rows(view.db, "changes.deleted", **_parameters(view, period))}


def discussed_keys(view: WikiReader, period: Period) -> dict[str, date]:
    return {row["key"]: row["day"] for row in rows(view.db, "changes.discussed", **_parameters(view, period))}


def correcting_units(view: WikiReader, period: Period) -> list[int]:
    """Use `Relations` to learn which of their corrections hold for the reader."""
    return column(view.db, "changes.correcting", **_parameters(view, period))


def conversations(view: WikiReader, period: Period) -> list[int]:
    return column(view.db, "changes.conversations", **_parameters(view, period))


def digest_names(view: WikiReader, key: str, pages: Iterable[str]) -> bool:
    """Whether the team's stored digest is about a page with one of these keys."""
    return bool(value(view.db, "changes.digest_names", team=view.team, key=key, keys=texts(pages)))


def advance_digest(view: WikiReader, week: date) -> bool:
    """Notes the week of the team's stored digest, and returns whether it was another before."""
    return bool(run(view.db, "changes.advance_digest", team=view.team, week=week))


def any_in_period(view: WikiReader, units: Iterable[int], period: Period) -> bool:
    return bool(value(view.db, "changes.any_in_period", units=list(units), **period._asdict()))


def _today(view: WikiReader) -> WikiReader:
    return replace(view, reader=replace(view.reader, as_of=None))


def _parameters(view: WikiReader, period: Period) -> dict[str, Any]:
    return {"team": view.team, "corrections": CORRECTIONS, **view.reader.parameters, **period._asdict()}
