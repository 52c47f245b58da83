"""Lets long-running work report its progress and notices, and be stopped between steps."""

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
    """The silent base class. The command line's subclass shows progress, and the worker's stops between steps."""

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def announce(self, message: str) -> None:
        """Shows a notice. Pass a `Public` or a `Loggable`, or the service's log will withhold it."""

    def track(self, steps: Iterable[T], label: str) -> Iterator[T]:
        return iter(steps)


class Logged(Progress):
    """Writes notices to the log, for `serve` and `worker`."""

    def announce(self, message: str) -> None:
        level = logging.WARNING if message.startswith("Warning") else logging.INFO
        logging.getLogger(__name__).log(level, "%s", message, stacklevel=2)


SILENT, LOGGED = Progress(), Logged()
