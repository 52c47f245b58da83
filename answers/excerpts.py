"""Chooses the few sentences of the best passages that answer a question."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from answers.search import Hit, Models
from compiler import reconcile, sentences
from compiler.words import readable
from schema.derived import Evidence

# Passages read, and characters of quotation in one answer.
PASSAGES, LENGTH = 3, 420
# In reranker logits: how far below the best a passage or a sentence may be and still be used.
PASSAGE_MARGIN, SENTENCE_MARGIN = 3.0, 2.5


@dataclass(frozen=True, kw_only=True)
class Excerpt:
    evidence: Evidence
    hit: Hit
    score: float = 0
    disagrees: bool = False


def choose(models: Models, question: str, hits: Sequence[Hit]) -> list[Excerpt]:
    best = hits[0].score or 0
    close = [hit for hit in hits[:PASSAGES] if (hit.score or 0) >= best - PASSAGE_MARGIN]
    found = [Excerpt(evidence=evidence, hit=hit) for hit in close for evidence in _statements(hit)]
    texts = [readable(f"{each.hit.passage.context}\n{each.evidence.quote}") for each in found]
    scored = [
        replace(each, score=(own + (each.hit.score or 0)) / 2)
        for each, own in zip(found, models.reranker.scores(question, texts), strict=True)
    ]
    ranked = sorted(range(len(scored)), key=lambda index: -scored[index].score)
    chosen: dict[tuple[str, ...], Excerpt] = {}
    for index in ranked:
        if scored[index].score < scored[ranked[0]].score - SENTENCE_MARGIN / 2:
            break
        for each in _completed(scored, index):
            if not chosen or sum(len(c.evidence.quote) for c in [*chosen.values(), each]) <= LENGTH:
                chosen.setdefault(reconcile.wording(each.evidence.quote), each)
    return _with_dispute(list(chosen.values()), hits)


def _statements(hit: Hit) -> Iterator[Evidence]:
    for piece in hit.passage.pieces:
        for start, end in sentences.statements(piece.quote, chat=piece.source.kind == "message"):
            for a, b in sentences.pieces(piece.quote[start:end], LENGTH):
                yield replace(piece, start=piece.start + start + a, quote=piece.quote[start + a : start + b])


def _completed(scored: list[Excerpt], index: int) -> list[Excerpt]:
    """A question gives way to its replies, and a lead-in brings its list."""
    excerpt = scored[index]
    rest = [each for each in scored[index + 1 :] if each.hit is excerpt.hit]
    if sentences.is_question(excerpt.evidence.quote):
        return [each for each in rest if not sentences.is_question(each.evidence.quote)][:2]
    return [excerpt, *rest[:6]] if excerpt.evidence.quote.endswith(":") else [excerpt]


def _with_dispute(chosen: list[Excerpt], hits: Sequence[Hit]) -> list[Excerpt]:
    if not chosen:
        return []
    lead = chosen[0].evidence
    for hit in hits:
        for evidence in _statements(hit):
            stated = not sentences.is_question(evidence.quote)
            if stated and evidence.source.item != lead.source.item and reconcile.conflict(lead.quote, evidence.quote):
                other = Excerpt(evidence=evidence, hit=hit, disagrees=True)
                return [chosen[0], other, *(each for each in chosen[1:-1] if each.evidence != evidence)]
    return chosen
