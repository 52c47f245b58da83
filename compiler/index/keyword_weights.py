"""Computes a passage's BM25 weights, and the text that is embedded for it."""

from collections import Counter

from schema.derived import Passage
from store.search.keyword_index import IndexEntry
from text import multilingual_terms
from text.words import readable, terms

# BM25's constants. The usual length is fixed, so that one passage's weights never depend on another.
SATURATION, LENGTH_EFFECT, USUAL_LENGTH = 1.2, 0.6, 60


def entry(passage: Passage) -> IndexEntry:
    text = f"{passage.text} {passage.hints}"
    own = terms(text)
    counts = Counter([*own, *multilingual_terms.of_passage(text)])
    # A question's words count once, and do not make the passage longer.
    counts |= Counter(set(terms(" ".join(passage.questions))))
    damping = SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * len(own) / USUAL_LENGTH)
    return IndexEntry(
        weights={term: count * (SATURATION + 1) / (count + damping) for term, count in counts.items()},
        probe=readable(passage.text),
        questions=passage.questions,
    )
