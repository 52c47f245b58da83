"""The index step: keyword weights for each passage, and the text whose vector leads to it."""

from collections import Counter

from compiler import keywords
from compiler.words import readable, terms
from schema.derived import Passage
from store.index import IndexEntry

# BM25's constants. The usual length is fixed, so that one passage's weights never depend on another.
SATURATION, LENGTH_EFFECT, USUAL_LENGTH = 1.2, 0.6, 60


def entry(passage: Passage) -> IndexEntry:
    text = f"{passage.text} {passage.hints}"
    own = terms(text)
    counts = Counter([*own, *keywords.of_passage(text)])
    damping = SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * len(own) / USUAL_LENGTH)
    return IndexEntry(
        weights={term: count * (SATURATION + 1) / (count + damping) for term, count in counts.items()},
        probe=readable(passage.text),
    )
