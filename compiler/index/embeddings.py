"""The embed step: a vector for each new text, from the endpoint's embedder where one is set and may see it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from inference import embedder
from inference.llm.budget import Meter
from inference.llm.tokens import estimate
from inference.remote_embedder import RemoteEmbedder
from schema.errors import ModelError
from schema.progress import Progress
from schema.settings import Endpoint, Settings
from store.acl import access
from store.db import Connection
from store.db.database import Store
from store.db.queries import rows, run, value
from store.search import vector_index
from store.wiki.extractions import vector_literal

LOCAL_BATCH, REMOTE_BATCH = 128, 256
REMOTE = "endpoint:"
Embed = Callable[[Sequence[str]], list[list[float]]]


def name(endpoint: Endpoint) -> str:
    return REMOTE + endpoint.model


def scope(db: Connection, settings: Settings) -> dict[str, Any]:
    """The parameters of `embeddings.wanted`."""
    remote = settings.embedder and name(settings.embedder)
    return {
        "local": embedder.release(settings).repository,
        "remote": remote,
        **access.outbound(db, settings).parameters,
    }


def remotely(remote: RemoteEmbedder, endpoint: Endpoint, meter: Meter, texts: Sequence[str]) -> list[list[float]]:
    with meter.call(endpoint, "embed", sum(map(estimate, texts))) as spent:
        return remote.embed_all(texts, spent=spent)


def notice_resizing(store: Store, endpoint: Endpoint, dimensions: int) -> bool:
    """Whether stored vectors are of another size. If so one is dropped, since a build with no new text asks for none.

    The rest go only once the build has seen the new size for itself.
    """
    with store.writing() as db:
        # Looking first, since even a delete of nothing would wait for an index that is being made.
        if value(db, "vector_index.size", model=name(endpoint)) in (None, dimensions):
            return False
        return bool(run(db, "embeddings.drop_one_resized", model=name(endpoint), dimensions=dimensions))


def embed(store: Store, db: Connection, progress: Progress) -> ModelError | None:
    """Returns the error that stopped the endpoint's embedder, if one did."""
    run(db, "embeddings.drop_unused")
    failure = None
    if endpoint := store.settings.embedder:
        failure = _embed_with(endpoint, store, db, progress)
        vector_index.keep_indexed(db, name(endpoint))
    else:
        _embed_changes(store.settings, db, progress)
    vector_index.keep_indexed(db, embedder.release(store.settings).repository)
    return failure


def _embed_changes(settings: Settings, db: Connection, progress: Progress) -> None:
    model = embedder.release(settings).repository
    run(db, "embeddings.take_stock", model=model)
    for _ in progress.track(range(0, value(db, "embeddings.count_changed"), LOCAL_BATCH), "Embedding"):
        changed = rows(db, "embeddings.changed", model=model, limit=LOCAL_BATCH)
        if new := {row["digest"]: row["text"] for row in changed if row["text"] is not None and not row["done"]}:
            _add(db, model, list(new), embedder.load(settings, progress).embed_all(list(new.values())))
        run(db, "embeddings.seen", ids=[row["id"] for row in changed], digests=[row["digest"] for row in changed])


def _embed_with(endpoint: Endpoint, store: Store, db: Connection, progress: Progress) -> ModelError | None:
    wanted = scope(db, store.settings)
    run(db, "embeddings.forget_stock")
    if local := _waiting(db, wanted, wanted["local"]):
        _fill(db, wanted["local"], local, embedder.load(store.settings, progress).embed_all, LOCAL_BATCH, progress)
    send = partial(remotely, RemoteEmbedder(endpoint), endpoint, Meter(store, budgeted=True))
    try:
        # Twice, because vectors of another size show only when the first new one arrives.
        for _ in range(2):
            _fill(db, name(endpoint), _waiting(db, wanted, name(endpoint)), send, REMOTE_BATCH, progress)
    except ModelError as error:
        progress.announce(f"Warning: embedding is paused, and keyword search covers what waits. {error}")
        return error
    run(db, "embeddings.drop_replaced", **wanted)
    return None


def _waiting(db: Connection, wanted: dict[str, Any], model: str) -> list[bytes]:
    return [row["digest"] for row in rows(db, "embeddings.waiting", **wanted) if row["model"] == model]


def _fill(db: Connection, model: str, waiting: list[bytes], embed_all: Embed, size: int, progress: Progress) -> None:
    for start in progress.track(range(0, len(waiting), size), "Embedding"):
        batch = rows(db, "embeddings.texts", digests=waiting[start : start + size])
        if not batch:  # retracted meanwhile
            continue
        made, digests = embed_all([row["text"] for row in batch]), [row["digest"] for row in batch]
        if start == 0 and model.startswith(REMOTE):
            run(db, "embeddings.drop_resized", model=model, dimensions=len(made[0]))
        _add(db, model, digests, made)
        run(db, "embeddings.drop_unused_among", digests=digests)


def _add(db: Connection, model: str, digests: list[bytes], made: Sequence[Sequence[float]]) -> None:
    run(db, "embeddings.add", model=model, digests=digests, vectors=[vector_literal(each) for each in made])
