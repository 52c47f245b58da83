"""Scores how well a text answers a question."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from filelock import FileLock

from models.runtime import Network, Release, cores
from schema.errors import BibleError
from schema.progress import SILENT, Progress

RELEASE = Release(
    repository="cross-encoder/ms-marco-MiniLM-L6-v2",
    commit="233902d25c440f23af6f7d6e94d2946bac0bee0a",
    size="90 MB",
)


class Reranker:
    def __init__(self, folder: Path, progress: Progress) -> None:
        graph = folder / f"reranker-{RELEASE.commit[:12]}-int8-1.onnx"
        if not graph.exists():
            _convert(graph, progress)
        self._network = Network(graph, RELEASE.file("tokenizer.json", progress), max_tokens=320)

    def scores(self, question: str, texts: Sequence[str]) -> list[float]:
        """Logits: above 0, the text more likely answers the question than not."""
        with ThreadPoolExecutor(cores()) as pool:
            return [float(out[0]) for out in pool.map(self._network.run, [(question, text) for text in texts])]


def _convert(graph: Path, progress: Progress) -> None:
    from models.bert_graph import classifier

    weights = RELEASE.file("model.safetensors", progress)
    try:
        graph.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(graph.with_suffix(".lock")):
            if not graph.exists():
                draft = graph.with_suffix(".draft")
                draft.write_bytes(classifier(weights, layers=6, heads=12))
                draft.replace(graph)
    except OSError as error:
        raise BibleError(f"Cannot write {graph}: {error.strerror}. Set BIBLE_CACHE to a folder of yours.") from error


@cache
def load(folder: Path, progress: Progress = SILENT) -> Reranker:
    return Reranker(folder, progress)
