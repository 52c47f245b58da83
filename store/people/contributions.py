"""Stores who contributed what to each document and conversation, and reads it as one reader."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from psycopg.rows import DictRow
from pydantic import TypeAdapter

from schema.contributions import Contribution, ContributionKind, name_account, stale_key
from schema.derived import Reference
from store.acl.access import Reader
from store.db import Connection
from store.db.queries import column, copy, rows, run, table, texts
from text.naming.names import EVERYDAY
from text.words import commonness, key_of

_CONTRIBUTION = TypeAdapter(Contribution)


class StoredContribution(NamedTuple):
    unit: int
    shared: bool  # whether the whole team can read it
    record: Contribution


@dataclass(frozen=True, kw_only=True)
class Identity:
    """What the directories say of one account."""

    accounts: frozenset[str]  # all of the same person
    title: str
    is_listed: bool
    has_left: bool


def accounts_of(db: Connection, parsed_texts: Iterable[int]) -> dict[int, str]:
    """The account that wrote each of these messages, or that owns each of these files, where a source says."""
    return {row["id"]: row["account"] for row in rows(db, "contributions.accounts_of", ids=list(parsed_texts))}


def stale_keys(found: Sequence[Contribution]) -> set[str]:
    """The keys that a unit with these contributions can affect."""
    names = {name for one in found for name in (one.account, one.origin) if name}
    names |= {name_account(key_of(one.name)) for one in found if one.account}
    names |= {f"{one.origin}@{one.day:%Y-%m}" for one in found if one.answered}
    return set(map(stale_key, names))


def rows_of(found: Iterable[Contribution]) -> list[tuple[Any, ...]]:
    def row(one: Contribution) -> tuple[Any, ...]:
        quote = None if one.origin else one.evidence
        return (
            one.kind,
            one.account,
            key_of(one.name) if one.account else None,
            one.origin,
            key_of(one.path) if one.origin else None,
            one.weight,
            one.ts or (one.day.toordinal() if one.day else 0),
            one.item if one.origin else f"{one.path} {one.item} {one.kind}",
            one.day if one.origin else None,
            list(one.parsed_texts),
            quote and f"[{quote.start},{quote.start + len(quote.quote)})",
            _CONTRIBUTION.dump_json(one, exclude_defaults=True).decode(),
        )

    return [*map(row, found)]


def replace_for_units(db: Connection, found: Mapping[int, Sequence[Contribution]]) -> None:
    """Gives stored units their contributions, and marks the pages that show them as stale."""
    keys = table({"id": unit, "keys": sorted(stale_keys(own))} for unit, own in found.items())
    run(db, "contributions.renew", rows=keys)
    copy(db, "extractions.copy_contributions", [(unit, *row) for unit, own in found.items() for row in rows_of(own)])


@dataclass(frozen=True)
class ContributionReader:
    db: Connection
    reader: Reader
    team: int | None

    def name_keys(self, start: str, limit: int) -> list[str]:
        """In order, the keys of people's names. They may be hidden from the reader."""
        return column(self.db, "contributions.name_keys", start=start, limit=limit)

    def accounts_named(self, keys: Collection[str]) -> list[str]:
        """The accounts that have had a name with one of these keys. They may be hidden from the reader."""
        return column(self.db, "contributions.accounts_named", keys=texts(keys))

    def channels(self, keys: Collection[str] | None = None) -> list[str]:
        """The ids of the channels that have had a name with one of these keys, or any. They may be hidden too."""
        if keys is None:
            return column(self.db, "contributions.all_channels")
        return column(self.db, "contributions.channels_named", keys=texts(keys))

    def identities(self, accounts: Collection[str]) -> dict[str, Identity]:
        found = rows(self.db, "contributions.identities", accounts=texts(accounts)) if accounts else []
        return {row.pop("account"): Identity(accounts=frozenset(row.pop("accounts")), **row) for row in found}

    def by_accounts(self, accounts: Collection[str], limit: int, *, shared: bool) -> list[StoredContribution]:
        """The latest of each account, with those that have no weight last."""
        return self._found("contributions.by_accounts", accounts, limit=limit, shared=shared)

    def files_of(self, accounts: Collection[str], limit: int, *, shared: bool) -> list[StoredContribution]:
        """The latest documents of each account, without mail."""
        return self._found("contributions.files_of", accounts, limit=limit, shared=shared)

    def in_channels(
        self, origins: Collection[str], kind: ContributionKind, limit: int | None, *, shared: bool, period: str = ""
    ) -> list[StoredContribution]:
        """The latest in each channel. A period is a year or a month, as in 2026-03."""
        return self._found("contributions.in_channels", origins, kind=kind, limit=limit, shared=shared, period=period)

    def in_units(self, units: Collection[int]) -> list[StoredContribution]:
        return [*map(_stored, self._rows("contributions.in_units", units=list(units)))]

    def answers_by_month(self, origin: str, *, shared: bool) -> dict[str, int]:
        found = self._rows("contributions.answers_by_month", origin=origin, shared=shared)
        return {row["month"]: row["count"] for row in found}

    def listed_purpose(self, origin: str) -> str:
        """What the list of channels says that one is for. Call it only for a channel that the reader can read."""
        return "".join(column(self.db, "contributions.listed_purpose", origin=origin))

    def subjects(self, found: Collection[StoredContribution]) -> list[tuple[str, Reference]]:
        """The keys that the claims of these messages are about, each with a claim's place."""
        units, own = {one.unit for one in found}, [text for one in found for text in one.record.parsed_texts]
        mentioned = self._rows("contributions.subjects", units=list(units), renditions=own) if found else []
        certain = (row for row in mentioned if commonness(row["doubtful"] or "") < EVERYDAY)
        return [(row["key"], (row["unit_id"], row["position"])) for row in certain]

    def document_keys(self, units: Collection[int]) -> dict[int, str]:
        """The key of each document's name."""
        return {row["unit_id"]: row["key"] for row in rows(self.db, "contributions.document_keys", units=list(units))}

    def owners(self, keys: Collection[str]) -> list[str]:
        """The accounts behind the documents with one of these keys. They may be hidden from the reader."""
        return column(self.db, "contributions.owners", keys=texts(keys))

    def _found(self, query: str, wanted: Collection[str], **parameters: Any) -> list[StoredContribution]:
        if not wanted or (self.reader.whole_team and not self.reader.principals and not parameters["shared"]):
            return []
        return [*map(_stored, self._rows(query, keys=texts(sorted(wanted)), **parameters))]

    def _rows(self, query: str, **parameters: Any) -> list[DictRow]:
        return rows(self.db, query, team=self.team, **self.reader.parameters, **parameters)


def _stored(row: DictRow) -> StoredContribution:
    return StoredContribution(row["unit_id"], row["shared"], _CONTRIBUTION.validate_json(row["record"]))
