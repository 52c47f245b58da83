"""Checks that every quote is at its stated place in the source. Nothing is stored otherwise."""

from collections.abc import Iterable, Iterator

from schema.derived import Evidence, Passage
from schema.parsed_texts import Unit


class UnsupportedQuoteError(Exception):
    """An extractor cited text that its unit does not hold."""


def is_at(text: str, start: int, quote: str) -> bool:
    return bool(quote.strip()) and start >= 0 and text.startswith(quote, start)


def check(unit: Unit, cited: Iterable[Evidence]) -> None:
    texts = {parsed_text.id: parsed_text.text for parsed_text in unit.parsed_texts}
    for evidence in cited:
        if not is_at(texts.get(evidence.parsed_text, ""), evidence.start, evidence.quote):
            raise UnsupportedQuoteError(f"{evidence.source.path} has no such quote at {evidence.start}")


def checked_passages(unit: Unit, passages: Iterable[Passage]) -> Iterator[Passage]:
    for passage in passages:
        check(unit, passage.pieces)
        yield passage
