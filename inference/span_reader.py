"""The question-answering model: it points to the words of a text that answer a question, or to none."""

from collections.abc import Sequence
from functools import cache
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np

from inference.local.runtime import ModelRelease, Network, map_in_parallel
from schema.errors import BibleError
from schema.logs import Loggable
from schema.progress import SILENT, Progress
from schema.settings import Settings

ENGLISH = ModelRelease(
    repository="deepset/tinyroberta-squad2", commit="12b287c9df677e28b07f0a023850dba68c997dbf", size="330 MB"
)
MAX_ANSWER_TOKENS = 30  # tokens
UNREAD = -40.0


class QaModel:
    def __init__(self, folder: Path, progress: Progress) -> None:
        graph = ENGLISH.converted("pointer", folder, progress)
        self._network = Network(graph, ENGLISH.file("tokenizer.json", progress), max_tokens=416)

    def odds(self, question: str, texts: Sequence[Sequence[str]]) -> list[list[float]]:
        """For each line of each text, the log odds that the answer begins there, against the text's having none."""
        return map_in_parallel(lambda lines: self._odds(question, lines), texts, lambda lines: sum(map(len, lines)))

    def _odds(self, question: str, lines: Sequence[str]) -> list[float]:
        pair = question, "\n".join(lines)
        logits, offsets = self._network.run(pair), self._network.offsets(pair)
        starts, ends = logits[list(offsets)].T
        best = np.array([start + ends[at : at + MAX_ANSWER_TOKENS].max() for at, start in enumerate(starts)])
        edges = np.searchsorted(list(offsets.values()), [0, *accumulate(len(line) + 1 for line in lines)])
        # The model says "no answer" by pointing to the first token.
        return [float(best[a:b].max() - logits[0].sum()) if a < b else UNREAD for a, b in pairwise(edges)]


def load(settings: Settings, progress: Progress = SILENT) -> QaModel | None:
    """Returns None if the model is turned off, cannot be loaded, or is of no use because it knows only English."""
    return _load(settings.cache, progress) if settings.qa_model and not settings.multilingual else None


@cache
def _load(folder: Path, progress: Progress) -> QaModel | None:
    try:
        return QaModel(folder, progress)
    except BibleError as error:
        progress.announce(
            Loggable("Warning: the reranker chooses the answers' sentences, as with BIBLE_QA_MODEL=false. %s", error)
        )
        return None
