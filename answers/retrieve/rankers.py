"""Loads the small models that search uses, once for each process."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from answers.retrieve.endpoint_reranker import EndpointReranker
from compiler.index import embed_passages
from inference import embedder, reranker, span_reader, word_vectors
from inference.llm.budget import Meter
from inference.llm.deadline import SilenceLimit
from inference.remote_embedder import RemoteEmbedder
from schema.errors import ModelError
from schema.logs import Loggable, Public
from schema.progress import SILENT, Progress
from schema.settings import Endpoint
from store.db.database import Store
from text.words import commonness

# How long a search waits for a remote embedder or reranker before it goes on with the local one alone.
TIMEOUT_SECONDS = 15


@dataclass(frozen=True, kw_only=True)
class EmbeddedQuery:
    text: str
    typed: str  # only this may be sent to an endpoint: a corrected word may come from a source that may not
    vectors: Mapping[str, Sequence[float]]  # by embedder, the local one first
    lost_seconds: float = 0  # spent waiting for a remote embedder that failed

    @property
    def local(self) -> Sequence[float]:
        return next(iter(self.vectors.values()))


@dataclass(frozen=True, kw_only=True)
class SearchModels:
    embedder: embedder.Embedder
    reranker: reranker.Reranker
    words: word_vectors.WordVectors | None
    load_qa: Callable[[], span_reader.QaModel | None]  # only answers need it, so it is loaded on demand
    remote: tuple[str, Callable[[str], list[float]]] | None = None
    endpoint_reranker: EndpointReranker | None = None
    has_default_reranker: bool = True
    progress: Progress = SILENT

    def warm(self) -> None:
        """Loads everything in advance, so that the first question does not wait for it."""
        self.load_qa()
        commonness("the")

    def query(self, typed: str, text: str, *, remotely: bool = True) -> EmbeddedQuery:
        """Embeds a query. `text` is `typed` with its spelling corrected.

        Hold no connection while calling this, because recording a remote embedder's cost needs one.
        """
        vectors = {self.embedder.name: self.embedder.embed_query(text)}
        if self.remote and remotely:
            (name, send), began = self.remote, time.monotonic()
            try:
                vectors[name] = send(typed)
            except ModelError as error:
                self.progress.announce(Loggable("Warning: this search goes without the endpoint's vectors. %s", error))
                return EmbeddedQuery(text=text, typed=typed, vectors=vectors, lost_seconds=time.monotonic() - began)
        return EmbeddedQuery(text=text, typed=typed, vectors=vectors)

    def rerank(self, query: EmbeddedQuery, texts: Sequence[str], units: Sequence[int]) -> list[float]:
        """A logit for each text, which comes from the unit at the same position. Hold no connection while calling this.

        An endpoint scores the texts that may be sent to it, and the local reranker the rest, on the same scale.
        """
        logits = self.endpoint_reranker.scores(query.typed, texts, units) if self.endpoint_reranker else {}
        rest = [at for at in range(len(texts)) if at not in logits]
        logits.update(zip(rest, self.reranker.scores(query.text, [texts[at] for at in rest]), strict=True))
        return [logits[at] for at in range(len(texts))]


def load_models(store: Store, progress: Progress = SILENT) -> SearchModels:
    endpoint, reranking = store.settings.embedder, store.settings.reranker
    timeout = min(TIMEOUT_SECONDS, store.settings.answer_timeout)
    return SearchModels(
        embedder=embedder.load(store.settings, progress),
        reranker=reranker.load(store.settings, progress),
        words=word_vectors.load(store.settings, progress),
        load_qa=partial(span_reader.load, store.settings, progress),
        remote=(embed_passages.name(endpoint), _query_embedder(store, endpoint, progress)) if endpoint else None,
        endpoint_reranker=EndpointReranker(store, reranking, progress, timeout=timeout) if reranking else None,
        has_default_reranker=not (reranking or store.settings.onnx_reranker),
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
