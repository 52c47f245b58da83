"""Chooses the few sentences of the best passages that answer a question."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from answers.retrieve.rankers import SearchModels
from answers.retrieve.search import Hit
from compiler.link import compare_claims
from inference.reranker import Reranker
from inference.span_reader import QaModel
from schema.derived import Evidence, Passage
from text import chat_statements, sentences
from text.words import readable

# Passages read, and characters in one answer.
PASSAGES, LENGTH = 3, 500
# In logits: how far below the best a passage may be and still be read, and a statement and still be quoted.
PASSAGE_MARGIN, MARGIN = 6.0, 18.0
# Characters that a citation mark adds, and those that a chat quote's marks and date do.
MARK, ATTRIBUTION = 5, 17
# To answer, the best statement or else the best passage must reach these. Higher declines more, rightly and wrongly.
# The QA model is for open questions: it knows no yes or no, and no bare topic.
POINTED, TOPICAL, RERANKED = (-0.5, 12.0), (float("inf"), 6.0), (6.0, 9.0)
_OPEN = re.compile(r"(?i)\b(who|whom|whose|what|which|when|where|why|how)\b")
_HOW = re.compile(r"(?i)\bhow (do|can|should|to)\b|\b(steps|procedure)\b")


@dataclass(frozen=True, kw_only=True)
class Excerpt:
    evidence: Evidence
    hit: Hit
    disagrees: bool = False


def choose(models: SearchModels, question: str, hits: Sequence[Hit]) -> list[Excerpt]:
    """Nothing, if the sources do not seem to answer."""
    close = [hit for hit in hits[:PASSAGES] if hit.score >= hits[0].score - PASSAGE_MARGIN]
    groups = [[Excerpt(evidence=e, hit=hit) for e in statements(hit.passage) if _says_something(e)] for hit in close]
    groups = [group for group in groups if group]
    found = [each for group in groups for each in group]
    if not found:
        return []
    qa = models.load_qa()
    own = _pointed(qa, question, groups) if qa else _reranked(models.reranker, question, found)
    scores = [score + each.hit.score for each, score in zip(found, own, strict=True)]
    best = max(scores)
    statement, passage = RERANKED if qa is None else POINTED if _OPEN.search(question) else TOPICAL
    if best < statement and hits[0].score < passage:
        return []
    likely = [at for at in sorted(range(len(found)), key=lambda at: -scores[at]) if scores[at] >= best - MARGIN]
    return _with_dispute(_in_order(question, _fitted(found, likely), found), hits)


def _pointed(qa: QaModel, question: str, groups: Sequence[Sequence[Excerpt]]) -> list[float]:
    texts = [[group[0].hit.passage.context, *(readable(each.evidence.quote) for each in group)] for group in groups]
    # An answer that is the title itself counts for the first statement under it.
    return [each for title, first, *rest in qa.odds(question, texts) for each in (max(title, first), *rest)]


def _reranked(reranker: Reranker, question: str, found: Sequence[Excerpt]) -> list[float]:
    return reranker.scores(question, [readable(f"{e.hit.passage.context}\n{e.evidence.quote}") for e in found])


def _fitted(found: list[Excerpt], likely: Sequence[int]) -> list[Excerpt]:
    """The best with what completes it, and then the others while there is room."""
    # A question that nobody answered says nothing.
    usable = [at for at in likely if not _asks(found[at]) or _stated_after(found, at)]
    if not usable:
        return []
    others = (_completed(found, at)[:2] if _leads_in(found[at]) else [found[at]] for at in usable)
    chosen: dict[tuple[str, ...], Excerpt] = {}
    room = LENGTH
    for run in (_completed(found, usable[0]), *others, _sequel(found, usable[0])):
        for each in run:
            wording = compare_claims.wording(each.evidence.quote)
            if wording in chosen:
                continue
            if chosen and _length(each.evidence) > room:
                break
            chosen[wording], room = each, room - _length(each.evidence)
    return _as_written(list(chosen.values()), found)


def _length(evidence: Evidence) -> int:
    source = evidence.source
    return len(evidence.quote) + MARK + (ATTRIBUTION + len(source.author or source.title)) * (source.kind == "message")


def _as_written(chosen: list[Excerpt], found: list[Excerpt]) -> list[Excerpt]:
    """The first leads, with those that go straight on from it. The others follow passage by passage, in order."""
    following = found[found.index(chosen[0]) :]
    lead = list(takewhile(lambda each: each in chosen and each.hit is chosen[0].hit, following))
    hits = {id(each.hit): each.hit for each in chosen}.values()
    return [*lead, *(each for hit in hits for each in found if each.hit is hit and each in chosen and each not in lead)]


def _in_order(question: str, chosen: list[Excerpt], found: list[Excerpt]) -> list[Excerpt]:
    """Steps are never shuffled, and someone who asks how to do a thing gets all of them."""
    steps = [each for each in found if chosen and each.hit is chosen[0].hit and _is_step(each)]
    taken = [each for each in steps if each in chosen]
    if taken and _HOW.search(question):
        return steps
    ordered = iter(taken)
    return [next(ordered) if each in taken else each for each in chosen]


def _is_step(excerpt: Excerpt) -> bool:
    passage = excerpt.hit.passage
    return any(excerpt.evidence.starts_in(passage.pieces[at]) for at in passage.steps)


def _says_something(evidence: Evidence) -> bool:
    return evidence.source.kind == "file" or not chat_statements.is_pleasantry(evidence.quote)


def statements(passage: Passage) -> Iterator[Evidence]:
    for piece in passage.pieces:
        for start, end in sentences.short_statements(piece.quote, LENGTH, chat=piece.source.kind == "message"):
            yield replace(piece, start=piece.start + start, quote=piece.quote[start:end])


def _completed(found: list[Excerpt], index: int) -> list[Excerpt]:
    """A question gives way to its reply, and a lead-in brings its list."""
    if _asks(found[index]):
        return _stated_after(found, index)[:1]
    return [found[index], *_stated_after(found, index)[: 8 * _leads_in(found[index])]]


def _sequel(found: list[Excerpt], index: int) -> list[Excerpt]:
    """Chat goes on with its replies. A sentence with no figure often only announces the one that has the answer."""
    evidence, after = found[index].evidence, _stated_after(found, index)
    return after[:3] if evidence.source.kind == "message" else [] if sentences.has_figure(evidence.quote) else after[:1]


def _stated_after(found: list[Excerpt], index: int) -> list[Excerpt]:
    return [each for each in found[index + 1 :] if each.hit is found[index].hit and not _asks(each)]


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
                and compare_claims.conflict(quote.quote, evidence.quote)
            ):
                yield Excerpt(evidence=evidence, hit=hit, disagrees=True)


def _with_dispute(chosen: list[Excerpt], hits: Sequence[Hit]) -> list[Excerpt]:
    other = next(disagreeing(chosen[0].evidence, hits), None) if chosen else None
    if other is None:
        return chosen
    if _is_step(chosen[0]):  # a procedure stays whole
        return [*(each for each in chosen if each.evidence != other.evidence), other]
    return [chosen[0], other, *(each for each in chosen[1:-1] if each.evidence != other.evidence)]
