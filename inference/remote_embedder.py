"""Turns texts into unit vectors at an OpenAI-compatible server."""

import base64
import math
import struct
from collections.abc import Callable, Sequence
from typing import Any

from inference.llm.client import THROTTLE_SECONDS, LlmClient, RequestRejectedError, count, part, storable
from inference.llm.prompts import batches
from inference.llm.tokens import Usage, cut, estimate
from schema.errors import ReplyError, TooLongError
from schema.logs import Public
from schema.settings import Endpoint

# OpenAI allows 8,192, 300,000 and 2,048. Our counts are estimates, and a slow server must finish within the timeout.
TEXT_TOKENS = 7_000
BATCH_TOKENS = 100_000
BATCH_TEXTS = 256
# Every model takes this many characters, so a server that refuses them has another problem.
SHORTEST = 64
# Servers refuse an empty input.
BLANK = "(empty)"


class RemoteEmbedder:
    def __init__(self, endpoint: Endpoint, *, retries: int = 3) -> None:
        self._client = LlmClient(endpoint, retries, THROTTLE_SECONDS if retries else 0)
        self._encoding = "base64"

    def embed_all(self, texts: Sequence[str], *, spent: Callable[[Usage], None]) -> list[list[float]]:
        """One vector for each text, in order. A text that is too long is embedded by its start."""
        vectors: list[list[float]] = []
        fitted = [cut(storable(text).strip(), TEXT_TOKENS) or BLANK for text in texts]
        for batch in batches(fitted, map(estimate, fitted), BATCH_TOKENS, BATCH_TEXTS):
            vectors += self._embed(batch, spent)
            if len({len(vector) for vector in vectors}) > 1:
                raise self._unusable("vectors of mixed dimensions")
        return vectors

    def _embed(self, texts: list[str], spent: Callable[[Usage], None]) -> list[list[float]]:
        try:
            reply = self._ask(texts)
        except TooLongError:
            if half := len(texts) // 2:
                return self._embed(texts[:half], spent) + self._embed(texts[half:], spent)
            if len(texts[0]) > SHORTEST:
                return self._embed([texts[0][: len(texts[0]) * 2 // 3]], spent)
            raise TooLongError(
                Public(
                    f"{self._client.name} finds even {SHORTEST} characters too long. Raise its context or batch size."
                )
            ) from None
        reported = count(reply, "usage", "prompt_tokens") or count(reply, "usage", "total_tokens")
        spent(Usage(sent=reported or sum(map(estimate, texts))))
        data = reply.get("data")
        if not isinstance(data, list) or len(data) != len(texts):
            raise self._unusable(f"{len(data) if isinstance(data, list) else 0} vectors for {len(texts)} texts")
        by_index = {_index(entry, place): part(entry, "embedding") for place, entry in enumerate(data)}
        if by_index.keys() != set(range(len(texts))):
            raise self._unusable("vectors with wrong indexes")
        return [self._unit(by_index[index]) for index in range(len(texts))]

    def _ask(self, texts: list[str]) -> dict[str, Any]:
        encoding = self._encoding
        try:
            return self._client.send(lambda sdk: sdk.embeddings, texts, input=texts, encoding_format=encoding)
        except RequestRejectedError as error:
            if encoding == "float" or not error.mentions("encoding_format|base64"):
                raise
        self._encoding = "float"
        return self._ask(texts)

    def _unit(self, vector: Any) -> list[float]:
        try:
            if isinstance(vector, str):
                vector = [number for (number,) in struct.iter_unpack("<f", base64.b64decode(vector, validate=True))]
            length = math.hypot(*vector)
        except (TypeError, ValueError, OverflowError, struct.error):
            raise self._unusable("something other than a vector") from None
        if not 0 < length < math.inf:
            raise self._unusable("a vector that is zero or not finite")
        return [number / length for number in vector]

    def _unusable(self, what: str) -> ReplyError:
        return ReplyError(
            Public(f"{self._client.name} sent {what}. Check that BIBLE_EMBEDDING_MODEL is an embedding model.")
        )


def _index(entry: object, place: int) -> int | None:
    index = part(entry, "index")
    if index is None:
        return place
    return index if isinstance(index, int) else None
