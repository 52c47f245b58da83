"""Prints to the terminal. Results go to stdout; notices and progress go to stderr."""

import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

import typer

from schema.errors import BibleError
from schema.progress import Progress

if TYPE_CHECKING:
    from pydantic import BaseModel

T = TypeVar("T")
# File names and source text must not be able to drive the terminal.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    return _CONTROL.sub("�", text)


def say(text: str = "") -> None:
    print(printable(text), flush=True)


def say_json(record: "BaseModel", only: str | None = None) -> None:
    """Prints the record, or `only` one of its fields."""
    say(record.model_dump_json(indent=2, ensure_ascii=True, include={only} if only else None))


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def confirm(question: str, *, yes: bool = False) -> None:
    """Raises unless --yes was given or the person at the terminal answers yes."""
    if yes:
        return
    if not sys.stdin.isatty():
        raise BibleError("Nothing was changed. To go ahead, add --yes.")
    if not typer.confirm(question, err=True):
        raise BibleError("Nothing was changed.")


@contextmanager
def status_line() -> Iterator[Callable[[str], None]]:
    """Gives a function that shows what is being done, on one line that goes at the end. Only a terminal gets it."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("") as status:
        yield lambda text: status.update(Text(f"{printable(text)}…"))


class TerminalProgress(Progress):
    def announce(self, message: str) -> None:
        warn(message)

    def track(self, steps: Iterable[T], label: str) -> Iterator[T]:
        total = len(steps) if isinstance(steps, Sized) else None
        return _progress_bar(steps, label, total) if sys.stderr.isatty() else _progress_lines(steps, label, total)


TERMINAL = TerminalProgress()


def _progress_bar(steps: Iterable[T], label: str, total: int | None) -> Iterator[T]:
    from rich import progress
    from rich.console import Console
    from rich.markup import escape

    with progress.Progress(console=Console(stderr=True), transient=True, refresh_per_second=4) as bar:
        yield from bar.track(steps, total=total, description=escape(label))


def _progress_lines(steps: Iterable[T], label: str, total: int | None) -> Iterator[T]:
    """Prints a line now and then, for output that goes to a log. Quick work prints none."""
    due = time.monotonic() + 3
    for done, step in enumerate(steps):
        if time.monotonic() >= due:
            warn(f"{label}: {done / total:.0%}" if total else f"{label}: {done:,} so far")
            due = time.monotonic() + 15
        yield step
