"""Embeds each new passage text. The remote embedder is used if one is set and the text may be sent to it."""

from collections.abc import Callable, Sequence
from functools import partial

from inference import embedder
from inference.llm.budget import Meter
from inference.llm.tokens import estimate
from inference.remote_embedder import RemoteEmbedder
from schema.errors import ModelError
from schema.logs import Loggable
from schema.progress import Progress
from schema.settings import Endpoint, Settings
from store.acl import access
from store.db import Connection
from store.db.database import Store
from store.search import embeddings, vector_index
from store.search.embeddings import EmbeddingScope

LOCAL_BATCH, REMOTE_BATCH = 128, 256
REMOTE = "endpoint:"
Embed = Callable[[Sequence[str]], list[list[float]]]


def name(endpoint: Endpoint) -> str:
    """The model name under which a remote embedder's vectors are stored."""
    return REMOTE + endpoint.model


def scope(db: Connection, settings: Settings) -> EmbeddingScope:
    return EmbeddingScope(
        local=embedder.name(settings),
        remote=name(settings.embedder) if settings.embedder else None,
        outbound=access.outbound(db, settings),
    )


def embed_remotely(remote: RemoteEmbedder, endpoint: Endpoint, meter: Meter, texts: Sequence[str]) -> list[list[float]]:
    """Embeds texts with the remote embedder, and records the cost."""
    with meter.call(endpoint, "embed", sum(map(estimate, texts))) as spent:
        return remote.embed_all(texts, spent=spent)


def notice_resizing(store: Store, endpoint: Endpoint, dimensions: int) -> bool:
    """Returns whether the stored vectors differ in size from those that the endpoint now gives.

    If so, one is dropped. That makes the next build ask for a vector, see the new size, and replace the rest.
    """
    with store.writing() as db:
        return embeddings.drop_one_resized(db, name(endpoint), dimensions)


def embed(store: Store, db: Connection, progress: Progress) -> ModelError | None:
    """Embeds the texts that lack a vector. Returns the error that stopped the remote embedder, if any."""
    embeddings.drop_unused(db)
    failure = None
    if endpoint := store.settings.embedder:
        failure = _embed_with(endpoint, store, db, progress)
        vector_index.keep_indexed(db, name(endpoint))
    else:
        _embed_changes(store.settings, db, progress)
    vector_index.keep_indexed(db, embedder.name(store.settings))
    return failure


def _embed_changes(settings: Settings, db: Connection, progress: Progress) -> None:
    model = embedder.name(settings)
    for _ in progress.track(range(0, embeddings.track_changes(db, model), LOCAL_BATCH), "Embedding"):
        changes = embeddings.changes(db, model, LOCAL_BATCH)
        embed_new(settings, db, changes, progress)
        embeddings.clear_changes(db, changes)


def embed_new(settings: Settings, db: Connection, changes: Sequence[embeddings.TextChange], progress: Progress) -> None:
    """Has the local embedder embed those of the changed texts that lack a vector."""
    if new := {change.digest: change.text for change in changes if change.text is not None and not change.embedded}:
        vectors = embedder.load(settings, progress).embed_all(list(new.values()))
        embeddings.add(db, embedder.name(settings), dict(zip(new, vectors, strict=True)))


def _embed_with(endpoint: Endpoint, store: Store, db: Connection, progress: Progress) -> ModelError | None:
    wanted = scope(db, store.settings)
    embeddings.stop_tracking_changes(db)
    if local := embeddings.waiting(db, wanted, wanted.local):
        _fill(db, wanted.local, local, embedder.load(store.settings, progress).embed_all, LOCAL_BATCH, progress)
    send = partial(embed_remotely, RemoteEmbedder(endpoint), endpoint, Meter(store, budgeted=True))
    try:
        # Twice, because a change in the size of the vectors shows only when the first new one arrives.
        for _ in range(2):
            _fill(db, name(endpoint), embeddings.waiting(db, wanted, name(endpoint)), send, REMOTE_BATCH, progress)
    except ModelError as error:
        progress.announce(Loggable("Warning: embedding is paused, and keyword search covers what waits. %s", error))
        return error
    embeddings.drop_replaced(db, wanted)
    return None


def _fill(db: Connection, model: str, waiting: list[bytes], embed_all: Embed, size: int, progress: Progress) -> None:
    for start in progress.track(range(0, len(waiting), size), "Embedding"):
        texts = embeddings.texts(db, waiting[start : start + size])
        if not texts:  # retracted meanwhile
            continue
        vectors = embed_all(list(texts.values()))
        if start == 0 and model.startswith(REMOTE):
            embeddings.drop_resized(db, model, len(vectors[0]))
        embeddings.add(db, model, dict(zip(texts, vectors, strict=True)))
        embeddings.drop_unused_among(db, list(texts))
