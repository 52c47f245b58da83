"""The small models behind search, loaded once for a process."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from compiler import embed
from models import embedder, reranker
from models.remote_embedder import RemoteEmbedder
from models.spending import Meter
from schema.errors import ModelError
from schema.progress import SILENT, Progress
from store.database import Store
from store.derived import vector_literal


@dataclass(frozen=True, kw_only=True)
class Query:
    text: str
    vectors: Mapping[str, str]  # by embedder, the local one first


@dataclass(frozen=True, kw_only=True)
class Models:
    embedder: embedder.Embedder
    reranker: reranker.Reranker
    remote: tuple[str, Callable[[Sequence[str]], list[list[float]]]] | None = None
    progress: Progress = SILENT

    def query(self, text: str) -> Query:
        """Call this with no connection in hand: recording an endpoint's cost needs one."""
        vectors = {embedder.NAME: vector_literal(self.embedder.embed(text))}
        if self.remote:
            name, embed_all = self.remote
            try:
                vectors[name] = vector_literal(embed_all([text])[0])
            except ModelError as error:
                self.progress.announce(
                    f"Warning: this search goes by keywords where the endpoint's vectors fail. {error}"
                )
        return Query(text=text, vectors=vectors)


def load_models(store: Store, progress: Progress = SILENT) -> Models:
    endpoint, remote = store.settings.embedder, None
    if endpoint:
        send = partial(embed.remotely, RemoteEmbedder(endpoint, retries=0), endpoint, Meter(store, budgeted=False))
        remote = embed.name(endpoint), send
    return Models(
        embedder=embedder.load(progress),
        reranker=reranker.load(store.settings.cache, progress),
        remote=remote,
        progress=progress,
    )
