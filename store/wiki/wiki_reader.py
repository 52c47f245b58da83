"""Reads one team's subjects and claims, as one reader."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Set
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, Literal, NamedTuple

from psycopg.rows import DictRow

from schema.api.responses import Approval
from schema.derived import (
    OVERVIEW_KEY,
    REVERSED,
    Claim,
    Entity,
    Evidence,
    Link,
    Placement,
    Reference,
    SavedAnswer,
    Subject,
)
from store.acl.access import Reader
from store.db import Connection
from store.db.queries import rows, table, texts, value
from store.review.decisions import UNNAMED
from store.wiki.extractions import CLAIM, ENTITY, SAVED, SUBJECT


@dataclass(frozen=True, kw_only=True)
class DocumentSubject:
    """A document's subject. `shared` is whether the whole team can read it."""

    unit: int
    subject: Subject
    shared: bool


class Occurrence(NamedTuple):
    """Where a claim mentions a subject, and how."""

    at: Reference
    weight: int
    named: bool

    def joined(self, other: "Occurrence") -> "Occurrence":
        """With another name of the subject in the same claim."""
        return Occurrence(self.at, max(self.weight, other.weight), self.named or other.named)


@dataclass(frozen=True, kw_only=True)
class StoredMention:
    """A claim that mentions a subject."""

    unit: int
    claim: Claim
    weight: int
    named: bool
    shared: bool
    keys: list[str]  # everything that it mentions
    home: str | None  # a key of its own document's page


@dataclass(frozen=True, kw_only=True)
class StoredEntity:
    """An entity in its unit."""

    at: Reference
    entity: Entity
    shared: bool
    withheld: tuple[Placement, ...] = ()  # those of its claims that are rejected or drafts


@dataclass(frozen=True, kw_only=True)
class StoredClaim:
    """A claim in its unit."""

    at: Reference
    claim: Claim
    team: int
    shared: bool


@dataclass(frozen=True, kw_only=True)
class PageMerge:
    """A person's decision to merge one page into another. An item tells a page from others with the same key."""

    id: int
    key: str
    item: str | None
    into_key: str
    into_item: str | None


@dataclass(frozen=True, kw_only=True)
class PageScope:
    """Which claims belong on a page: those of its units, those that mention its keys, and those placed on it."""

    units: Collection[int]
    keys: Collection[str]
    placements: Collection[Reference]

    @property
    def parameters(self) -> dict[str, Any]:
        """For the statements that include `wiki_reader.on_page`."""
        return {
            "units": list(self.units),
            "keys": list(self.keys),
            "placed_in": [unit for unit, _ in self.placements],
            "placed_at": [position for _, position in self.placements],
        }


@dataclass(frozen=True, kw_only=True)
class PageRules:
    """What people have decided for a team's pages."""

    old_before: date | None
    drafted: list[str | None]  # the types of page that hold only approved claims
    merges: list[PageMerge]
    # Whether there is anything to look up for each page.
    corrected: bool
    approved: bool


@dataclass(frozen=True, kw_only=True)
class WikiReader:
    db: Connection
    reader: Reader
    team: int | None  # None: every team
    approved_only: bool = False  # only approved claims
    withdrawn: bool = False  # only rejected and superseded claims, to find what takes their place

    def subjects(self, keys: Iterable[str]) -> list[DocumentSubject]:
        return self._documents("wiki_reader.subjects", keys)

    def referrers(self, addresses: Iterable[str], *, only_stubs: bool = False) -> list[DocumentSubject]:
        """The documents that link or redirect to these."""
        return self._documents("wiki_reader.stubs" if only_stubs else "wiki_reader.referrers", addresses)

    def keys_from(self, start: str, limit: int) -> list[str]:
        """In order, keys that may have a page. Every key that has one is among them."""
        return [row["key"] for row in self.rows("wiki_reader.keys", start=start, limit=limit, overview=OVERVIEW_KEY)]

    def claims(self, units: Collection[int]) -> dict[int, list[Claim]]:
        found: dict[int, list[Claim]] = {unit: [] for unit in units}
        for row in self.rows("wiki_reader.claims", units=list(units)) if units else ():
            found[row["unit_id"]].append(CLAIM.validate_json(row["record"]))
        return found

    def mentioned_by(self, units: Collection[int]) -> dict[int, list[str]]:
        found = self.rows("wiki_reader.mentioned_by", units=list(units)) if units else ()
        return {row["unit_id"]: row["keys"] for row in found}

    def occurrences(self, keys: Iterable[str]) -> dict[str, list[Occurrence]]:
        found = defaultdict(list)
        for row in self._by_keys("wiki_reader.occurrences", keys):
            found[row["key"]].append(Occurrence((row["unit_id"], row["position"]), row["weight"], row["named"]))
        return found

    def mentions(self, occurrences: Collection[Occurrence]) -> dict[Occurrence, StoredMention]:
        places, said = {occurrence.at for occurrence in occurrences}, {}
        for row in self.rows("wiki_reader.mentions", **_places(places)) if places else ():
            at, claim = (row["unit"], row.pop("position")), CLAIM.validate_json(row.pop("record"))
            if not row.pop("superseded"):
                said[at] = {"claim": claim, **row}
            elif rest := self.remaining(claim):
                said[at] = {"claim": rest, **row, "keys": []}
        return {
            occurrence: StoredMention(weight=occurrence.weight, named=occurrence.named, **said[occurrence.at])
            for occurrence in occurrences
            if occurrence.at in said
        }

    def remaining(self, claim: Claim) -> Claim | None:
        """What a decision has left of a withheld claim. Nobody has approved that."""
        return None if self.approved_only else claim.remaining()

    def keys_at(self, unit: int, parsed_text: int) -> list[str]:
        """The keys of the pages that one item of a unit may feed."""
        return [row["key"] for row in self.rows("wiki_reader.keys_at", unit=unit, rendition=parsed_text)]

    def any_entities(self) -> bool:
        """Whether a model has read anything at all, for any reader."""
        return bool(value(self.db, "wiki_reader.any_entities"))

    def entities(self, *, keys: Iterable[str] = (), units: Iterable[int] = ()) -> list[StoredEntity]:
        day, found = self.reader.as_of or date.max, []
        for row in self.rows("wiki_reader.entities", keys=texts(keys), units=list(units)):
            entity = _without(ENTITY.validate_json(row["record"]), row["withheld"])
            withheld = tuple(spot for spot in entity.placements if spot.position in row["uncounted"])
            counted = [spot for spot in entity.placements if row["overruled"] or spot not in withheld]
            if counted or not entity.placements:  # a name can assert what its claims did
                entity = replace(entity, placements=tuple(p for p in counted if (p.said or day) <= day))
                at = row["unit_id"], row["position"]
                found.append(StoredEntity(at=at, entity=entity, shared=row["shared"], withheld=withheld))
        return found

    def prominent(self, types: Iterable[str], most: int) -> list[str]:
        return [row["key"] for row in self.rows("wiki_reader.prominent", types=list(types), most=most)]

    def links(self, kind: Literal["claim", "entity"], touching: Set[Reference]) -> list[Link]:
        found = map(_link, self.rows("wiki_reader.links", kind=kind, units=list({unit for unit, _ in touching})))
        return [link for link in found if link.one in touching or link.other in touching]

    def claims_at(self, places: Collection[Reference]) -> list[StoredClaim]:
        return self._stored_claims("wiki_reader.claims_at", **_places(places))

    def claims_in(self, units: Iterable[int]) -> list[StoredClaim]:
        return self._stored_claims("wiki_reader.claims_in", units=list(units))

    def saved(self, keys: Iterable[str]) -> list[tuple[SavedAnswer, bool]]:
        """The saved answers with these keys, each with whether the whole team can read it."""
        return [(SAVED.validate_json(r["record"]), r["shared"]) for r in self._by_keys("wiki_reader.saved", keys)]

    def rules(self) -> PageRules:
        (row,) = self.rows("wiki_reader.rules")
        return PageRules(merges=[PageMerge(**merge) for merge in row.pop("merges")], **row)

    def corrections(self, page: PageScope) -> list[StoredClaim]:
        return self._stored_claims("wiki_reader.corrections", **page.parameters)

    def approvals(self, quotes: Collection[Evidence]) -> dict[Evidence, Approval]:
        """The approval of each quote that an approved claim covers, unless an unapproved claim covers it as closely."""
        approved: dict[int, list[tuple[Evidence, Approval]]] = defaultdict(list)
        doubted: dict[int, list[Evidence]] = defaultdict(list)
        for row in self.rows("wiki_reader.approvals", renditions=list({quote.parsed_text for quote in quotes})):
            claim = CLAIM.validate_json(row.pop("record"))
            if not row.pop("named") and row["reviewer"]:
                row["reviewer"] = UNNAMED
            for own in claim.quotes if row["reviewer"] else ():
                approved[own.parsed_text].append((own, Approval(**row)))
            doubted[claim.evidence.parsed_text] += [] if row["reviewer"] else [claim.evidence]
        return {
            quote: approval
            for quote in quotes
            if not quote.reworded
            for own, approval in approved[quote.parsed_text]
            if own.covers(quote)
            if not any(
                other.covers(quote) and len(other.quote) <= len(own.quote) for other in doubted[quote.parsed_text]
            )
        }

    def is_cut(self, quotes: Iterable[Evidence]) -> bool:
        """Whether any of them is rejected, superseded or a draft, or is from a description that has gone."""
        places = table(
            {"rendition": one.parsed_text, "start": one.start, "quote": one.quote, "picture": one.picture}
            for one in quotes
        )
        return bool(value(self.db, "wiki_reader.any_cut", quotes=places))

    def readable_among(self, units: Iterable[int]) -> set[int]:
        return {row["id"] for row in self.rows("wiki_reader.readable_among", units=list(units))}

    def _documents(self, query: str, keys: Iterable[str]) -> list[DocumentSubject]:
        found = []
        for row in self._by_keys(query, keys):
            subject = SUBJECT.validate_json(row["record"])
            if row["withheld"]:
                subject = replace(subject, refers=tuple(key for key in subject.refers if key not in row["withheld"]))
            found.append(DocumentSubject(unit=row["unit_id"], subject=subject, shared=row["shared"]))
        return found

    def _by_keys(self, query: str, keys: Iterable[str]) -> list[DictRow]:
        return self.rows(query, keys=texts(wanted)) if (wanted := list(keys)) else []

    def _stored_claims(self, query: str, **parameters: Any) -> list[StoredClaim]:
        return [
            StoredClaim(
                at=(r["unit_id"], r["position"]),
                claim=CLAIM.validate_json(r["record"]),
                team=r["team_id"],
                shared=r["shared"],
            )
            for r in self.rows(query, **parameters)
        ]

    def rows(self, query: str, **parameters: Any) -> list[DictRow]:
        if self.withdrawn:
            statuses = ["rejected", "superseded"]
        elif self.reader.drafts:
            statuses = ["approved", "open", "draft"]
        else:
            statuses = ["approved"] if self.approved_only else ["approved", "open"]
        return rows(self.db, query, team=self.team, standings=statuses, **self.reader.parameters, **parameters)


def _without(entity: Entity, withheld: list[str]) -> Entity:
    """`withheld` are its links and other names that only cut text gives, with the keys of those names."""
    if not withheld:
        return entity
    lists = {name: getattr(entity, name) for name in ("aliases", "former", "keys", "refers")}
    kept: dict[str, Any] = {name: tuple(v for v in values if v not in withheld) for name, values in lists.items()}
    return replace(entity, **kept)


def _places(places: Collection[Reference]) -> dict[str, list[int]]:
    return {"units": [unit for unit, _ in places], "positions": [at for _, at in places]}


def _link(row: DictRow) -> Link:
    one, other = (row["one_unit"], row["one_position"]), (row["other_unit"], row["other_position"])
    if forward := next((name for name, reverse in REVERSED.items() if reverse == row["relation"]), None):
        return Link(one=other, other=one, relation=forward)
    return Link(one=one, other=other, relation=row["relation"])
