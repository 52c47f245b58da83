"""Joins quotes that follow one another in a source, so that an answer has the same evidence in fewer citations."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby

from compiler.verify.checked_text import Piece
from schema.derived import Evidence
from store.db import Connection
from store.raw import parsed

MAX_GAP = 4  # characters of white space between two quotes
_Line = tuple[Piece, ...]


def merged(db: Connection, lines: Sequence[_Line], *, apart: Collection[Evidence]) -> list[_Line]:
    """Joins the quotes of each sentence, and those of each run of list items from one source.

    The quotes in `apart` stay as they are. The caller must have checked that the reader can read all the quotes.
    """

    @cache
    def text_of(parsed_text: int) -> str:
        stored = parsed.stored(db, [parsed_text]).get(parsed_text)
        return stored.text if stored else ""

    def joined(left: Evidence, right: Evidence) -> Evidence | None:
        end = left.start + len(left.quote)
        if (left.parsed_text, left.page) != (right.parsed_text, right.page) or right.start - end > MAX_GAP:
            return None
        text = text_of(left.parsed_text)
        if text[end : right.start].strip() or not all(text.startswith(one.quote, one.start) for one in (left, right)):
            return None
        return replace(left, quote=text[left.start : max(end, right.start + len(right.quote))])

    def merge(pieces: Sequence[Piece]) -> Iterator[Piece]:
        spans: list[Evidence] = []
        span_of: dict[Evidence, int] = {}
        quotes = dict.fromkeys(quote for piece in pieces for quote in piece.cited if quote not in apart)
        for quote in sorted(quotes, key=lambda quote: (quote.parsed_text, quote.start)):
            if spans and (longer := joined(spans[-1], quote)):
                spans[-1] = longer
            else:
                spans.append(quote)
            span_of[quote] = len(spans) - 1
        for piece in pieces:
            cited = (spans[span_of[quote]] if quote in span_of else quote for quote in piece.cited)
            yield replace(piece, cited=tuple(dict.fromkeys(cited)))

    def merge_run(source: int | None, run: Iterable[_Line]) -> list[_Line]:
        if source is None:
            return [tuple(one for piece in line for one in merge([piece])) for line in run]
        return [(piece,) for piece in merge([piece for (piece,) in run])]

    return [line for source, run in groupby(lines, _list_source) for line in merge_run(source, run)]


def _list_source(line: _Line) -> int | None:
    """The parsed text that a sentence of a list cites, if it cites only one."""
    sources = {quote.parsed_text for quote in line[0].cited}
    listed = len(line) == 1 and (line[0].level or line[0].opens in ("bullet", "step"))
    return sources.pop() if listed and len(sources) == 1 else None
