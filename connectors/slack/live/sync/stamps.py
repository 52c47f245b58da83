"""Stamps of messages and their files."""

import hashlib
import json
from dataclasses import replace

from schema.events import Item


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=repr).encode()).hexdigest()[:32]


def stamped(item: Item, thread: str, *more: object) -> Item:
    """The stamp covers all that is stored. It ends with the thread, as nothing else is known of a stored item."""
    # Stored stamps were made with the ACL under this name.
    fields = {"audience" if name == "acl" else name: field for name, field in vars(item).items()}
    return replace(item, stamp=f"{digest(fields, *more)}:{thread}")


def thread_of(stamp: str | None) -> str:
    return (stamp or "").partition(":")[2]
