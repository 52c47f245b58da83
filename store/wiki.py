"""Reads one team's subjects and claims, as one reader."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Set
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, Literal

from psycopg.rows import DictRow

from schema.derived import OVERVIEW_KEY, Claim, Entity, Evidence, Link, Prose, Reference, SavedAnswer, Subject
from schema.replies import Approval
from store.access import Reader
from store.derived import CLAIM, ENTITY, PROSE, SAVED, SUBJECT, vector_literal
from store.queries import Connection, rows, table, value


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
class Found:
    """An entity in its unit."""

    at: Reference
    entity: Entity
    shared: bool


@dataclass(frozen=True, kw_only=True)
class Held:
    """A claim in its unit."""

    at: Reference
    claim: Claim
    team: int
    shared: bool


@dataclass(frozen=True, kw_only=True)
class Rules:
    """What people have decided for a team's pages."""

    old_before: date | None
    drafted: list[str | None]  # the types of page that hold only approved claims
    merges: list[dict[str, Any]]
    # Whether there is anything to look up for each page.
    corrected: bool
    linked: bool


@dataclass(frozen=True, kw_only=True)
class View:
    db: Connection
    reader: Reader
    team: int | None  # None: every team
    vetted: bool = False  # only approved claims

    def subjects(self, *, keys: Iterable[str] = (), referring_to: Iterable[str] = ()) -> list[Filed]:
        return [
            Filed(unit=row["unit_id"], subject=SUBJECT.validate_json(row["record"]), shared=row["shared"])
            for row in self._rows("wiki.subjects", keys=list(keys), refers=list(referring_to))
        ]

    def tallies(self, keys: Iterable[str]) -> list[Tally]:
        return [Tally(**row) for row in self._rows("wiki.tallies", keys=list(keys))]

    def keys_from(self, start: str, limit: int) -> list[str]:
        """In order, keys that may have a page. Every key that has one is among them."""
        return [row["key"] for row in self._rows("wiki.keys", start=start, limit=limit, overview=OVERVIEW_KEY)]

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

    def entities(self, *, keys: Iterable[str] = (), units: Iterable[int] = ()) -> list[Found]:
        day, found = self.reader.as_of or date.max, []
        for row in self._rows("wiki.entities", keys=list(keys), units=list(units)):
            entity = ENTITY.validate_json(row["record"])
            standing = [each for each in entity.placements if each.position not in row["withheld"]]
            if standing or not entity.placements:  # a name can assert what its claims did
                entity = replace(entity, placements=tuple(p for p in standing if (p.said or day) <= day))
                found.append(Found(at=(row["unit_id"], row["position"]), entity=entity, shared=row["shared"]))
        return found

    def prominent(self, types: Iterable[str], most: int) -> list[str]:
        return [row["key"] for row in self._rows("wiki.prominent", types=list(types), most=most)]

    def links(self, kind: Literal["claim", "entity"], touching: Set[Reference]) -> list[Link]:
        found = map(_link, self._rows("wiki.links", kind=kind, units=list({unit for unit, _ in touching})))
        return [link for link in found if link.one in touching or link.other in touching]

    def held_at(self, places: Collection[Reference]) -> list[Held]:
        return self._held("wiki.held_at", units=[unit for unit, _ in places], positions=[at for _, at in places])

    def held_in(self, units: Iterable[int]) -> list[Held]:
        return self._held("wiki.held_in", units=list(units))

    def held_near(self, vector: Iterable[float], limit: int, units: list[int] | None = None) -> list[Held]:
        return self._held("wiki.held_near", vector=vector_literal(vector), limit=limit, units=units)

    def prose(self, key: str) -> list[Prose]:
        return [PROSE.validate_json(row["record"]) for row in self._rows("wiki.prose", key=key)]

    def saved(self, keys: Iterable[str]) -> list[tuple[SavedAnswer, bool]]:
        """Each with whether the whole team can read it."""
        return [(SAVED.validate_json(r["record"]), r["shared"]) for r in self._rows("wiki.saved", keys=list(keys))]

    def rules(self) -> Rules:
        return Rules(**self._rows("wiki.rules")[0])

    def added_links(self, key: str) -> list[str]:
        return [row["target"] for row in self._rows("wiki.added_links", key=key)]

    def corrections(self, place: Mapping[str, Any]) -> list[Held]:
        """`place` is a page's `Head.place`."""
        return self._held("wiki.corrections", **place)

    def approvals(self, quotes: Collection[Evidence]) -> dict[Evidence, Approval]:
        """Of the quotes that an approved claim covers, unless another claim covers them as closely."""
        approved: dict[int, list[tuple[Evidence, Approval]]] = defaultdict(list)
        doubted: dict[int, list[Evidence]] = defaultdict(list)
        for row in self._rows("wiki.approvals", renditions=list({each.rendition for each in quotes})):
            claim = CLAIM.validate_json(row.pop("record"))
            for own in claim.quotes if row["reviewer"] else ():
                approved[own.rendition].append((own, Approval(**row)))
            doubted[claim.evidence.rendition] += [] if row["reviewer"] else [claim.evidence]
        return {
            quote: approval
            for quote in quotes
            for own, approval in approved[quote.rendition]
            if own.covers(quote)
            if not any(each.covers(quote) and len(each.quote) <= len(own.quote) for each in doubted[quote.rendition])
        }

    def is_cut(self, quotes: Iterable[Evidence]) -> bool:
        """Whether any of them is rejected, superseded or a draft."""
        places = table({"rendition": each.rendition, "start": each.start, "quote": each.quote} for each in quotes)
        return bool(value(self.db, "wiki.any_cut", quotes=places))

    def readable_among(self, units: Iterable[int]) -> set[int]:
        return {row["id"] for row in self._rows("access.readable_among", units=list(units))}

    def _held(self, query: str, **parameters: Any) -> list[Held]:
        return [
            Held(
                at=(r["unit_id"], r["position"]),
                claim=CLAIM.validate_json(r["record"]),
                team=r["team_id"],
                shared=r["shared"],
            )
            for r in self._rows(query, **parameters)
        ]

    def _rows(self, query: str, **parameters: Any) -> list[DictRow]:
        standings = ["approved", *["open"] * (self.reader.drafts or not self.vetted), *["draft"] * self.reader.drafts]
        return rows(self.db, query, team=self.team, standings=standings, **self.reader.parameters, **parameters)


def _link(row: DictRow) -> Link:
    one, other = (row["one_unit"], row["one_position"]), (row["other_unit"], row["other_position"])
    if row["relation"] == "corrected":
        return Link(one=other, other=one, relation="corrects")
    return Link(one=one, other=other, relation=row["relation"])
