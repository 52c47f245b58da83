"""Scores how well a text answers a question."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from inference.local.runtime import ModelRelease, Network, map_in_parallel
from schema.progress import SILENT, Progress
from schema.settings import Settings

ENGLISH = ModelRelease(
    repository="cross-encoder/ms-marco-MiniLM-L6-v2",
    commit="233902d25c440f23af6f7d6e94d2946bac0bee0a",
    size="90 MB",
)
MULTILINGUAL = ModelRelease(
    repository="cross-encoder/mmarco-mMiniLMv2-L12-H384-v1",
    commit="1427fd652930e4ba29e8149678df786c240d8825",
    size="490 MB",
)


class Reranker:
    def __init__(self, release: ModelRelease, folder: Path, progress: Progress) -> None:
        graph = release.converted("classifier", folder, progress)
        self._network = Network(graph, release.file("tokenizer.json", progress), max_tokens=320)

    def scores(self, question: str, texts: Sequence[str]) -> list[float]:
        """Logits: above 0, the text more likely answers the question than not."""
        return map_in_parallel(lambda text: float(self._network.run((question, text))[0]), texts, len)


def load(settings: Settings, progress: Progress = SILENT) -> Reranker:
    return _load(MULTILINGUAL if settings.multilingual else ENGLISH, settings.cache, progress)


_load = cache(Reranker)
