"""Output for people. Results go to stdout; notices and progress go to stderr."""

import re
import sys
import time
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

import typer

from schema.errors import BibleError
from schema.progress import Progress

if TYPE_CHECKING:
    from pydantic import BaseModel

    from schema.settings import Settings
    from store.db.database import Store

T = TypeVar("T")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(text: str = "") -> None:
    # File names and source text must not be able to drive the terminal.
    print(_CONTROL.sub("�", text), flush=True)


def say_json(record: "BaseModel") -> None:
    say(record.model_dump_json(indent=2, ensure_ascii=True))


def agree(question: str, *, already: bool = False) -> None:
    """Raises, unless the person at the terminal says yes."""
    if not already and not (sys.stdin.isatty() and typer.confirm(question, err=True)):
        raise BibleError("Nothing was changed." + " To go ahead, add --yes." * (not sys.stdin.isatty()))


def warn(text: str) -> None:
    print(_CONTROL.sub("�", text), file=sys.stderr, flush=True)


class Terminal(Progress):
    def announce(self, message: str) -> None:
        warn(message)

    def track(self, steps: Iterable[T], label: str) -> Iterator[T]:
        total = len(steps) if isinstance(steps, Sized) else None
        return _bar(steps, label, total) if sys.stderr.isatty() else _lines(steps, label, total)


TERMINAL = Terminal()


@contextmanager
def home() -> Iterator["Store"]:
    """The store that the environment names."""
    from schema.settings import load
    from store.db.database import open_store

    settings = load()
    name_hosts(settings)
    with open_store(settings, TERMINAL) as store:
        yield store


def name_hosts(settings: "Settings") -> None:
    if notice := hosts_notice(settings):
        warn(notice)


def hosts_notice(settings: "Settings") -> str | None:
    if settings.endpoints:
        models = ", ".join(dict.fromkeys(f"{each.host} ({each.model})" for each in settings.endpoints))
        restricted = "Restricted content goes too" if settings.llm_send_restricted else "Restricted content stays here"
        return f"Source text and questions go to {models}. {restricted}."
    return None


def _bar(steps: Iterable[T], label: str, total: int | None) -> Iterator[T]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress as Bar

    with Bar(console=Console(stderr=True), transient=True, refresh_per_second=4) as bar:
        yield from bar.track(steps, total=total, description=escape(label))


def _lines(steps: Iterable[T], label: str, total: int | None) -> Iterator[T]:
    """For logs: a line now and then, and none for quick work."""
    due = time.monotonic() + 3
    for done, step in enumerate(steps):
        if time.monotonic() >= due:
            warn(f"{label}: {done / total:.0%}" if total else f"{label}: {done:,} so far")
            due = time.monotonic() + 15
        yield step
