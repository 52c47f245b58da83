"""Decides between sources that describe the same channel or account. In doubt, all of them must agree."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

DAY = 86_400


@dataclass(frozen=True, kw_only=True)
class Stated:
    as_of: list[float]  # the latest time in the source's content, and the time of its files
    active: bool  # false once the source is removed


T = TypeVar("T", bound=Stated)


def clearly_newer(one: Stated, other: Stated) -> bool:
    """False when the two clocks disagree, as for an export made today of last year's messages."""
    (content, files), (other_content, other_files) = one.as_of, other.as_of
    slack = DAY if content - other_content > DAY else 0
    return one.as_of > other.as_of and other_files <= files + slack


def deciding(statements: Sequence[T]) -> list[T]:
    """The newest of the active ones, with any newer removed ones: a removal never gives back access."""
    return [
        each
        for each in statements
        if not any(clearly_newer(other, each) and (other.active or not each.active) for other in statements)
    ]
