"""Turns texts into unit vectors."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np

from models.runtime import Network, Release, cores
from schema.progress import SILENT, Progress

RELEASE = Release(repository="Xenova/all-MiniLM-L6-v2", commit="751bff37182d3f1213fa05d7196b954e230abad9", size="90 MB")
NAME = RELEASE.repository


class Embedder:
    def __init__(self, progress: Progress) -> None:
        graph = RELEASE.file("onnx/model.onnx", progress)
        self._network = Network(graph, RELEASE.file("tokenizer.json", progress), max_tokens=256)

    def embed(self, text: str) -> list[float]:
        mean = self._network.run(text).mean(axis=0)
        return [float(part) for part in mean / np.linalg.norm(mean)]

    def embed_all(self, texts: Sequence[str]) -> list[list[float]]:
        with ThreadPoolExecutor(cores()) as pool:
            return list(pool.map(self.embed, texts))


@cache
def load(progress: Progress = SILENT) -> Embedder:
    return Embedder(progress)
