"""Scores texts at a /rerank endpoint, as Cohere, Jina, vLLM, llama.cpp and Text Embeddings Inference (TEI) serve it."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from inference.llm.client import LlmClient, RequestRejectedError, count, part, storable
from inference.llm.tokens import Usage, estimate
from inference.remote_embedder import BLANK, SHORTEST
from schema.errors import ReplyError, TooLongError
from schema.logs import Public
from schema.settings import Endpoint

BATCH_TEXTS = 32  # TEI's default limit


class RemoteReranker:
    def __init__(self, endpoint: Endpoint) -> None:
        # Someone is waiting, and the local reranker can stand in, so nothing is retried.
        self._client = LlmClient(endpoint, retries=0)
        self._is_tei = False

    def scores(self, question: str, texts: Sequence[str], *, spent: Callable[[Usage], None]) -> list[float]:
        """The server's own score for each text, in order. A text that is too long is judged by its start."""
        cleaned = [storable(text).strip() or BLANK for text in texts]
        batches = (cleaned[start : start + BATCH_TEXTS] for start in range(0, len(cleaned), BATCH_TEXTS))
        return [score for batch in batches for score in self._scores(storable(question), batch, spent)]

    def _scores(self, question: str, texts: list[str], spent: Callable[[Usage], None]) -> list[float]:
        try:
            reply = self._ask(question, texts)
        except TooLongError:
            longest = max(map(len, texts))
            if longest <= SHORTEST:
                raise
            return self._scores(question, [text[: longest // 2] for text in texts], spent)
        estimated = sum(estimate(question) + estimate(text) for text in texts)
        spent(Usage(sent=count(reply, "usage", "total_tokens") or estimated))
        results = reply.get("results") or reply.get("data")
        try:
            by_index = {
                entry["index"]: float(entry.get("relevance_score", part(entry, "score"))) for entry in results or ()
            }
            scores = [by_index[index] for index in range(len(texts))]
            if all(map(math.isfinite, scores)):
                return scores
        except (TypeError, KeyError, ValueError, OverflowError):
            pass
        raise ReplyError(
            Public(f"{self._client.name} did not score every text. Check that BIBLE_RERANK_MODEL is a reranker.")
        )

    def _ask(self, question: str, texts: list[str]) -> dict[str, Any]:
        is_tei = self._is_tei
        fields = {"texts": texts, "truncate": True} if is_tei else {"documents": texts}
        try:
            return self._client.post("/rerank", [question, *texts], query=question, **fields)
        except RequestRejectedError as error:
            if is_tei or not error.mentions(r"\btexts\b"):
                raise
        self._is_tei = True
        return self._ask(question, texts)
