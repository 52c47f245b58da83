"""Stores what files say about their versions, and finds the files that may be versions of one document."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter

from schema.versions import KEY_PREFIX, VersionMarks
from store.db import Connection
from store.db.queries import column, copy, rows, run, texts

if TYPE_CHECKING:
    from store.wiki.wiki_reader import WikiReader

MARKS = TypeAdapter(VersionMarks)
# More files than this under one key are a series, or share a name by chance.
MAX_FILES = 60


@dataclass(frozen=True, kw_only=True, eq=False)
class StoredMarks:
    unit: int
    item: int
    marks: VersionMarks
    shared: bool


def row_of(marks: VersionMarks) -> tuple[Any, ...]:
    coming = marks.starts if marks.starts and marks.starts > datetime.now(UTC).date() else None
    return sorted(marks.keys), coming, MARKS.dump_json(marks, exclude_defaults=True).decode()


def add_missing(db: Connection, marks: Mapping[int, VersionMarks]) -> None:
    """Gives these units, which an earlier release stored, their marks."""
    missing = column(db, "version_marks.missing", units=list(marks))
    copy(db, "extractions.copy_version_marks", [(unit, *row_of(marks[unit])) for unit in missing])
    run(db, "version_marks.adopt", units=missing)


def related(view: "WikiReader", units: Collection[int]) -> list[list[StoredMarks]]:
    """These files and all that the reader can reach from them by shared keys, in sets that share none."""
    # A filter narrows what is returned, and must not bring an earlier version back into force.
    parameters = replace(view.reader, only_items=None).parameters | {"team": view.team, "most": MAX_FILES}
    parameters["standings"] = ["approved", "open", "draft"] if view.reader.drafts else ["approved", "open"]
    files: dict[int, StoredMarks] = {}
    neighbours: dict[int, list[int]] = {}
    while units:
        found = rows(view.db, "version_marks.with_neighbours", units=list(units), **parameters)
        for row in found:
            unit, marks = row["unit"], MARKS.validate_json(row["record"])
            files[unit] = StoredMarks(unit=unit, item=row["item"], marks=marks, shared=row["shared"])
            neighbours[unit] = row["neighbours"]
        units = {other for row in found for other in row["neighbours"]} - files.keys()
    sets = []
    while neighbours:
        reached = [next(iter(neighbours))]
        for unit in reached:
            reached += {*neighbours.pop(unit, ())}.difference(reached)
        sets.append([files[unit] for unit in reached if unit in files])
    return sets


def affected_keys(db: Connection, team: int, stale: Collection[str], today: date) -> set[str]:
    """The keys of the files whose status may have changed with these keys, or with the date."""
    keys = {key for key in stale if key.startswith(KEY_PREFIX)}
    keys.update(column(db, "version_marks.take_started", team=team, today=today))
    found: set[str] = set()
    units = texts(key for key in stale if key.startswith("#"))
    while keys:
        more = set(column(db, "version_marks.keys_of_files", team=team, keys=texts(keys), stale=units, most=MAX_FILES))
        keys = {key for key in more - found - keys if key.startswith(KEY_PREFIX)}
        found |= more
    return found
