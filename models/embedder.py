"""Turns texts into unit vectors."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np

from models.runtime import Network, Release, cores
from schema.progress import SILENT, Progress
from schema.settings import Settings

ENGLISH = Release(repository="Xenova/all-MiniLM-L6-v2", commit="751bff37182d3f1213fa05d7196b954e230abad9", size="90 MB")
MULTILINGUAL = Release(
    repository="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    commit="e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    size="480 MB",
)


class Embedder:
    def __init__(self, release: Release, folder: Path, progress: Progress) -> None:
        self.name = release.repository
        graph = (
            release.file("onnx/model.onnx", progress)
            if release is ENGLISH
            else release.converted("encoder", folder, progress)
        )
        self._network = Network(graph, release.file("tokenizer.json", progress), max_tokens=256)

    def embed(self, text: str) -> list[float]:
        mean = self._network.run(text).mean(axis=0)
        return [float(part) for part in mean / np.linalg.norm(mean)]

    def embed_all(self, texts: Sequence[str]) -> list[list[float]]:
        with ThreadPoolExecutor(cores()) as pool:
            return list(pool.map(self.embed, texts))


def release(settings: Settings) -> Release:
    return MULTILINGUAL if settings.multilingual else ENGLISH


def load(settings: Settings, progress: Progress = SILENT) -> Embedder:
    return _load(release(settings), settings.cache, progress)


_load = cache(Embedder)
