"""Maps another model's scores onto the default model's, for which the thresholds of search and answers are set.

Both models score the same made-up samples, and equal ranks among them are taken to mean the same.
"""

import hashlib
import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from schema.errors import ReplyError
from schema.logs import Public

Score = Callable[[str, Sequence[str]], Sequence[float]]

# Each question has texts that answer it in its own words and in others, that are near, and that are far.
SAMPLES: dict[str, Sequence[str]] = json.loads(Path(__file__).with_name("calibration_samples.json").read_text())
# The default reranker's logits at these quantiles of the samples, and the mean and spread of the default embedder's
# cosines. tests/inference/test_own_models.py checks them.
QUANTILES = (0.05, 0.25, 0.45, 0.65, 0.8, 0.95)
DEFAULT_LOGITS = (-11.4, -11.1, -10.4, -4.8, 1.1, 9.4)
DEFAULT_COSINE_MEAN, DEFAULT_COSINE_SPREAD = 0.373, 0.249
# The share of questions for which a model must put the plain answer above the unrelated text.
MIN_RIGHT = 0.75


def sample_scores(score: Score) -> NDArray[np.float64]:
    """A row for each question."""
    return np.array([score(question, texts) for question, texts in SAMPLES.items()])


def measured(score: Score, name: str, version: str, folder: Path) -> NDArray[np.float64]:
    """A model's scores for the samples. They are kept, so that each command need not work them out again."""
    digest = hashlib.sha256(json.dumps([version, SAMPLES]).encode()).hexdigest()
    kept = folder / f"calibration-{hashlib.sha256(name.encode()).hexdigest()[:12]}.json"
    with suppress(OSError, ValueError, KeyError):
        return np.array(json.loads(kept.read_bytes())[digest])
    scores = sample_scores(score)
    if not np.isfinite(scores).all() or np.mean(scores[:, 0] > scores[:, -1]) < MIN_RIGHT:
        raise ReplyError(Public(f"{name} does not rank answers above unrelated text. Name a model made for search."))
    with suppress(OSError):  # an image's cache is read-only
        folder.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps({digest: scores.tolist()}))
    return scores


class LogitScale:
    """Turns a reranker's scores into the default's logits, and keeps their order."""

    def __init__(self, samples: NDArray[np.float64]) -> None:
        self._gives_probabilities = samples.min() >= 0 and samples.max() <= 1
        self._own = np.quantile(self._logits(samples), QUANTILES)

    def __call__(self, scores: Sequence[float]) -> list[float]:
        logits, low, high = self._logits(scores), self._own[0], self._own[-1]
        # Beyond the samples the scores grow slowly, so that an outlier cannot swamp the other signals.
        beyond = np.arcsinh(logits - np.clip(logits, low, high))
        return list((np.interp(logits, self._own, DEFAULT_LOGITS) + beyond).tolist())

    def _logits(self, scores: ArrayLike) -> NDArray[np.float64]:
        if not self._gives_probabilities:
            return np.asarray(scores, np.float64)
        probabilities = np.clip(np.asarray(scores, np.float64), 1e-9, 1 - 1e-9)
        return np.log(probabilities / (1 - probabilities))


def cosine_line(samples: NDArray[np.float64]) -> tuple[float, float]:
    """The slope and offset that give an embedder's cosines the default's mean and spread."""
    slope = DEFAULT_COSINE_SPREAD / float(samples.std())
    return slope, DEFAULT_COSINE_MEAN - slope * float(samples.mean())
