"""A question with the claims that answer it, and a file to keep many of them in."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO

from pydantic import TypeAdapter

from schema.api.exports import PairKind, Side
from schema.api.responses import Approval
from schema.derived import Claim, Evidence


@dataclass(frozen=True, kw_only=True)
class PairDraft:
    kind: PairKind
    question: str
    claims: tuple[Claim, ...]
    asked: Evidence | None = None  # where the question itself is quoted from


@dataclass(frozen=True, kw_only=True)
class Pair(PairDraft):
    team: str
    page: str | None
    side: Side
    approvals: tuple[Approval | None, ...]  # one for each claim
    sendable: tuple[int, ...]  # the parsed texts that it was made from, if all may be sent to a model
    borrows: bool  # it has claims from other documents than its page's own
    worded: bool = False


class Spool:
    """A list of pairs in a temporary file. They are read several times, and may not fit in memory."""

    _RECORD = TypeAdapter(Pair)

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._size = file, 0

    def add(self, pair: Pair) -> None:
        self._file.write(self._RECORD.dump_json(pair, exclude_defaults=True) + b"\n")
        self._size += 1

    def __iter__(self) -> Iterator[Pair]:
        self._file.seek(0)
        return map(self._RECORD.validate_json, self._file)

    def __len__(self) -> int:
        return self._size


@contextmanager
def spool() -> Iterator[Spool]:
    with tempfile.TemporaryFile() as file:
        yield Spool(file)
