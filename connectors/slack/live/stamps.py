"""Stamps of messages and their files."""

import hashlib
import json
from dataclasses import replace

from schema.events import Item


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=repr).encode()).hexdigest()[:32]


def stamped(item: Item, thread: str, *more: object) -> Item:
    """The stamp covers all that is stored. It ends with the thread, as nothing else is known of a stored item."""
    return replace(item, stamp=f"{digest(vars(item), *more)}:{thread}")


def thread_of(stamp: str | None) -> str:
    return (stamp or "").partition(":")[2]
