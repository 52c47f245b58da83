"""Tells how close two words are in meaning, from the embedder's own vocabulary. It takes no pass through a model."""

from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from inference import embedder
from inference.local.runtime import Network
from schema.progress import SILENT, Progress
from schema.settings import Settings

REMEMBERED_WORDS, MAX_TOKENS = 20_000, 16


class WordVectors:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._vector = lru_cache(REMEMBERED_WORDS)(self._look_up)

    def cosines(self, words: Sequence[str], others: Sequence[str]) -> NDArray[np.float32]:
        """A row for each of `words`, and a column for each of `others`. Neither may be empty."""
        rows, columns = (np.array([*map(self._vector, some)]) for some in (words, others))
        # Not `@`, whose threads would go on spinning beside the reranker's.
        return np.asarray(np.einsum("ik,jk->ij", rows, columns), np.float32)

    def _look_up(self, word: str) -> NDArray[np.float32]:
        total = self._network.run(word)[1:-1].sum(axis=0)  # without the tokens that open and close a text
        return np.asarray(total / (np.linalg.norm(total) or 1), np.float32)


def are_used(settings: Settings) -> bool:
    """Not beside another embedder, or the English one would have to be downloaded too."""
    return not (settings.multilingual or settings.onnx_embedder)


def load(settings: Settings, progress: Progress = SILENT) -> WordVectors | None:
    return _load(settings.cache, progress) if are_used(settings) else None


@cache
def _load(folder: Path, progress: Progress) -> WordVectors:
    graph = embedder.ENGLISH.converted("vocabulary", folder, progress)
    return WordVectors(Network(graph, embedder.ENGLISH.file("tokenizer.json", progress), MAX_TOKENS))
