"""Calls a model outside the product, for the baseline and for grading."""

from collections import Counter
from typing import TypeVar

from pydantic import BaseModel

from inference.llm.chat import Chat
from inference.llm.tokens import Usage
from schema.settings import Endpoint

Reply = TypeVar("Reply", bound=BaseModel)


class Model:
    def __init__(self, endpoint: Endpoint) -> None:
        self._chat = Chat(endpoint)
        self._usage: list[Usage] = []

    def ask(self, instructions: str, prompt: str, shape: type[Reply]) -> Reply:
        return self._chat.complete(instructions, prompt, shape, spent=self._usage.append, warn=print)

    @property
    def spent(self) -> Counter[str]:
        counts = (Counter(calls=1, sent=usage.sent, received=usage.received) for usage in self._usage)
        return sum(counts, Counter())
