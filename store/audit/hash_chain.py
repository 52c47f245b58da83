"""The hashing shared by the revision and audit chains. Stored history depends on every byte of it."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

GENESIS = bytes(32)
_ENCODER = json.JSONEncoder(sort_keys=True, separators=(",", ":"))


def _canonical(value: object) -> bytes:
    return _ENCODER.encode(value).encode()


def seal(salt: bytes, about: Mapping[str, Any], blob: bytes = b"") -> bytes:
    """A salted hash of erasable content. Once the content and its salt are erased, the hash reveals nothing."""
    return hashlib.sha256(salt + blob + _canonical(about)).digest()


def link(previous: bytes, position: int, at: datetime, sealed: bytes | None, facts: list[Any]) -> bytes:
    """The hash of one entry of a chain, which covers the hash of the entry before it."""
    moment = at.astimezone(UTC).isoformat(timespec="microseconds")
    return hashlib.sha256(previous + _canonical([position, moment, sealed and sealed.hex(), *facts])).digest()


def damage(name: str, entries: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    """What is wrong with a chain, given its rows in order with their contents."""
    previous, expected = GENESIS, 1
    for entry in entries:
        position = entry["id"]
        if position != expected:
            yield f"{name} {expected} is missing"
        elif entry["hash"] != link(previous, position, entry["at"], entry["seal"], entry["facts"]):
            yield f"{name} {position} was changed"
        if entry["seal"] and entry["salt"] is None:
            if not entry.get("erased"):
                yield f"the content of {name} {position} is missing"
        elif entry["seal"] and entry["seal"] != seal(entry["salt"], entry["about"], entry["blob"]):
            yield f"the content of {name} {position} was changed"
        previous, expected = entry["hash"], position + 1
