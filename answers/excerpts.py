"""Chooses the few sentences of the best passages that answer a question."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from answers.rankers import Models
from answers.search import Hit
from compiler import chatter, reconcile, sentences
from compiler.words import readable
from schema.derived import Evidence, Passage

# Passages read, and characters in one answer.
PASSAGES, LENGTH = 3, 480
# In reranker logits: how far below the best a passage or a sentence may be and still be used.
PASSAGE_MARGIN, SENTENCE_MARGIN = 3.0, 2.0
# Characters that a citation mark adds, and those that a chat quote's author and date do.
MARK, ATTRIBUTION = 5, 30
_HOW = re.compile(r"(?i)\bhow (do|can|should|to)\b|\b(steps|procedure)\b")


@dataclass(frozen=True, kw_only=True)
class Excerpt:
    evidence: Evidence
    hit: Hit
    disagrees: bool = False


def choose(models: Models, question: str, hits: Sequence[Hit]) -> list[Excerpt]:
    close = [hit for hit in hits[:PASSAGES] if hit.score >= hits[0].score - PASSAGE_MARGIN]
    found = [
        Excerpt(evidence=each, hit=hit) for hit in close for each in statements(hit.passage) if _says_something(each)
    ]
    texts = [readable(f"{each.hit.passage.context}\n{each.evidence.quote}") for each in found]
    logits = models.reranker.scores(question, texts)
    scores = [logit + each.hit.score for each, logit in zip(found, logits, strict=True)]
    chosen: dict[tuple[str, ...], Excerpt] = {}
    room = LENGTH
    for index in sorted(range(len(found)), key=lambda index: -scores[index]):
        if scores[index] < max(scores) - SENTENCE_MARGIN:
            break
        for each in _completed(found, index):
            wording = reconcile.wording(each.evidence.quote)
            cost = len(each.evidence.quote) + MARK + ATTRIBUTION * (each.evidence.source.kind == "message")
            if chosen and cost > room:
                break
            if wording not in chosen:
                chosen[wording], room = each, room - cost
    return _with_dispute(_in_order(question, list(chosen.values()), found), hits)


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
    return evidence.source.kind == "file" or not chatter.is_pleasantry(evidence.quote)


def statements(passage: Passage) -> Iterator[Evidence]:
    for piece in passage.pieces:
        for start, end in sentences.short_statements(piece.quote, LENGTH, chat=piece.source.kind == "message"):
            yield replace(piece, start=piece.start + start, quote=piece.quote[start:end])


def _completed(found: list[Excerpt], index: int) -> list[Excerpt]:
    """A question gives way to its replies, chat goes on with them, and a lead-in brings its list."""
    excerpt = found[index]
    quote = excerpt.evidence.quote
    rest = [each for each in found[index + 1 :] if each.hit is excerpt.hit]
    stated = [each for each in rest if not sentences.is_question(each.evidence.quote)]
    if sentences.is_question(quote):
        return stated[:4]
    if excerpt.evidence.source.kind == "message":
        return [excerpt, *stated[:3]]
    if quote.endswith(":"):
        return [excerpt, *rest[:8]]
    # A sentence with no figure often only announces the one that has the answer.
    return [excerpt] if sentences.has_figure(quote) else [excerpt, *stated[:1]]


def disagreeing(quote: Evidence, hits: Sequence[Hit]) -> Iterator[Excerpt]:
    """What other items say in nearly the same words, but with another figure or a negation."""
    for hit in hits:
        for evidence in statements(hit.passage):
            stated = not sentences.is_question(evidence.quote)
            if stated and evidence.source.item != quote.source.item and reconcile.conflict(quote.quote, evidence.quote):
                yield Excerpt(evidence=evidence, hit=hit, disagrees=True)


def _with_dispute(chosen: list[Excerpt], hits: Sequence[Hit]) -> list[Excerpt]:
    other = next(disagreeing(chosen[0].evidence, hits), None) if chosen else None
    if other is None:
        return chosen
    if _is_step(chosen[0]):  # a procedure stays whole
        return [*(each for each in chosen if each.evidence != other.evidence), other]
    return [chosen[0], other, *(each for each in chosen[1:-1] if each.evidence != other.evidence)]
