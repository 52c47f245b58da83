"""A cited answer in the sources' own words, or a refusal."""

from collections.abc import Sequence

from answers.drafts import Draft, Piece
from answers.extractive import excerpts
from answers.extractive.excerpts import Excerpt
from answers.retrieve.rankers import SearchModels
from answers.retrieve.search import Hit

DISAGREES = "Another source disagrees: "


def answer(models: SearchModels, question: str, hits: Sequence[Hit]) -> Draft:
    chosen = excerpts.choose(models, question, hits)
    disputed = [chosen[0], *others] if (others := [each for each in chosen if each.disagrees]) else []
    return Draft(lines=[(worded(each, disputed=each in disputed),) for each in chosen])


def worded(excerpt: Excerpt, *, disputed: bool) -> Piece:
    source, quote = excerpt.evidence.source, " ".join(excerpt.evidence.quote.split())
    if source.kind == "file":
        text = quote + " (from a source marked outdated)" * source.outdated
    else:
        # Chat is true only of its day.
        text = f"“{quote}” ({source.author or source.title}, {source.dated})"
    lead = DISAGREES if excerpt.disagrees else ""
    return Piece(text=lead + text, cited=[excerpt.evidence], attributed=source.kind == "message", disputed=disputed)
