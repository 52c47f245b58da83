"""How long work tells its caller what it is doing."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


class Progress:
    """Says nothing. The command line overrides both methods."""

    def announce(self, message: str) -> None:
        return

    def track(self, steps: Iterable[T], label: str) -> Iterator[T]:
        return iter(steps)


SILENT = Progress()
