"""How long work tells its caller what it is doing."""

import logging
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Stream(Generic[T]):
    """Steps that are too many to list, with their expected number."""

    steps: Iterable[T]
    total: int

    def __iter__(self) -> Iterator[T]:
        return iter(self.steps)

    def __len__(self) -> int:
        return self.total


class Progress:
    """Says nothing. The command line shows it, and a worker uses it to stop between steps."""

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def announce(self, message: str) -> None:
        return

    def track(self, steps: Iterable[T], label: str) -> Iterator[T]:
        return iter(steps)


class Logged(Progress):
    """For `serve` and `worker`."""

    def announce(self, message: str) -> None:
        level = logging.WARNING if message.startswith("Warning") else logging.INFO
        logging.getLogger(__name__).log(level, message, stacklevel=2)


SILENT, LOGGED = Progress(), Logged()
