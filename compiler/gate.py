"""The gate: nothing is stored unless its quote stands where it says."""

from schema.derived import Extraction
from schema.renditions import Unit


class UnsupportedQuoteError(Exception):
    """An extractor cited text that its unit does not hold."""


def stands(text: str, start: int, quote: str) -> bool:
    return bool(quote.strip()) and start >= 0 and text.startswith(quote, start)


def check(unit: Unit, extraction: Extraction) -> None:
    texts = {rendition.id: rendition.text for rendition in unit.renditions}
    cited = [quote for claim, _ in extraction.claims for quote in claim.quotes]
    cited += [piece for passage in extraction.passages for piece in passage.pieces]
    for evidence in cited:
        if not stands(texts.get(evidence.rendition, ""), evidence.start, evidence.quote):
            raise UnsupportedQuoteError(f"{evidence.source.path} has no such quote at {evidence.start}")
