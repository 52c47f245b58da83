"""Scores a passage for a query, from the models' scores and from the words that the two share."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import log

from answers.retrieve.queries.query import Query
from schema.derived import Passage
from text.word_lists import FUNCTION_WORDS
from text.words import WORD, terms

# In the reranker's logits. `python -m bench.quality.fit_weights` fits them, and `features` says what each is.
# The first set chooses what the reranker reads, and the second is added to its logit.
FIRST_WEIGHTS = {
    "similarity": 26.0,
    "row_label": 15.6,
    "coverage": 2.0,
    "related": 18.0,
    "pairs": 6.3,
    "title": 3.3,
    "missing_names": -1.2,
    "length": 0.7,
}
WEIGHTS = {
    "similarity": 26.3,
    "row_label": 21.1,
    "coverage": -3.2,
    "related": 16.3,
    "pairs": 6.8,
    "title": 4.7,
    "missing_names": -1.3,
    "length": 1.5,
}
# For having an id that the query gives, and for being about another id, year or document than the query.
EXACT_MATCH, MISMATCH = 12.0, -6.0
MIN_COVERAGE, SURE_SIMILARITY, NEAR_SIMILARITY, MIN_LOGIT, MIN_LOGIT_IF_NEAR = 0.4, 0.4, 0.25, -8.0, -11.2


@dataclass(frozen=True, kw_only=True)
class PassageTerms:
    pieces: Sequence[Sequence[str]]
    context: frozenset[str]  # of the title, headings and speakers
    document: frozenset[str]  # of the title and the document's other names
    all: frozenset[str]


def passage_terms(query: Query, passage: Passage) -> PassageTerms:
    whole, source = passage.text, passage.pieces[0].source
    pieces = [terms(query.adapted(piece.quote, whole)) for piece in passage.pieces]
    speakers = " ".join({piece.source.author or "" for piece in passage.pieces})
    context = frozenset(terms(f"{query.adapted(passage.context, whole)} {speakers}"))
    named = terms(query.adapted(f"{source.title} {passage.names}", whole))
    document = frozenset([*named, *_run_together(query, named)])
    return PassageTerms(pieces=pieces, context=context, document=document, all=context.union(document, *pieces))


def _run_together(query: Query, named: Sequence[str]) -> Iterable[str]:
    """The terms of two words of the query that a file's name has as one, as "BESTBUY" has "Best Buy"."""
    for pair in pairwise(WORD.findall(query.text)):
        if pair[0].lower() not in FUNCTION_WORDS and any(joined in named for joined in terms("".join(pair))[:1]):
            yield from terms(" ".join(pair))


def features(query: Query, passage: Passage, own: PassageTerms, similarity: float, related: float) -> dict[str, float]:
    """None depends on other passages, so that what a reader cannot read has no part in a score."""
    asked = set(pairwise(query.terms))
    pairs = {pair for piece in (*own.pieces, terms(passage.context)) for pair in pairwise(piece)}
    labels = (label(piece.quote) for piece in passage.pieces if piece.start in passage.rows)
    return {
        "similarity": similarity,  # the embedder's cosine
        "coverage": query.coverage(own.all),
        "related": related,  # the same, in words of like meaning
        "pairs": len(asked & pairs) / max(len(asked), 1),  # words that stand side by side in both
        "title": query.coverage(own.document),
        "row_label": max((query.share_of(named) * query.coverage(named) for named in labels), default=0),
        "missing_names": min(len(query.names - own.all), 2),
        "missing_subject": bool(query.topic - own.all),
        "length": log(len(passage.text) / 500),
    }


def label(row: str) -> set[str]:
    """The terms of a row's first value, which says what the row is about."""
    return set(terms(row.partition("; ")[0].rpartition(": ")[2 if "; " in row else 0]))


def weighted(found: Mapping[str, float], weights: Mapping[str, float]) -> float:
    return sum(weight * found[name] for name, weight in weights.items())


def exactness(query: Query, passage: Passage) -> float:
    """What a passage gains for the query's ids, or loses for having others in their place."""
    text = passage.text
    return sum(
        (EXACT_MATCH * identifier.is_strict)
        if identifier.is_in(passage)
        else MISMATCH * identifier.rules_out(passage, text)
        for identifier in query.identifiers
    )


def is_related(query: Query, passage: Passage, found: Mapping[str, float], logit: float | None) -> bool:
    """Whether the passage has anything to do with the query. The models give even nonsense a nearest passage."""
    if found["coverage"] >= MIN_COVERAGE or found["similarity"] >= SURE_SIMILARITY or exactness(query, passage) > 0:
        return True
    least = MIN_LOGIT_IF_NEAR if found["similarity"] >= NEAR_SIMILARITY else MIN_LOGIT
    return (query.has_words or found["coverage"] > 0) and logit is not None and logit >= least


def of_other_documents(query: Query, passages: Sequence[Passage], own: Sequence[PassageTerms]) -> list[bool]:
    """For each passage, whether the query names another of these documents in place of its own.

    "Travel policy" is named in place of "Parking policy" by a query that has "travel" and lacks "parking".
    """
    if query.subjects.difference(*(mine.all for mine in own)):  # it asks about somebody whom none of them mentions
        return [True] * len(passages)
    asked = set(query.terms)
    documents = {passage.pieces[0].source: mine for passage, mine in zip(passages, own, strict=True)}
    titles = {source.title: set(terms(source.title)) for source in documents if source.kind == "file"}
    named = {source.title: asked & mine.document for source, mine in documents.items()}

    def is_named_instead(other: str, title: str, mine: PassageTerms) -> bool:
        different = titles[other] - titles[title]
        is_spelled_out = titles[other] <= asked and len(titles[other]) > 1
        naming = different & asked if is_spelled_out else named[other] & query.names
        is_alike = bool(titles[other] & titles[title]) and not (titles[title] - titles[other]) & asked
        return is_alike and bool(naming) and not naming <= mine.all

    return [
        (title := passage.pieces[0].source.title) in titles
        and any(is_named_instead(other, title, mine) for other in titles)
        for passage, mine in zip(passages, own, strict=True)
    ]
