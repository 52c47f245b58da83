"""Builds a cited answer from the sources' own sentences, or declines."""

from collections.abc import Iterator, Sequence

from answers.drafts import Draft
from answers.extractive import excerpts
from answers.extractive.read_statements import Excerpt
from answers.retrieve.rankers import SearchModels
from answers.retrieve.search import Hit
from compiler.verify.checked_text import Piece
from text.attribution import quoted_mail_note

DISAGREES = "Another source disagrees: "


def answer(models: SearchModels, question: str, hits: Sequence[Hit]) -> Draft:
    chosen = excerpts.choose(models, question, hits)
    disputed = [chosen[0], *others] if (others := [excerpt for excerpt in chosen if excerpt.disagrees]) else []
    pieces = [as_piece(excerpt, disputed=excerpt in disputed) for excerpt in chosen]
    return Draft(lines=[(piece,) for piece in (*pieces, *(_definitions(chosen) if chosen else ()))])


def _definitions(chosen: Sequence[Excerpt]) -> Iterator[Piece]:
    """Explains why the answer calls something by another name than the question does."""
    hit = chosen[0].hit
    for other in hit.query.other_names_in(hit.passage.text)[:1]:
        if not any(other.definition.evidence.overlaps(excerpt.evidence) for excerpt in chosen):
            yield as_piece(Excerpt(evidence=other.definition.evidence, hit=hit), disputed=False)


def as_piece(excerpt: Excerpt, *, disputed: bool) -> Piece:
    """Turns an excerpt into a sentence of the answer."""
    source, quote = excerpt.evidence.source, " ".join(excerpt.evidence.quote.split())
    is_quoted_mail = excerpt.evidence.is_quoted_mail
    if is_quoted_mail:
        text = f"“{quote}” ({quoted_mail_note(source)})"
    elif source.kind == "file":
        text = f"{quote} (from a source marked outdated)" if source.outdated else quote
    else:
        # A message may have been true only on its day, so give the date.
        text = f"“{quote}” ({source.author or source.title}, {source.dated})"
    lead = DISAGREES if excerpt.disagrees else ""
    attributed = source.kind == "message" or is_quoted_mail
    return Piece(text=lead + text, cited=[excerpt.evidence], attributed=attributed, disputed=disputed)
