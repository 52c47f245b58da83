"""Words a passage for the small models, which learn nothing from a table's figures and repeated headers."""

import re
from collections.abc import Iterable, Iterator

from schema.derived import Evidence, Passage
from text.words import readable

_FIGURE = re.compile(r"\W*(?:\d[\d,.]*)?\W*")


def text(passage: Passage) -> str:
    if not passage.rows:
        return readable(passage.text)
    return "\n".join([readable(passage.context), *filter(None, lines(passage, passage.pieces))])


def lines(passage: Passage, pieces: Iterable[Evidence]) -> Iterator[str]:
    """A line for each of these pieces. A row keeps its words, less the cells that an earlier row had."""
    seen: set[str] = set()
    for piece in pieces:
        if piece.start not in passage.rows:
            yield readable(piece.quote)
            continue
        first, *cells = piece.quote.split("; ")
        named = ((header, value) for header, _, value in (cell.rpartition(": ") for cell in cells))
        kept = (
            header if _FIGURE.fullmatch(value) else f"{header}: {value}".removeprefix(": ") for header, value in named
        )
        new = [cell for cell in dict.fromkeys(kept) if cell and cell not in seen]
        seen.update(new)
        yield readable("; ".join([first, *new]))
