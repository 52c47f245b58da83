"""Has a model read the best passages, and scores each of their statements as an answer."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import log

from answers.retrieve import related_words, scoring, shorten_passages
from answers.retrieve.queries.query import Query
from answers.retrieve.rankers import SearchModels
from answers.retrieve.search import Hit
from inference.span_reader import UNREAD, QaModel, Span
from schema.derived import Evidence
from text import chat_statements, sentences
from text.word_lists import CALENDAR, FUNCTION_WORDS
from text.words import WORD, readable, terms

# The characters that are read of the best passage, and of each next one that scores within the margin.
READ_SIZES, PASSAGE_MARGIN = (900, 600, 450, 350), 9.0
# `python -m bench.quality.fit_weights` fits both, and `_features` says what each is. The first chooses among the
# statements. The second gives the log odds that the answer which opens with the chosen one is right. Its
# penalties for another subject, place or kind are stricter than the fitted ones, since few questions test them.
CHOICE = {
    "span": 0.29,
    "passage": 0.13,
    "own_label": 4.0,
    "own_related": 3.0,
    "lacks_figure": -0.68,
    "row_span": -0.21,
    "is_row": -2.8,
    "row_coverage": 4.1,
    "asked_before": 3.5,
    "similarity": 3.0,
    "no_answer": 0.07,
    "echo": -1.4,
    "rarest_missing": -0.47,
}
CONFIDENCE = {
    "span": 0.16,
    "no_answer": 0.016,
    "statement": 0.095,
    "passage": 0.028,
    "lead": 0.27,
    "echo": -0.42,
    "in_heading": -0.56,
    "own_coverage": -3.5,
    "related": 1.7,
    "full_coverage": 1.0,
    "rarest_missing": -0.27,
    "unsaid": -0.5,
    "unsaid_if_dated": -1.4,
    "missing_subject": -0.47,
    "missing_place": -1.2,
    "other_of_its_kind": -1.2,
    "row_coverage": 1.1,
    "row_span": -0.076,
    "question_length": 0.43,
    "is_open": -0.82,
    "is_terse": 0.5,
    "constant": -1.1,
}
# Without the question-answering model, either the best statement's score must reach the first, or its passage's
# the second. Shared words do not count, since the question may be in another language.
MIN_STATEMENT, MIN_PASSAGE, SIMILARITY_WEIGHT = 6.0, 9.0, 15
MAX_LEAD = 4.0
_HEADER = re.compile(r"(?:^|; )([^:;]{1,40}): ")
_PLACE = re.compile(r"(?:\b(?:in|at|for|from) (?:the )?|['’]s )([A-Z][a-z]+)")
_CALENDAR_TERMS = frozenset(terms(" ".join(CALENDAR)))
_OPEN = re.compile(r"(?i)\b(who|whom|whose|what|which|when|where|why|how)\b")
_QUANTITY = re.compile(r"(?i)\bhow (?!do|does|did|can|could|should|to|is|are|was|will|would)\w+|\bwhen\b")


@dataclass(frozen=True, kw_only=True)
class Excerpt:
    evidence: Evidence
    hit: Hit
    disagrees: bool = False

    @property
    def is_row(self) -> bool:
        return self.evidence.start in self.hit.passage.rows


@dataclass(frozen=True, kw_only=True)
class ScoredExcerpt:
    excerpt: Excerpt
    score: float  # a log probability, up to a constant
    features: Mapping[str, float]


def excerpts_of(hit: Hit) -> list[Excerpt]:
    found = shorten_passages.statements(hit.passage)
    return [Excerpt(evidence=evidence, hit=hit) for evidence in found if _says_something(evidence, hit)]


def _says_something(statement: Evidence, hit: Hit) -> bool:
    if statement.is_quoted_mail:  # "On Monday, Ann wrote:"
        return not (statement == hit.passage.pieces[0] and statement.quote.endswith(":"))
    return statement.source.kind == "file" or not chat_statements.is_pleasantry(statement.quote)


def scored(models: SearchModels, query: Query, groups: Sequence[Sequence[Excerpt]]) -> list[ScoredExcerpt]:
    """Scores those of each passage's excerpts that there is time to read, best first."""
    close = [group for group in groups if group[0].hit.score >= groups[0][0].hit.score - PASSAGE_MARGIN]
    read = []
    for group, size in zip(close, READ_SIZES, strict=False):
        kept = shorten_passages.best_statements(query, group[0].hit.passage, [one.evidence for one in group], size)
        read.append([excerpt for excerpt in group if excerpt.evidence in kept])
    qa = models.load_qa()
    found = (
        _by_qa(qa, models, query, read) if qa else _by_reranker(models, query, [one for group in read for one in group])
    )
    return sorted(found, key=lambda one: -one.score)


def _by_reranker(models: SearchModels, query: Query, found: Sequence[Excerpt]) -> Iterator[ScoredExcerpt]:
    logits = models.reranker.scores(query.text, [_alone(query, excerpt) for excerpt in found])
    for excerpt, logit in zip(found, logits, strict=True):
        yield ScoredExcerpt(excerpt=excerpt, score=(logit + excerpt.hit.score) / 2, features={"statement": logit})


def _by_qa(
    qa: QaModel, models: SearchModels, query: Query, groups: Sequence[Sequence[Excerpt]]
) -> Iterator[ScoredExcerpt]:
    read = [[_adapted(query, group[0], group[0].hit.passage.context), *_lines(query, group)] for group in groups]
    for group, (heading, *spans) in zip(groups, qa.spans(_as_question(query.text), read), strict=True):
        hit = group[0].hit
        known = scoring.passage_terms(query, hit.passage)
        # For a follow-up, the passage was found with the earlier question's words too.
        texts = [[hit.passage.text], *([hit.passage.context, excerpt.evidence.quote] for excerpt in group)]
        whole, *related = related_words.shares(models.words, query, texts)
        shared = scoring.features(query, hit.passage, known, hit.features["similarity"], whole) | {"passage": hit.score}
        # A heading that only repeats the question is no answer.
        heading = heading if query.share_of(set(terms(heading.text))) < 0.5 else replace(heading, logit=UNREAD)
        for at, (excerpt, span) in enumerate(zip(group, spans, strict=True)):
            # An answer that is the heading itself counts for the first statement under it.
            in_heading = not at and heading.logit > span.logit
            own = _features(query, excerpt, heading if in_heading else span, known, group[at - 1] if at else None)
            features = {**shared, **own, "in_heading": in_heading, "own_related": related[at]}
            yield ScoredExcerpt(excerpt=excerpt, score=scoring.weighted(features, CHOICE), features=features)


def _as_question(text: str) -> str:
    """The model was trained on whole questions, and makes nothing of a few keywords."""
    is_whole = _OPEN.search(text) or text.split()[0].lower() in FUNCTION_WORDS
    return text if is_whole else f"What is the {text.rstrip('?. ')}?"


def _lines(query: Query, group: Sequence[Excerpt]) -> Iterator[str]:
    speaker = None
    for excerpt in group:
        source, text = excerpt.evidence.source, _adapted(query, excerpt, excerpt.evidence.quote)
        author = source.author if source.kind == "message" else None
        yield f"{author}: {text}" if author and author != speaker else text
        speaker = author


def _adapted(query: Query, excerpt: Excerpt, text: str) -> str:
    return readable(query.adapted(text, excerpt.hit.passage.text))


def _features(
    query: Query, excerpt: Excerpt, span: Span, known: scoring.PassageTerms, before: Excerpt | None
) -> dict[str, float]:
    quote = _adapted(query, excerpt, excerpt.evidence.quote)
    coverage = query.coverage(known.context.union(known.document, terms(quote)))
    asked = before.evidence.quote if before and sentences.is_question(before.evidence.quote) else ""
    # A year may only have chosen the version, and a yes-or-no question brings a figure to compare.
    given = [one.value for one in query.identifiers if excerpt.hit.version.settles(one)]
    given += [] if _OPEN.search(query.text) else re.findall(r"[$€£] ?[\d,.]+", query.text)
    present = known.all.union(terms(" ".join(given)))
    return {
        "span": span.logit,  # for the likeliest answer that begins in the statement
        "no_answer": span.no_answer,
        "echo": query.share_of(set(terms(span.text))),  # that answer only repeats the question
        "lacks_figure": bool(_QUANTITY.search(query.text)) and not sentences.has_figure(span.text),
        "own_coverage": coverage,
        "rarest_missing": max((weight for term, weight in query.weights.items() if term not in present), default=0),
        "asked_before": query.coverage(terms(asked)),
        # The model reads a row badly, so there the words count for more.
        "is_row": excerpt.is_row,
        "row_span": excerpt.is_row * span.logit,
        "row_coverage": excerpt.is_row * coverage,
        "own_label": excerpt.is_row * query.share_of(scoring.label(quote)),
    }


def verified(
    models: SearchModels, query: Query, best: ScoredExcerpt, rivals: Sequence[ScoredExcerpt]
) -> dict[str, float]:
    """The chosen statement's features, with those that are worked out for it alone."""
    hit, quote = best.excerpt.hit, best.excerpt.evidence
    known = scoring.passage_terms(query, hit.passage)
    # As "policy" is for "Travel policy", and "region" for a row with "Region: North".
    title = terms(quote.source.title)
    kinds = {
        *title[1:][-1:],
        *(term for header in _HEADER.findall(quote.quote) if best.excerpt.is_row for term in terms(header)),
    }
    own = known.context.union(known.document, terms(quote.quote)) if best.excerpt.is_row else known.all
    others = (
        one.score for one in rivals if one is not best and (one.excerpt.is_row or one.excerpt.hit.unit != hit.unit)
    )
    unsaid = _share_unsaid(query, best.excerpt, known)
    is_dated = quote.source.kind == "file" and any(identifier.kind == "year" for identifier in query.identifiers)
    return {
        **best.features,
        "unsaid": unsaid,
        "unsaid_if_dated": unsaid * is_dated,
        "missing_place": bool(set(terms(" ".join(_PLACE.findall(query.text)))) - known.all - _CALENDAR_TERMS),
        "other_of_its_kind": any(kind in kinds and which not in own for which, kind in _compounds(query.text)),
        "lead": min(best.score - max(others, default=best.score - MAX_LEAD), MAX_LEAD),  # over other sources and rows
        "is_terse": _as_question(query.text) != query.text,
        "full_coverage": best.features["own_coverage"] > 0.99,
        "statement": models.reranker.scores(query.text, [_alone(query, best.excerpt)])[0],
        "is_open": bool(_OPEN.search(query.text)),  # the model cannot judge a yes-or-no question or a bare topic
        "question_length": log(min(len(query.text.split()), 20) or 1),
        "constant": 1,
    }


def _share_unsaid(query: Query, excerpt: Excerpt, known: scoring.PassageTerms) -> float:
    """Of the question's topic. A company's name and a date are on every page of its report, so they do not count."""
    aside = known.document | _CALENDAR_TERMS
    topic = {term: weight for term, weight in query.weights.items() if term.isalpha() and term not in aside}
    said = known.context.union(terms(_adapted(query, excerpt, excerpt.evidence.quote)))
    return sum(weight for term, weight in topic.items() if term not in said) / (sum(topic.values()) or 1)


def _compounds(text: str) -> Iterator[tuple[str, str]]:
    """The terms of each two words that stand side by side."""
    for pair in pairwise(WORD.findall(text)):
        if len(both := terms(" ".join(pair))) == 2:
            yield both[0], both[1]


def confidence(models: SearchModels, query: Query, ranked: Sequence[ScoredExcerpt]) -> float:
    """The log odds that an answer which opens with the first of these statements is right."""
    best = ranked[0]
    if "no_answer" in best.features:
        return scoring.weighted(verified(models, query, best, ranked), CONFIDENCE)
    hit = best.excerpt.hit
    passage = (hit.logit or 0) + SIMILARITY_WEIGHT * hit.features["similarity"]
    return max(best.features["statement"] + passage - MIN_STATEMENT, passage - MIN_PASSAGE)


def _alone(query: Query, excerpt: Excerpt) -> str:
    return "\n".join([_adapted(query, excerpt, excerpt.hit.passage.context), *_lines(query, [excerpt])])
