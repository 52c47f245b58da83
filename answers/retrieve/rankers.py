"""Loads the small models that search uses, once for each process."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from compiler.index import embed_passages
from inference import embedder, reranker, span_reader
from inference.llm.budget import Meter
from inference.llm.deadline import SilenceLimit
from inference.remote_embedder import RemoteEmbedder
from schema.errors import ModelError
from schema.logs import Loggable, Public
from schema.progress import SILENT, Progress
from schema.settings import Endpoint
from store.db.database import Store
from text.words import commonness

# How long a search waits for the remote embedder before it goes on with the local one alone.
TIMEOUT_SECONDS = 15


@dataclass(frozen=True, kw_only=True)
class EmbeddedQuery:
    text: str
    vectors: Mapping[str, Sequence[float]]  # by embedder, the local one first
    lost_seconds: float = 0  # spent waiting for a remote embedder that failed

    @property
    def local(self) -> Sequence[float]:
        return next(iter(self.vectors.values()))


@dataclass(frozen=True, kw_only=True)
class SearchModels:
    embedder: embedder.Embedder
    reranker: reranker.Reranker
    load_qa: Callable[[], span_reader.QaModel | None]  # only answers need it, so it is loaded on demand
    remote: tuple[str, Callable[[str], list[float]]] | None = None
    progress: Progress = SILENT

    def warm(self) -> None:
        """Loads everything in advance, so that the first question does not wait for it."""
        self.load_qa()
        commonness("the")

    def query(self, typed: str, text: str, *, remotely: bool = True) -> EmbeddedQuery:
        """Embeds a query. `text` is `typed` with its spelling corrected.

        Hold no connection while calling this, because recording a remote embedder's cost needs one.
        """
        vectors = {self.embedder.name: self.embedder.embed(text)}
        if self.remote and remotely:
            (name, send), began = self.remote, time.monotonic()
            try:
                vectors[name] = send(typed)  # a corrected word may come from a source that must not be sent
            except ModelError as error:
                self.progress.announce(Loggable("Warning: this search goes without the endpoint's vectors. %s", error))
                return EmbeddedQuery(text=text, vectors=vectors, lost_seconds=time.monotonic() - began)
        return EmbeddedQuery(text=text, vectors=vectors)


def load_models(store: Store, progress: Progress = SILENT) -> SearchModels:
    endpoint = store.settings.embedder
    return SearchModels(
        embedder=embedder.load(store.settings, progress),
        reranker=reranker.load(store.settings, progress),
        load_qa=partial(span_reader.load, store.settings, progress),
        remote=(embed_passages.name(endpoint), _query_embedder(store, endpoint, progress)) if endpoint else None,
        progress=progress,
    )


def _query_embedder(store: Store, endpoint: Endpoint, progress: Progress) -> Callable[[str], list[float]]:
    remote = RemoteEmbedder(replace(endpoint, timeout=min(endpoint.timeout, TIMEOUT_SECONDS)), retries=0)
    meter = Meter(store, budgeted=False)

    def send(text: str) -> list[float]:
        limit = SilenceLimit(min(TIMEOUT_SECONDS, store.settings.answer_timeout))
        (vector,) = limit.run(
            lambda _: embed_passages.embed_remotely(remote, endpoint, meter, [text]),
            f"{endpoint.model} at {endpoint.host}",
        )
        if embed_passages.notice_resizing(store, endpoint, len(vector)):
            progress.announce(
                Loggable("Warning: %s now gives vectors of another size. Run `bible build`.", Public(endpoint.model))
            )
        return vector

    return send
