"""Groups the questions that are much the same. Each is compared with a bounded number of others."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from inference.embedder import Embedder
from services.proposals import likeness
from store.answers.proposals import AnsweredQuestion, Signature

# A question is compared only with those whose answers quote the same stretch of a source, and with so many at most.
STRETCH_CHARACTERS, MAX_COMPARED = 500, 64


@dataclass(frozen=True, kw_only=True)
class Variant:
    """One way to put a question, with each time that it was asked so."""

    signature: Signature
    asked: Sequence[AnsweredQuestion]
    people: frozenset[str]


def groups(embedder: Embedder, questions: Iterable[AnsweredQuestion], min_people: int) -> list[list[Variant]]:
    """The groups with enough people. Each variant is like its group's first, so small steps cannot join two groups."""
    variants = _variants(questions)
    reach, weight = _neighbourhoods(embedder, variants, min_people)
    leaders = _QuoteIndex(embedder, variants)
    found: dict[int, list[Variant]] = {}
    for at in sorted(range(len(variants)), key=lambda at: (-reach[at], -weight[at])):
        if alike := leaders.alike(at):
            found[max(alike, key=alike.__getitem__)].append(variants[at])
        elif reach[at] >= min_people:
            leaders.add(at, evicting=False)
            found[at] = [variants[at]]
    return [group for group in found.values() if len(people(group)) >= min_people]


def people(group: Iterable[Variant]) -> set[str]:
    return {person for variant in group for person in variant.people}


def _variants(questions: Iterable[AnsweredQuestion]) -> list[Variant]:
    by_wording = defaultdict(list)
    for question in questions:
        by_wording[likeness.wording_key(question.text)].append(question)
    return [
        Variant(
            signature=likeness.signature(asked[0].text, asked[0].vector, (span for one in asked for span in one.cited)),
            asked=asked,
            people=frozenset(question.person for question in asked),
        )
        for asked in by_wording.values()
    ]


def _neighbourhoods(embedder: Embedder, variants: Sequence[Variant], enough: int) -> tuple[list[int], list[float]]:
    """For each variant, how many people asked something like it (up to `enough`), and how central it is among them."""
    index = _QuoteIndex(embedder, variants)
    askers, weight = [set(variant.people) for variant in variants], [float(len(variant.people)) for variant in variants]
    for at in range(len(variants)):
        for other, similarity in index.alike(at).items():
            for own, neighbour in ((at, variants[other]), (other, variants[at])):
                weight[own] += similarity * len(neighbour.people)
                if len(askers[own]) < enough:
                    askers[own] |= neighbour.people
        index.add(at, evicting=True)
    return [min(len(found), enough) for found in askers], weight


class _QuoteIndex:
    """Finds variants by the stretches of text that their answers quote."""

    def __init__(self, embedder: Embedder, variants: Sequence[Variant]) -> None:
        self._embedder, self._signatures = embedder, [variant.signature for variant in variants]
        self._by_stretch: dict[tuple[int, int], deque[int]] = defaultdict(lambda: deque(maxlen=MAX_COMPARED))

    def add(self, at: int, *, evicting: bool) -> None:
        """A full stretch drops its oldest variant if `evicting`, and otherwise takes no more."""
        for stretch in self._stretches(at):
            if evicting or len(self._by_stretch[stretch]) < MAX_COMPARED:
                self._by_stretch[stretch].append(at)

    def alike(self, at: int) -> dict[int, float]:
        own = self._signatures[at]
        near = sorted({other for stretch in self._stretches(at) for other in self._by_stretch[stretch]})
        others = [self._signatures[other] for other in near]
        found = likeness.worded_alike(self._embedder, own, others).items()
        return {near[place]: similarity for place, similarity in found if likeness.share_a_quote(own, others[place])}

    def _stretches(self, at: int) -> set[tuple[int, int]]:
        return {
            (span.parsed_text, stretch)
            for span in self._signatures[at].cited
            for stretch in range(span.start // STRETCH_CHARACTERS, span.end // STRETCH_CHARACTERS + 1)
        }
