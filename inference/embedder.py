"""Turns texts into unit vectors."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from inference.local.runtime import ModelRelease, Network, map_in_parallel
from schema.progress import SILENT, Progress
from schema.settings import Settings

ENGLISH = ModelRelease(
    repository="sentence-transformers/all-MiniLM-L6-v2", commit="1110a243fdf4706b3f48f1d95db1a4f5529b4d41", size="90 MB"
)
MULTILINGUAL = ModelRelease(
    repository="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    commit="e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    size="480 MB",
)


class Embedder:
    def __init__(self, release: ModelRelease, folder: Path, progress: Progress) -> None:
        self.name = release.repository
        graph = release.converted("encoder", folder, progress)
        self._network = Network(graph, release.file("tokenizer.json", progress), max_tokens=256)

    def embed(self, text: str) -> list[float]:
        mean = self._network.run(text).mean(axis=0)
        return list((mean / np.linalg.norm(mean)).tolist())

    def embed_all(self, texts: Sequence[str]) -> list[list[float]]:
        return map_in_parallel(self.embed, texts, len)


def release(settings: Settings) -> ModelRelease:
    return MULTILINGUAL if settings.multilingual else ENGLISH


def load(settings: Settings, progress: Progress = SILENT) -> Embedder:
    return _load(release(settings), settings.cache, progress)


_load = cache(Embedder)
