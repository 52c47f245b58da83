"""Finds every occurrence of a string as whole words, so that Q-70 does not match Q-701, nor 500 match 1,500."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from schema.derived import Evidence
from store.search.filters import SearchFilter
from store.search.source_texts import SourceReader
from text.words import terms

MAX_PIECES = 5000
# Scripts that put no spaces between words, and so have no whole words to match.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_LETTER = rf"[^\W_{_UNSPACED}]"


@dataclass(frozen=True, kw_only=True)
class Place:
    unit: int
    quote: Evidence  # the string itself
    within: Evidence  # its paragraph, row or message


@dataclass(frozen=True, kw_only=True)
class Matches:
    string: str
    places: Sequence[Place]
    is_complete: bool


def find(sources: SourceReader, string: str, filters: SearchFilter) -> Matches:
    body = "".join(map(_pattern, string))
    before = rf"(?<!{_LETTER})" if re.match(_LETTER, string[0]) else ""
    after = rf"(?!{_LETTER})" if re.match(_LETTER, string[-1]) else ""
    before += r"(?<!\d[.,])" if string[0].isdigit() else ""
    after += r"(?![.,]\d)" if string[-1].isdigit() else ""
    whole = re.compile(before + body + after, re.IGNORECASE)
    indexed = [] if re.search(f"[{_UNSPACED}]", string) else terms(string)
    pieces = sources.matching(body, indexed, filters, MAX_PIECES + 1)
    places = [
        Place(
            unit=piece.unit,
            quote=replace(piece.quote, start=piece.quote.start + match.start(), quote=match[0]),
            within=piece.quote,
        )
        # Passages repeat a list's lead-in and a thread's opening.
        for piece in dict.fromkeys(pieces[:MAX_PIECES])
        for match in whole.finditer(piece.quote.quote)
    ]
    return Matches(string=string, places=places, is_complete=len(pieces) <= MAX_PIECES)


def _pattern(character: str) -> str:
    """Means the same to Python and to Postgres, which may know the cases of ASCII letters only."""
    if character.isascii() and character.isalnum():
        return character
    if character in "'’":
        return "['’]"
    if character.isspace():
        return r"[\s\u00a0]+"
    if character.isascii():
        return f"\\{character}"
    return f"(?:{character}|{character.lower()}|{character.upper()})"
