"""Stores how documents and threads use names, and counts that over the sources that a reader can see."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from schema.derived import Claim, Mention
from schema.names import NameUse, Usage
from store.db import Connection
from store.db.queries import copy, run, table, texts
from store.wiki.extractions import UnitRows
from store.wiki.wiki_reader import WikiReader


@dataclass(frozen=True, kw_only=True)
class NameCounts:
    key: str
    uses: list[tuple[str, Usage, int]]  # each spelling and usage in the sources' prose, with how often
    sources: frozenset[int]  # up to ten of the units that use it as a name
    spellings: list[str]  # one for each statement that writes it as a name
    statements: int
    about: int  # those that open with it or define it
    lower: float  # the statements that have it in lower case, of which one in chat counts for little
    speaks: bool  # somewhere it says or is told something, as a person does


class Renewal(NamedTuple):
    claims: Sequence[tuple[Claim, Sequence[Mention]]]
    uses: Sequence[NameUse]


def counts(view: WikiReader, keys: Collection[str]) -> list[NameCounts]:
    """For those of the keys that a source writes as a name."""
    found = view.rows("names.counts", keys=texts(keys)) if keys else []
    for row in found:
        row["uses"] = [(name, Usage(usage), times) for name, usage, times in row["uses"]]
        row["sources"] = frozenset(row["sources"])
    return [NameCounts(**row) for row in found]


def added_to(made: UnitRows, uses: Sequence[NameUse]) -> UnitRows:
    keys = sorted({*made.columns["keys"], *(use.key for use in uses)})
    return replace(made, columns=made.columns | {"keys": keys}, parts=made.parts | {"copy_name_uses": _rows(uses)})


def renew(db: Connection, units: Mapping[int, Renewal]) -> None:
    """After an upgrade. Each stored claim stays, and gets the mentions of the extracted claim that has its quote."""
    for unit, (claims, uses) in units.items():
        given = (
            {
                "rendition": claim.evidence.parsed_text,
                "start": claim.evidence.start,
                "quote": claim.evidence.quote,
                "voice": claim.voice,
                "mentions": [[mention.key, mention.name, int(mention.weight), mention.named] for mention in found],
            }
            for claim, found in claims
        )
        run(db, "names.renew", unit=unit, claims=table(given))
        copy(db, "extractions.copy_name_uses", [(unit, *row) for row in _rows(uses)])
        keys = {use.key for use in uses} | {mention.key for _, found in claims for mention in found}
        run(db, "names.add_keys", rows=table({"unit": unit, "key": key} for key in keys))


def _rows(uses: Sequence[NameUse]) -> list[tuple[object, ...]]:
    return [(use.key, use.name, int(use.usage), use.said, use.times) for use in uses]
