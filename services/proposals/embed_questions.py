"""Embeds the questions that got an answer. A worker does so in the background, and listing proposals does the rest."""

from inference import embedder
from schema.progress import Progress
from store.answers import proposals
from store.db import Connection
from store.db.database import Store

BATCH_SIZE = 256


def embed_questions(store: Store, db: Connection, progress: Progress) -> None:
    """Only the local embedder is used, so no question leaves the server for this."""
    name, last = embedder.name(store.settings), 0
    while waiting := proposals.without_vector(db, name, after=last, limit=BATCH_SIZE):
        progress.sleep(0)  # where a worker that is told to stop does so
        local = embedder.load(store.settings, progress)
        vectors = {text: local.embed_question(text) for text in set(waiting.values())}
        proposals.set_vectors(db, name, {entry: vectors[text] for entry, text in waiting.items()})
        last = max(waiting)
