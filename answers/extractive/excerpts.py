"""Chooses the few sentences of the best passages that answer a question."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from answers.retrieve.rankers import SearchModels
from answers.retrieve.search import Hit
from compiler.link import conflicts_and_duplicates
from inference.reranker import Reranker
from inference.span_reader import QaModel
from schema.derived import Evidence, Passage
from text import chat_statements, sentences
from text.words import readable

MAX_PASSAGES, MAX_ANSWER_LENGTH = 3, 500
# In logits below the best: a passage within the first margin is read, and a statement within the second is quoted.
PASSAGE_MARGIN, STATEMENT_MARGIN = 6.0, 18.0
# The characters added by a citation mark, and by the quotation marks and date of a chat message.
MARK_LENGTH, ATTRIBUTION_LENGTH = 5, 17
# Pairs of scores, of which either the best statement must reach the first or the best passage the second. Higher
# values decline more questions, rightly and wrongly. The QA model cannot judge a yes-or-no question or a bare topic.
MIN_OPEN_QUESTION, MIN_OTHER_QUERY, MIN_WITHOUT_QA = (-0.5, 12.0), (float("inf"), 6.0), (6.0, 9.0)
_OPEN = re.compile(r"(?i)\b(who|whom|whose|what|which|when|where|why|how)\b")
_HOW = re.compile(r"(?i)\bhow (do|can|should|to)\b|\b(steps|procedure)\b")


@dataclass(frozen=True, kw_only=True)
class Excerpt:
    evidence: Evidence
    hit: Hit
    disagrees: bool = False


def choose(models: SearchModels, question: str, hits: Sequence[Hit]) -> list[Excerpt]:
    """Returns the excerpts to quote, or none if the sources do not seem to answer the question."""
    close = [hit for hit in hits[:MAX_PASSAGES] if hit.score >= hits[0].score - PASSAGE_MARGIN]
    groups = [
        [Excerpt(evidence=quote, hit=hit) for quote in statements(hit.passage) if _says_something(quote)]
        for hit in close
    ]
    groups = [group for group in groups if group]
    found = [excerpt for group in groups for excerpt in group]
    if not found:
        return []
    qa = models.load_qa()
    own = _qa_scores(qa, question, groups) if qa else _reranker_scores(models.reranker, question, found)
    scores = [score + excerpt.hit.score for excerpt, score in zip(found, own, strict=True)]
    best = max(scores)
    statement, passage = (
        MIN_WITHOUT_QA if qa is None else MIN_OPEN_QUESTION if _OPEN.search(question) else MIN_OTHER_QUERY
    )
    if best < statement and hits[0].score < passage:
        return []
    likely = [
        at for at in sorted(range(len(found)), key=lambda at: -scores[at]) if scores[at] >= best - STATEMENT_MARGIN
    ]
    return _with_dispute(_in_order(question, _fitted(found, likely), found), hits)


def _qa_scores(qa: QaModel, question: str, groups: Sequence[Sequence[Excerpt]]) -> list[float]:
    texts = [
        [group[0].hit.passage.context, *(readable(excerpt.evidence.quote) for excerpt in group)] for group in groups
    ]
    # An answer that is the title itself counts for the first statement under it.
    return [odds for title, first, *rest in qa.odds(question, texts) for odds in (max(title, first), *rest)]


def _reranker_scores(reranker: Reranker, question: str, found: Sequence[Excerpt]) -> list[float]:
    return reranker.scores(
        question, [readable(f"{excerpt.hit.passage.context}\n{excerpt.evidence.quote}") for excerpt in found]
    )


def _fitted(found: list[Excerpt], likely: Sequence[int]) -> list[Excerpt]:
    """Takes the best excerpt with whatever completes it, and then others until the answer is full."""
    # A question that nobody answered says nothing.
    usable = [at for at in likely if not _asks(found[at]) or _stated_after(found, at)]
    if not usable:
        return []
    others = (_completed(found, at)[:2] if _leads_in(found[at]) else [found[at]] for at in usable)
    chosen: dict[tuple[str, ...], Excerpt] = {}
    remaining = MAX_ANSWER_LENGTH
    for run in (_completed(found, usable[0]), *others, _continuation(found, usable[0])):
        for excerpt in run:
            wording = conflicts_and_duplicates.wording(excerpt.evidence.quote)
            if wording in chosen:
                continue
            if chosen and _length(excerpt.evidence) > remaining:
                break
            chosen[wording], remaining = excerpt, remaining - _length(excerpt.evidence)
    return _as_written(list(chosen.values()), found)


def _length(evidence: Evidence) -> int:
    source = evidence.source
    attribution = ATTRIBUTION_LENGTH + len(source.author or source.title) if source.kind == "message" else 0
    return len(evidence.quote) + MARK_LENGTH + attribution


def _as_written(chosen: list[Excerpt], found: list[Excerpt]) -> list[Excerpt]:
    """Puts the best excerpt first, with those that directly follow it. The rest keep their passages' order."""
    following = found[found.index(chosen[0]) :]
    lead = list(takewhile(lambda excerpt: excerpt in chosen and excerpt.hit is chosen[0].hit, following))
    hits = {id(excerpt.hit): excerpt.hit for excerpt in chosen}.values()
    return [
        *lead,
        *(
            excerpt
            for hit in hits
            for excerpt in found
            if excerpt.hit is hit and excerpt in chosen and excerpt not in lead
        ),
    ]


def _in_order(question: str, chosen: list[Excerpt], found: list[Excerpt]) -> list[Excerpt]:
    """Keeps numbered steps in order, and gives all of them to someone who asks how to do something."""
    steps = [excerpt for excerpt in found if chosen and excerpt.hit is chosen[0].hit and _is_step(excerpt)]
    taken = [excerpt for excerpt in steps if excerpt in chosen]
    if taken and _HOW.search(question):
        return steps
    ordered = iter(taken)
    return [next(ordered) if excerpt in taken else excerpt for excerpt in chosen]


def _is_step(excerpt: Excerpt) -> bool:
    passage = excerpt.hit.passage
    return any(excerpt.evidence.starts_in(passage.pieces[at]) for at in passage.steps)


def _says_something(evidence: Evidence) -> bool:
    return evidence.source.kind == "file" or not chat_statements.is_pleasantry(evidence.quote)


def statements(passage: Passage) -> Iterator[Evidence]:
    """Splits a passage into quotable statements."""
    for piece in passage.pieces:
        for start, end in sentences.short_statements(
            piece.quote, MAX_ANSWER_LENGTH, chat=piece.source.kind == "message"
        ):
            yield replace(piece, start=piece.start + start, quote=piece.quote[start:end])


def _completed(found: list[Excerpt], index: int) -> list[Excerpt]:
    """Replaces a question by its reply, and adds its list to a sentence that introduces one."""
    if _asks(found[index]):
        return _stated_after(found, index)[:1]
    list_items = _stated_after(found, index)[:8] if _leads_in(found[index]) else []
    return [found[index], *list_items]


def _continuation(found: list[Excerpt], index: int) -> list[Excerpt]:
    """What to quote next: a message's replies, or the sentence after one that has no figure and may only lead up."""
    evidence, after = found[index].evidence, _stated_after(found, index)
    return after[:3] if evidence.source.kind == "message" else [] if sentences.has_figure(evidence.quote) else after[:1]


def _stated_after(found: list[Excerpt], index: int) -> list[Excerpt]:
    return [excerpt for excerpt in found[index + 1 :] if excerpt.hit is found[index].hit and not _asks(excerpt)]


def _asks(excerpt: Excerpt) -> bool:
    return sentences.is_question(excerpt.evidence.quote)


def _leads_in(excerpt: Excerpt) -> bool:
    return excerpt.evidence.quote.endswith(":")


def disagreeing(quote: Evidence, hits: Sequence[Hit]) -> Iterator[Excerpt]:
    """What other items say in nearly the same words, but with another figure or a negation."""
    for hit in hits:
        for evidence in statements(hit.passage):
            stated = not sentences.is_question(evidence.quote)
            if (
                stated
                and evidence.source.item != quote.source.item
                and conflicts_and_duplicates.conflict(quote.quote, evidence.quote)
            ):
                yield Excerpt(evidence=evidence, hit=hit, disagrees=True)


def _with_dispute(chosen: list[Excerpt], hits: Sequence[Hit]) -> list[Excerpt]:
    other = next(disagreeing(chosen[0].evidence, hits), None) if chosen else None
    if other is None:
        return chosen
    if _is_step(chosen[0]):  # a procedure stays whole
        return [*(excerpt for excerpt in chosen if excerpt.evidence != other.evidence), other]
    return [chosen[0], other, *(excerpt for excerpt in chosen[1:-1] if excerpt.evidence != other.evidence)]
