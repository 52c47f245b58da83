"""Finds and loads whole documents and threads, as one reader. Rejected and draft text is in no result."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from typing import Any

from psycopg.errors import QueryCanceled
from psycopg.rows import DictRow
from pydantic import TypeAdapter

from schema.derived import Claim, Evidence
from schema.parsed_texts import ParsedText
from store.acl.access import Reader
from store.db import Connection
from store.db.queries import column, rows, run, texts
from store.raw import parsed
from store.search import sparse_rows
from store.search.filters import NO_FILTER, SearchFilter
from store.search.keyword_index import term_number

_EVIDENCE, _CLAIM = TypeAdapter(Evidence), TypeAdapter(Claim)


@dataclass(frozen=True, kw_only=True)
class UnitQuote:
    """A quote, and the document or thread that it is in."""

    unit: int
    quote: Evidence


@dataclass(frozen=True, kw_only=True)
class UnitContents:
    """The parsed texts are whole. Show nothing that lies in `cuts`."""

    unit: int
    origin: str
    parsed_texts: list[ParsedText]  # in order of time
    cuts: list[tuple[int, int, int]]  # a parsed text, a start and an end
    is_replaced: bool  # it is an earlier revision of a file
    omitted_rows: Counter[int]  # by a row's offset, how many after it were not loaded
    descriptions: list[Claim]  # of its pictures, by a model


@dataclass(frozen=True, kw_only=True)
class Activity:
    """How much was written in one channel or document, with a quote from its start and one from its end."""

    count: int
    first: Evidence
    last: Evidence


@contextmanager
def time_limit(db: Connection, seconds: float) -> Iterator[None]:
    """Raises TimeoutError if a statement of this transaction runs for longer."""
    run(db, "source_texts.limit_time", milliseconds=str(max(round(seconds * 1000), 1)))
    try:
        yield
    except QueryCanceled:
        raise TimeoutError from None


@dataclass(frozen=True, kw_only=True)
class SourceReader:
    db: Connection
    reader: Reader
    team: int | None
    with_earlier: bool = False  # `contents` also loads the replaced revisions that the reader may have

    def contents(self, units: Collection[int], near: Collection[Evidence] | None = None) -> dict[int, UnitContents]:
        """With `near`, a large table may have only the rows of those quotes."""
        found = self._rows(
            "source_texts.contents", units=list(units), with_earlier=self.with_earlier, with_drafts=False
        )
        found = [row for row in found if row["pieces"]]
        shown = {row["unit"]: [_EVIDENCE.validate_json(piece) for piece in row["pieces"]] for row in found}
        stored = parsed.stored(self.db, [piece.parsed_text for pieces in shown.values() for piece in pieces])
        contents = {}
        for row in found:
            parsed_texts, omitted = [], Counter[int]()
            for piece in sorted(shown[row["unit"]], key=lambda piece: float(piece.source.ts or 0)):
                # Rows that were cut must not be counted, and only building them tells which they are.
                if near is None or row["cuts"] or piece.source.kind == "message":
                    document = stored[piece.parsed_text].document()
                else:
                    own = [quote for quote in near if quote.parsed_text == piece.parsed_text]
                    document, omitted = sparse_rows.around(stored[piece.parsed_text], own)
                parsed_texts.append(ParsedText(id=piece.parsed_text, source=piece.source, document=document))
            contents[row["unit"]] = UnitContents(
                unit=row["unit"],
                origin=row["origin"],
                parsed_texts=parsed_texts,
                cuts=[tuple(cut) for cut in row["cuts"]],
                is_replaced=row["is_replaced"],
                omitted_rows=omitted,
                descriptions=[*map(_CLAIM.validate_json, row["descriptions"])],
            )
        return contents

    def documents(self, path: str = "", *, with_rows: bool = False) -> list[UnitQuote]:
        """The opening of each document at or below a path, in order of path."""
        return self._quotes("source_texts.documents", SearchFilter(path=path or "/"), with_rows=with_rows)

    def titled(self, title: str) -> list[UnitQuote]:
        return self._quotes("source_texts.titled", SearchFilter(path="/"), title=title)

    def of_item(self, item: str) -> list[UnitQuote]:
        return self._quotes("source_texts.of_item", item=item)

    def of_message(self, channel: str, ts: str) -> list[UnitQuote]:
        return self._quotes("source_texts.of_message", SearchFilter(channel=channel), ts=ts)

    def linked(self, addresses: Collection[str]) -> dict[str, Evidence]:
        """The opening of the document that each address key leads to."""
        found = self._rows("source_texts.linked", keys=texts(addresses)) if addresses else []
        return {row["key"]: _EVIDENCE.validate_json(row["piece"]) for row in found}

    def known_names(self, names: Collection[str]) -> set[str]:
        """Those of these names that an account has. Pass only names from text that the reader can read."""
        return set(column(self.db, "source_texts.known_names", names=texts(names))) if names else set()

    def threads(self, filters: SearchFilter) -> list[int]:
        """The threads with a message that passes the filter, earliest first."""
        return [row["unit_id"] for row in self._rows("source_texts.threads", filters)]

    def channels(self) -> list[Activity]:
        return self._activity("source_texts.channels", NO_FILTER)

    def writings(self, author: str) -> list[Activity]:
        """For each person of this name, what they wrote in each channel and document."""
        return self._activity("source_texts.writings", SearchFilter(author=author))

    def matching(self, pattern: str, terms: Collection[str], filters: SearchFilter, limit: int) -> list[UnitQuote]:
        """The pieces of passages that match a regular expression. `terms` that every match has make it quick."""
        query = "source_texts.with_terms" if terms else "source_texts.with_pattern"
        return self._quotes(query, filters, pattern=pattern, terms=[*map(term_number, terms)], limit=limit)

    def earlier_among(self, parsed_texts: Iterable[int]) -> set[int]:
        """Those of these parsed texts that are replaced revisions which the reader may have."""
        return {row["rendition_id"] for row in self._rows("source_texts.earlier_among", renditions=list(parsed_texts))}

    def by_substance(self, threads: Sequence[int], start: date, end: date) -> list[int]:
        """Sorts threads by how much they state in this period. Among equals, the later comes first."""
        found = self._rows("source_texts.by_substance", units=list(threads), start=start, end=end)
        return [row["id"] for row in found]

    def _activity(self, query: str, filters: SearchFilter) -> list[Activity]:
        load = _EVIDENCE.validate_json
        return [
            Activity(count=row["count"], first=load(row["first"]), last=load(row["last"]))
            for row in self._rows(query, filters)
        ]

    def _quotes(self, query: str, filters: SearchFilter = NO_FILTER, **parameters: Any) -> list[UnitQuote]:
        found = self._rows(query, filters, **parameters)
        return [UnitQuote(unit=row["unit"], quote=_EVIDENCE.validate_json(row["piece"])) for row in found]

    def _rows(self, query: str, filters: SearchFilter = NO_FILTER, **parameters: Any) -> list[DictRow]:
        return rows(self.db, query, team=self.team, **self.reader.parameters, **filters.parameters, **parameters)
