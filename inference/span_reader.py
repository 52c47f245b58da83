"""The question-answering model: it points to the words of a text that answer a question, or to none."""

from collections.abc import Sequence
from dataclasses import dataclass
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
MAX_ANSWER_TOKENS = 30
UNREAD = -15.0


@dataclass(frozen=True, kw_only=True)
class Span:
    text: str
    logit: float
    no_answer: float  # the logit for the whole text's having no answer


class QaModel:
    def __init__(self, folder: Path, progress: Progress) -> None:
        graph = ENGLISH.converted("pointer", folder, progress)
        self._network = Network(graph, ENGLISH.file("tokenizer.json", progress), max_tokens=416)

    def spans(self, question: str, texts: Sequence[Sequence[str]]) -> list[list[Span]]:
        """For each line of each text, the likeliest answer that begins there."""
        return map_in_parallel(lambda lines: self._spans(question, lines), texts, lambda lines: sum(map(len, lines)))

    def _spans(self, question: str, lines: Sequence[str]) -> list[Span]:
        text = "\n".join(lines)
        logits, offsets = self._network.run((question, text)), self._network.offsets((question, text))
        # The model says "no answer" by pointing to the first token.
        no_answer, (starts, ends), begins = float(logits[0].sum()), logits[list(offsets)].T, [*offsets.values()]
        last = np.array([at + ends[at : at + MAX_ANSWER_TOKENS].argmax() for at in range(len(starts))], int)
        best = starts + ends[last]
        found = []
        for a, b in pairwise(np.searchsorted(begins, [0, *accumulate(len(line) + 1 for line in lines)])):
            if a < b:
                first = a + best[a:b].argmax()
                words = text[begins[first] : [*begins, len(text)][last[first] + 1]]
                found.append(Span(text=words.strip(), logit=float(best[first]), no_answer=no_answer))
            else:
                found.append(Span(text="", logit=UNREAD, no_answer=no_answer))
        return found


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
