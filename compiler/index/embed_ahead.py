"""Embeds on the idle cores while a build compiles, which takes only one."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from compiler.index.embed_passages import embed_new
from inference import embedder
from schema.progress import Progress
from store.db.database import EMBED, Store, advisory_lock
from store.search import embeddings

# A build that ends within this many seconds is not worth loading the model for.
WAIT_SECONDS, BATCH = 2.0, 64


class _Notices(Progress):
    """The build's own progress is being shown meanwhile."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress

    def announce(self, message: str) -> None:
        self._progress.announce(message)


@contextmanager
def meanwhile(store: Store, progress: Progress) -> Iterator[None]:
    """It only adds vectors, so the usual embedding must follow. That also reports whatever fails here."""
    done = threading.Event()

    def work() -> None:
        with suppress(Exception):
            last = 0
            while not done.wait(WAIT_SECONDS):
                last = _embed_after(last, store, _Notices(progress), done)

    thread = threading.Thread(target=work, daemon=True)
    if not store.settings.embedder:
        thread.start()
    try:
        yield
    finally:
        done.set()
    if thread.is_alive():
        thread.join()


def _embed_after(last: int, store: Store, progress: Progress, done: threading.Event) -> int:
    """Returns the id of the last change that it looked at."""
    model = embedder.name(store.settings)
    with store.pool.connection() as db, advisory_lock(db, EMBED):
        while not done.is_set() and (changes := embeddings.changes(db, model, BATCH, after=last)):
            embed_new(store.settings, db, changes, progress)
            last = changes[-1].id
    return last
