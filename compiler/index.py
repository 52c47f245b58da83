"""The index step: keyword weights for each passage, and a vector for each new text."""

from collections import Counter

from compiler.words import readable, terms
from models import embedder
from schema.derived import Passage
from schema.progress import Progress
from store.derived import IndexEntry, vector_literal
from store.queries import Connection, column, rows, run

# BM25's constants. The usual length is fixed, so that one passage's weights never depend on another.
SATURATION, LENGTH_EFFECT, USUAL_LENGTH = 1.2, 0.6, 60
BATCH = 32


def entry(passage: Passage) -> IndexEntry:
    counts = Counter(terms(f"{passage.text} {passage.hints}"))
    damping = SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * counts.total() / USUAL_LENGTH)
    return IndexEntry(
        weights={term: count * (SATURATION + 1) / (count + damping) for term, count in counts.items()},
        probes=[readable(text) for text in (passage.text, *passage.statements)],
    )


def embed(db: Connection, progress: Progress) -> None:
    waiting = column(db, "derived.unembedded", model=embedder.NAME)
    if waiting:
        model = embedder.load(progress)
        for start in progress.track(range(0, len(waiting), BATCH), "Embedding"):
            batch = rows(db, "derived.probe_texts", digests=waiting[start : start + BATCH])
            vectors = [vector_literal(each) for each in model.embed_all([row["text"] for row in batch])]
            digests = [row["digest"] for row in batch]
            run(db, "derived.add_embeddings", model=embedder.NAME, digests=digests, vectors=vectors)
    run(db, "derived.drop_unused_embeddings")
