"""Computes a passage's BM25 weights, and the text that is embedded for it."""

from collections import Counter
from collections.abc import Mapping

from compiler.index import condense
from schema.derived import Passage
from store.search.keyword_index import IndexEntry
from text import codes, multilingual_terms
from text.words import terms

# BM25's constants. The usual length is fixed, so that one passage's weights never depend on another.
SATURATION, LENGTH_EFFECT, USUAL_LENGTH = 1.2, 0.6, 60


def entry(passage: Passage) -> IndexEntry:
    text = f"{passage.text} {passage.names} {passage.hints}"
    own = terms(text)
    counts = Counter([*own, *multilingual_terms.of_passage(text)])
    # These count once, and do not make the passage longer.
    clauses = (term for _, number in passage.clauses for term in codes.clause_terms(number))
    counts |= Counter({*terms(" ".join(passage.questions)), *codes.terms(text), *clauses})
    return IndexEntry(weights=saturated(counts, len(own)), probe=condense.text(passage), questions=passage.questions)


def saturated(counts: Mapping[str, int], length: int) -> dict[str, float]:
    """BM25's weight for each term of a text with `length` terms."""
    damping = SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * length / USUAL_LENGTH)
    return {term: count * (SATURATION + 1) / (count + damping) for term, count in counts.items()}
