"""Reads one team's subjects and claims, as one reader."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from psycopg.rows import DictRow

from schema.derived import Claim, Subject
from store.access import Reader
from store.derived import CLAIM, SUBJECT
from store.queries import Connection, rows


@dataclass(frozen=True, kw_only=True)
class Filed:
    """A document's subject. `shared` is whether the whole team can read it."""

    unit: int
    subject: Subject
    shared: bool


@dataclass(frozen=True, kw_only=True)
class Tally:
    """How much is said about a key."""

    key: str
    statements: int
    conversations: int
    featured: int  # documents with a statement that opens with it
    links: int  # those of the statements that are shared links
    nearby: int  # other statements in the channel of that name
    units: int
    declared: bool
    names: list[str]  # one for each time that it was written as a name


@dataclass(frozen=True, kw_only=True)
class Remark:
    """A claim that mentions a subject."""

    unit: int
    claim: Claim
    weight: int
    named: bool
    shared: bool
    keys: list[str]  # everything that it mentions
    home: str | None  # a key of its own document's page


@dataclass(frozen=True, kw_only=True)
class View:
    db: Connection
    reader: Reader
    team: int

    def subjects(self, *, keys: Iterable[str] = (), referring_to: Iterable[str] = ()) -> list[Filed]:
        return [
            Filed(unit=row["unit_id"], subject=SUBJECT.validate_json(row["record"]), shared=row["shared"])
            for row in self._rows("wiki.subjects", keys=list(keys), refers=list(referring_to))
        ]

    def tallies(self, keys: Iterable[str]) -> list[Tally]:
        return [Tally(**row) for row in self._rows("wiki.tallies", keys=list(keys))]

    def keys_from(self, start: str, limit: int) -> list[str]:
        """In order, keys that may have a page. Every key that has one is among them."""
        return [row["key"] for row in self._rows("wiki.keys", start=start, limit=limit)]

    def claims(self, unit: int) -> list[Claim]:
        return [CLAIM.validate_json(row["record"]) for row in self._rows("wiki.claims", unit=unit)]

    def mentioned_by(self, units: Iterable[int]) -> set[str]:
        return {row["key"] for row in self._rows("wiki.mentioned_by", units=list(units))}

    def remarks(self, keys: Iterable[str]) -> list[Remark]:
        return [
            Remark(claim=CLAIM.validate_json(row.pop("record")), **row)
            for row in self._rows("wiki.remarks", keys=list(keys))
        ]

    def keys_at(self, unit: int, rendition: int) -> list[str]:
        """The keys of the pages that one item of a unit may feed."""
        return [row["key"] for row in self._rows("wiki.keys_at", unit=unit, rendition=rendition)]

    def _rows(self, query: str, **parameters: Any) -> list[DictRow]:
        return rows(self.db, query, team=self.team, **self.reader.parameters, **parameters)
