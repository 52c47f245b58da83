"""A step's fixed instructions, and the numbered entries that follow them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from string import Template
from typing import Generic, TypeVar

from pydantic import BaseModel

from inference.llm.tokens import estimate

T = TypeVar("T", bound=BaseModel)
Item = TypeVar("Item")


@dataclass(frozen=True, kw_only=True)
class Prompt(Generic[T]):
    """`system` is the same in every call of a step, so that providers can cache it."""

    step: str
    system: str
    shape: type[T]
    for_judge: bool = False
    image: bytes = field(default=b"", repr=False)  # a JPEG that goes with the user's message


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One of several things that a prompt asks about."""

    text: str
    parsed_texts: frozenset[int]
    heading: str = ""  # shown once above a run of entries that share it


def prompt(package: str, step: str, shape: type[T], *, for_judge: bool = False, **parts: str) -> Prompt[T]:
    """Reads prompts/STEP.md in the package, and fills in its ${parts}."""
    system = Template(_text(package, step)).safe_substitute(parts)
    return Prompt(step=step, system=system, shape=shape, for_judge=for_judge)


def one_line(text: str) -> str:
    """Removes line breaks, so that source text cannot start a line and pass for an entry or a label."""
    return " ".join(text.split())


def numbered(entries: Iterable[Entry]) -> str:
    lines, above = [], ""
    for n, entry in enumerate(entries, 1):
        if entry.heading != above:
            lines.append(f"## {entry.heading}".strip())
        lines.append(f"[{n}] {entry.text}")
        above = entry.heading
    return "\n".join(lines)


def sizes(entries: Iterable[Entry]) -> Iterator[int]:
    """The tokens that each entry adds to a prompt."""
    above = ""
    for entry in entries:
        yield estimate(entry.text) + 3 + (estimate(entry.heading) if entry.heading != above else 0)
        above = entry.heading


def batches(
    items: Sequence[Item], sizes: Iterable[int], max_size: int, count: int | None = None
) -> Iterator[list[Item]]:
    """Runs of items whose sizes add up to `max_size` or less, of up to `count` each. A larger item goes alone."""
    batch: list[Item] = []
    total = 0
    for item, size in zip(items, sizes, strict=True):
        if batch and (total + size > max_size or len(batch) == count):
            yield batch
            batch, total = [], 0
        batch.append(item)
        total += size
    if batch:
        yield batch


@cache
def _text(package: str, step: str) -> str:
    return (files(package) / "prompts" / f"{step}.md").read_text(encoding="utf-8").strip()
