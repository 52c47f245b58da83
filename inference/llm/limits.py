"""How many tokens a model can read and write: what the settings say, lowered by what its server has refused."""

import threading
from functools import lru_cache

from schema.settings import Endpoint

# Our counts are estimates, so a prompt may fill only this share of its room.
ESTIMATE_MARGIN = 0.85
# No model reads less, so a server that refuses such a prompt has another problem.
MIN_PROMPT_TOKENS = 1000


class ModelLimits:
    def __init__(self, context: int, max_output: int) -> None:
        self._context, self._max_output, self._max_prompt = context, max_output, context
        self._lock = threading.Lock()

    @property
    def prompt_tokens(self) -> int:
        """The estimated tokens that a prompt may have, leaving room for the reply."""
        room = int((self._context - self.reply_tokens) * ESTIMATE_MARGIN)
        return max(MIN_PROMPT_TOKENS, min(room, self._max_prompt))

    @property
    def reply_tokens(self) -> int:
        """The room that is kept for the reply."""
        return min(self._max_output, self._context // 4)

    def output_tokens(self, prompt: int) -> int:
        """The limit to send with a prompt of this size. Some servers refuse one that overflows their context."""
        return min(self._max_output, max(self.reply_tokens, self._context - int(prompt / ESTIMATE_MARGIN)))

    def lower_context(self, tokens: int) -> None:
        with self._lock:
            self._context = min(self._context, tokens)

    def lower_output(self, tokens: int) -> None:
        with self._lock:
            self._max_output = min(self._max_output, tokens)

    def lower_prompt(self, tokens: int) -> None:
        with self._lock:
            self._max_prompt = min(self._max_prompt, tokens)


def limits_of(endpoint: Endpoint) -> ModelLimits:
    """The limits that all of this process's calls to the model share."""
    return _shared(endpoint.url, endpoint.model, endpoint.context, endpoint.max_output)


@lru_cache(maxsize=8)
def _shared(url: str, model: str, context: int, max_output: int) -> ModelLimits:
    return ModelLimits(context, max_output)
