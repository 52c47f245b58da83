"""Lists the folders of a team's wiki and what is filed in them, for one reader or for the team's repo."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from psycopg.rows import DictRow

from schema.derived import FOLDERS, Filing, Subject
from store.db import Connection
from store.db.queries import column, rows, run, table, texts, value
from store.wiki.extractions import SUBJECT
from store.wiki.wiki_reader import WikiReader

SAMPLES = 7  # documents that are read of each folder, to describe it


class Entry(NamedTuple):
    """A document or a page, as much of it as is needed to put it in order."""

    name: str  # a document's key, or a page's slug
    title: str
    filing: Filing
    type: str = ""
    url: str = ""  # puts documents of one name in order
    unit: int = 0
    sources: tuple[int, ...] = ()  # a reader's parsed texts, or a repo's revisions


class FolderSample(NamedTuple):
    path: str
    entries: Sequence[Entry]


@dataclass(frozen=True)
class ReadableFolders:
    view: WikiReader

    def samples(self, path: str) -> list[FolderSample]:
        return _samples(self._entries("readable_samples", path=path, samples=SAMPLES))

    def ends(self, path: str) -> list[Entry]:
        return self._entries("readable_ends", path=path)

    def entries(self, path: str) -> list[Entry]:
        return self._entries("readable_at", path=path)

    def neighbours(self, path: str, key: str, limit: int) -> list[Entry]:
        """Up to `limit` documents of a folder before this key, and as many from it on."""
        return self._entries("neighbours", path=path, name=key, limit=limit)

    def _entries(self, query: str, **parameters: Any) -> list[Entry]:
        return [*map(_entry, self.view.rows(f"folders.{query}", **parameters))]


@dataclass(frozen=True)
class StoredFolders:
    db: Connection
    team: int

    def samples(self, path: str) -> list[FolderSample]:
        return _samples(self._entries("stored_samples", path=path, samples=SAMPLES))

    def ends(self, path: str) -> list[Entry]:
        return self._entries("stored_ends", path=path)

    def entries(self, path: str, limit: int | None = None) -> list[Entry]:
        return self._entries("stored_at", path=path, limit=limit)

    def summaries(self, slugs: Iterable[str]) -> dict[str, str]:
        found = rows(self.db, "folders.summaries", team=self.team, slugs=texts(slugs))
        return {row["slug"]: row["summary"] for row in found}

    def changed(self) -> list[tuple[str, str]]:
        """The path and the title of each page that was stored or dropped since the last commit."""
        return [(row["path"], row["title"]) for row in rows(self.db, "folders.changed", team=self.team)]

    def _entries(self, query: str, **parameters: Any) -> list[Entry]:
        return [*map(_entry, rows(self.db, f"folders.{query}", team=self.team, **parameters))]


def filing(view: WikiReader, unit: int) -> Filing:
    """Where a document is filed. The caller has checked that the reader can read it."""
    return _filing(value(view.db, "folders.filing", unit=unit))


def addresses(view: WikiReader, units: Iterable[int]) -> dict[int, list[str]]:
    """The keys by which links reach these documents."""
    return {row["unit_id"]: row["keys"] for row in rows(view.db, "folders.addresses", units=list(units))}


def subject_keys(view: WikiReader, start: str, limit: int) -> list[str]:
    """In order, keys that may name a page that is no document's."""
    return [row["key"] for row in view.rows("folders.subject_keys", start=start, limit=limit)]


def keys_of_people(view: WikiReader) -> list[str]:
    """The people that a model has found."""
    return [row["key"] for row in view.rows("folders.keys_of_people")]


def revisions_of(db: Connection, parsed_texts: Iterable[int]) -> list[tuple[str, int]]:
    """The item and the revision number of each, as the audit log names them."""
    return [(row["public_id"], row["number"]) for row in rows(db, "folders.revisions_of", renditions=[*parsed_texts])]


def unfiled(db: Connection) -> list[int]:
    """The documents that an earlier version extracted."""
    return column(db, "folders.unfiled")


def file(db: Connection, subjects: Mapping[int, Subject]) -> None:
    """Gives stored subjects the folder, description and type of these."""
    wanted = {"filing", "description", "type", "resembles"}
    records = (
        {"unit": unit, "fields": SUBJECT.dump_python(subject, mode="json", include=wanted, exclude_defaults=True)}
        for unit, subject in subjects.items()
    )
    run(db, "folders.file", rows=table(records))


def _filing(record: Mapping[str, Any] | None) -> Filing:
    return Filing(**{**record, "names": tuple(record.get("names", ()))}) if record else Filing(path=FOLDERS)


def _entry(row: DictRow) -> Entry:
    filed, sources = _filing(row["filing"]), tuple(row["sources"])
    return Entry(row["name"], row["title"], filed, row["type"], row["url"], row["unit"], sources)


def _samples(entries: Iterable[Entry]) -> list[FolderSample]:
    return [FolderSample(path, list(some)) for path, some in groupby(entries, lambda entry: entry.filing.path)]
