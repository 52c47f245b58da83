"""Scores how well a text answers a question."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from inference import calibration
from inference.local.own_model import OwnModel
from inference.local.runtime import ModelRelease, Network, map_in_parallel
from schema.errors import BibleError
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
    def __init__(self, network: Network) -> None:
        self._network = network

    def scores(self, question: str, texts: Sequence[str]) -> list[float]:
        """Logits: above 0, the text more likely answers the question than not."""
        return map_in_parallel(lambda text: self._score(question, text), texts, len)

    def _score(self, question: str, text: str) -> float:
        logits = self._network.run((question, text)).ravel()
        # A model with two labels has "relevant" second.
        return float(logits[1] - logits[0] if len(logits) == 2 else logits[0])


class OwnReranker(Reranker):
    """A cross-encoder that the admin named, with its scores mapped onto the default's scale."""

    def __init__(self, model: OwnModel, progress: Progress) -> None:
        super().__init__(model.network(progress))
        if self._network.run(("ready", "ready")).size > 2:
            raise BibleError(f"{model.name} gives no score for a pair of texts. Name a cross-encoder as the reranker.")
        samples = calibration.measured(super().scores, model.name, model.identity, model.cache)
        self._scale = calibration.LogitScale(samples)

    def scores(self, question: str, texts: Sequence[str]) -> list[float]:
        return self._scale(super().scores(question, texts))


def release(settings: Settings) -> ModelRelease:
    return MULTILINGUAL if settings.multilingual else ENGLISH


def load(settings: Settings, progress: Progress = SILENT) -> Reranker:
    if settings.onnx_reranker:
        return _own(OwnModel(settings.onnx_reranker, settings.cache), progress)
    return _default(release(settings), settings.cache, progress)


@cache
def _default(release: ModelRelease, folder: Path, progress: Progress) -> Reranker:
    graph = release.converted("classifier", folder, progress)
    return Reranker(Network(graph, release.file("tokenizer.json", progress), max_tokens=320))


_own = cache(OwnReranker)
