"""Stores and matches the titles, aliases and summaries by which search finds pages."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from schema.derived import Claim, SavedAnswer, Subject
from store.acl.access import Reader
from store.db import Connection
from store.db.queries import column, rows, run, table, texts, value
from store.wiki.extractions import CLAIM, SAVED, SUBJECT, unit_key
from text.words import key_of, terms

# A document's summary is one of its first claims.
OPENING_CLAIMS = 120


@dataclass(frozen=True, kw_only=True)
class PageEntry:
    """Describes a document (`unit`), a saved answer, a stored page (`slug`), or else a page that only some have."""

    key: str
    names: Sequence[str]  # the title, then the aliases
    summary: str = ""
    kind: str | None = None
    unit: int | None = None
    answer: str | None = None
    slug: str | None = None
    units: Sequence[int] | None = None  # those that the page is named from


@dataclass(frozen=True, kw_only=True)
class PageQuery:
    """Matches an entry that has all of `terms`, or a name that has two adjacent ones or one of `keys`."""

    terms: Sequence[str]
    prefix: str | None  # may stand for the last term
    whole: str  # the key of the whole query
    keys: Collection[str]


@dataclass(frozen=True, kw_only=True)
class StoredLine:
    slug: str
    title: str
    summary: str
    revisions: list[int]


def add(db: Connection, team: int, entries: Iterable[PageEntry]) -> None:
    records = [
        vars(entry)
        | {
            "name_keys": [*map(key_of, entry.names)],
            "name_terms": terms(" ".join(entry.names)),
            "terms": terms(" ".join([*entry.names, entry.summary])),
        }
        for entry in entries
    ]
    if records:
        run(db, "page_index.add", team=team, rows=table(records))


def take_documents(db: Connection, team: int, units: list[int]) -> list[tuple[int, Subject, list[Claim]]]:
    """Drops the entries of the team's documents among these units. Returns each with its opening claims."""
    found = rows(db, "page_index.documents", team=team, units=units, claims=OPENING_CLAIMS)
    run(db, "page_index.drop_documents", units=[row["unit_id"] for row in found])
    return [
        (row["unit_id"], SUBJECT.validate_json(row["record"]), [*map(CLAIM.validate_json, row["claims"])])
        for row in found
    ]


def set_answer(db: Connection, team: int, answer: SavedAnswer) -> None:
    run(db, "page_index.drop_answer", id=answer.id)
    entry = PageEntry(key=key_of(answer.title), names=[answer.title], summary=answer.question, answer=answer.id)
    add(db, team, [entry])


def unindexed_answers(db: Connection, team: int) -> list[SavedAnswer]:
    return [*map(SAVED.validate_json, column(db, "page_index.unindexed_answers", team=team))]


def take_restricted(db: Connection, team: int, keys: Iterable[str], units: list[int]) -> list[str]:
    """Drops the entries of restricted pages that have these keys or are named from these units. Returns their keys."""
    return column(db, "page_index.take_restricted", team=team, keys=texts(keys), units=units)


def has_restricted(db: Connection, team: int) -> bool:
    """Whether the team has an item that not all its members can read."""
    return bool(value(db, "page_index.has_restricted", team=team))


def matching(
    db: Connection, reader: Reader, teams: list[int], query: PageQuery, limit: int
) -> list[tuple[int, PageEntry]]:
    """Each with its team: first those that match by name, then by summary. The reader may not have all these pages."""
    # A term holds only letters and digits, so it needs no escaping.
    parts = [f"'{term}'" for term in query.terms]
    if query.prefix:
        parts[-1] = f"({parts[-1]} | '{query.prefix}':*)"
    pairs = " | ".join(f"('{first}' & '{second}')" for first, second in pairwise(query.terms))
    wanted = {"all": " & ".join(parts), "pairs": pairs, "whole": query.whole, "keys": texts(query.keys)}
    found = rows(db, "page_index.matching", team=None, teams=teams, limit=limit, **wanted, **reader.parameters)
    return [
        (row.pop("team_id"), PageEntry(unit=row.pop("unit_id"), answer=row.pop("answer_id"), **row)) for row in found
    ]


def stored_lines(db: Connection, reader: Reader, entries: Sequence[tuple[int, PageEntry]]) -> dict[int, StoredLine]:
    """By position, the stored pages of those entries for which the team's page is current and open to the reader."""
    wanted = (
        {"at": at, "team": team, "key": entry.key, "slug": entry.slug, "unit": entry.unit}
        for at, (team, entry) in enumerate(entries)
    )
    teams = list({team for team, _ in entries})
    found = rows(db, "page_index.stored", teams=teams, rows=table(wanted), **reader.parameters)
    return {row.pop("at"): StoredLine(**row) for row in found}


def is_screened(db: Connection, unit: int) -> bool:
    """Whether a review or a draft rule bears on the claims that a document's summary was chosen from, or did lately."""
    return bool(value(db, "page_index.is_screened", unit=unit, claims=OPENING_CLAIMS, key=unit_key(unit)))


def numbered(db: Connection, revisions: Iterable[int]) -> set[tuple[str, int]]:
    """The item and the number of each revision, as the audit log takes them."""
    return {(row["public_id"], row["number"]) for row in rows(db, "page_index.revisions", revisions=list(revisions))}
