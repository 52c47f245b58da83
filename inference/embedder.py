"""Turns texts into vectors."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from inference import calibration
from inference.local.own_model import OwnModel
from inference.local.runtime import POOLED_OUTPUT, ModelRelease, Network, map_in_parallel
from schema.errors import BibleError
from schema.progress import SILENT, Progress
from schema.settings import Settings

Vectors = NDArray[np.float32]

ENGLISH = ModelRelease(
    repository="sentence-transformers/all-MiniLM-L6-v2", commit="1110a243fdf4706b3f48f1d95db1a4f5529b4d41", size="90 MB"
)
MULTILINGUAL = ModelRelease(
    repository="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    commit="e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    size="480 MB",
)


# By the names that sentence-transformers gives them, in the older and the newer form of its configuration.
_POOLINGS: dict[tuple[str, str], Callable[[Vectors], Vectors]] = {
    ("mean", "pooling_mode_mean_tokens"): lambda tokens: tokens.mean(axis=0),
    ("cls", "pooling_mode_cls_token"): lambda tokens: tokens[0],
    ("max", "pooling_mode_max_tokens"): lambda tokens: tokens.max(axis=0),
    ("lasttoken", "pooling_mode_lasttoken"): lambda tokens: tokens[-1],
}


class Embedder:
    """The inner product of a query's vector and a text's is their cosine."""

    def __init__(self, name: str, network: Network) -> None:
        self.name, self._network, self._slope = name, network, 1.0

    def embed(self, text: str) -> list[float]:
        return list(_unit(self._network.run(text).mean(axis=0)).tolist())

    def embed_query(self, text: str) -> list[float]:
        return self.embed(text)

    def embed_all(self, texts: Sequence[str]) -> list[list[float]]:
        return map_in_parallel(self.embed, texts, len)

    def embed_question(self, text: str) -> Vectors:
        """A unit vector for comparing a question with other questions, by `similarities`."""
        return np.array(self.embed(text), np.float32)

    def similarities(self, question: Vectors, others: Vectors) -> Vectors:
        """The cosine with each row of `others`, on the default's scale. Equal questions have 1."""
        # Not `@`, whose threads would go on spinning beside the reranker's.
        return np.asarray(1 - self._slope * (1 - np.einsum("ik,k->i", others, question)), np.float32)


class OwnEmbedder(Embedder):
    """An embedder that the admin named. Inner products are its cosines, mapped onto the default's scale.

    For that, a text's vector ends in an extra 1, and a query's is stretched and ends in the offset.
    """

    def __init__(self, model: OwnModel, progress: Progress) -> None:
        network = model.network(progress)
        super().__init__(model.identity, network)
        self._pool = _pooling(model) if network.run("ready").ndim > 1 else None
        prompts = model.config("config_sentence_transformers.json").get("prompts") or {}
        self._query_prefix = prompts.get("query") or ""
        self._text_prefix = prompts.get("document") or prompts.get("passage") or prompts.get("corpus") or ""
        samples = calibration.measured(self._cosines, model.name, model.identity, model.cache)
        self._slope, self._offset = calibration.cosine_line(samples)

    def embed(self, text: str) -> list[float]:
        return [*self._vector(self._text_prefix + text).tolist(), 1.0]

    def embed_query(self, text: str) -> list[float]:
        return [*(self._slope * self._vector(self._query_prefix + text)).tolist(), self._offset]

    def embed_question(self, text: str) -> Vectors:
        return self._vector(self._query_prefix + text)

    def _cosines(self, query: str, texts: Sequence[str]) -> list[float]:
        asked = self._vector(self._query_prefix + query)
        return [float(asked @ self._vector(self._text_prefix + text)) for text in texts]

    def _vector(self, text: str) -> Vectors:
        output = self._network.run(text)
        return _unit(self._pool(output) if self._pool else output)


def _unit(vector: Vectors) -> Vectors:
    return np.asarray(vector / np.linalg.norm(vector))


def _pooling(model: OwnModel) -> Callable[[Vectors], Vectors]:
    """How the model makes one vector of its tokens'. As in sentence-transformers, the default is the mean."""
    stated = model.config("1_Pooling/config.json") or {"pooling_mode": "mean"}
    found = [pool for (name, flag), pool in _POOLINGS.items() if stated.get("pooling_mode") == name or stated.get(flag)]
    if len(found) != 1 or any(module["type"].endswith(".Dense") for module in model.config("modules.json")):
        raise BibleError(
            f"{model.name} needs more than mean, cls, max or last-token pooling. "
            f"Export it with a {POOLED_OUTPUT} output: `optimum-cli export onnx --library-name sentence_transformers`."
        )
    return found[0]


def release(settings: Settings) -> ModelRelease:
    return MULTILINGUAL if settings.multilingual else ENGLISH


def name(settings: Settings) -> str:
    """The name under which the local vectors of passages are stored."""
    own = settings.onnx_embedder
    return OwnModel(own, settings.cache).identity if own else release(settings).repository


def load(settings: Settings, progress: Progress = SILENT) -> Embedder:
    """The local embedder for search."""
    own = settings.onnx_embedder
    return _own(OwnModel(own, settings.cache), progress) if own else load_default(settings, progress)


def load_default(settings: Settings, progress: Progress = SILENT) -> Embedder:
    """Claims are always compared with this one. Their vectors are made when a model reads them, which costs money."""
    return _default(release(settings), settings.cache, progress)


@cache
def _default(release: ModelRelease, folder: Path, progress: Progress) -> Embedder:
    graph = release.converted("encoder", folder, progress)
    return Embedder(release.repository, Network(graph, release.file("tokenizer.json", progress), max_tokens=256))


_own = cache(OwnEmbedder)
