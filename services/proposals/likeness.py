"""Judges whether two questions are much the same. `bench.quality.question_pairs` measures the thresholds."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from inference.embedder import Embedder
from store.answers.proposals import QuoteSpan, Signature, Vector
from text.word_lists import NEGATIONS
from text.words import stem, terms, words

# The similarity that a paraphrase needs, and that of two questions which differ in hardly more than grammar.
ALIKE, NEARLY_EQUAL = 0.75, 0.92
MAX_QUOTES = 20  # of one question, that are compared
_FIGURE = re.compile(r"\d+(?:[.,]\d+)*")
_SENTENCE_END = re.compile(r"(?<=[.?!:])\s+")


def signature(text: str, vector: Vector, cited: Iterable[QuoteSpan]) -> Signature:
    return Signature(
        wording=wording_key(text),
        words=stems(text) | _figures(text),
        terms=frozenset(terms(text)),
        specifics=_specifics(text),
        cited=tuple(dict.fromkeys(cited))[:MAX_QUOTES],
        vector=vector,
    )


def wording_key(text: str) -> str:
    return " ".join(words(text))


def stems(text: str) -> frozenset[str]:
    """Of all words, stop words too."""
    return frozenset([*terms(text), *(stem(word) for word in words(text) if not terms(word))])


def hashed(plain: Signature, digest: Callable[[str], str]) -> Signature:
    """A signature without readable words, which compares with other hashed ones as before."""
    return replace(
        plain,
        wording=digest(plain.wording),
        words=frozenset(map(digest, plain.words)),
        terms=frozenset(map(digest, plain.terms)),
        specifics=frozenset(map(digest, plain.specifics)),
    )


def worded_alike(embedder: Embedder, one: Signature, others: Sequence[Signature]) -> dict[int, float]:
    """The positions of the others that seem to ask the same, with their similarity. Their answers are not compared."""
    found = {}
    vectors = {at: other.vector for at, other in enumerate(others) if other.vector is not None}
    if vectors and one.vector is not None:
        similarities = embedder.similarities(one.vector, np.array([*vectors.values()]))
        for at, similarity in zip(vectors, similarities.tolist(), strict=True):
            if similarity >= ALIKE and _agree(one, others[at], similarity):
                found[at] = similarity
    return found | {at: 1.0 for at, other in enumerate(others) if other.wording == one.wording}


def share_a_quote(one: Signature, other: Signature) -> bool:
    """Whether their answers quote some of the same text. Wording alone cannot tell "who approves" from "when"."""
    return any(
        left.parsed_text == right.parsed_text and left.start < right.end and right.start < left.end
        for left in one.cited
        for right in other.cited
    )


def _agree(one: Signature, other: Signature, similarity: float) -> bool:
    if not (one.specifics <= other.words and other.specifics <= one.words):
        return False
    # Replacing one word, as in "gas kiln" and "electric kiln", moves a vector less than a paraphrase does.
    is_swap = len(one.terms - other.terms) == len(other.terms - one.terms) == 1
    return similarity >= NEARLY_EQUAL or not is_swap


def _specifics(text: str) -> frozenset[str]:
    """Figures, names and negations. An embedder hardly tells one from another, or from none."""
    inner = (token for sentence in _SENTENCE_END.split(text) for token in sentence.split()[1:])
    names = (token for token in inner if token != token.lower() and words(token) != ["i"])
    return _figures(text) | stems(" ".join([*names, *NEGATIONS.intersection(words(text))]))


def _figures(text: str) -> frozenset[str]:
    return frozenset(figure.replace(",", "") for figure in _FIGURE.findall(text))
