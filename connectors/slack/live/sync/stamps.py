"""Stamps are hashes that tell whether a message or its file has changed since it was stored."""

import hashlib
import json
from dataclasses import replace

from schema.events import Item


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=repr).encode()).hexdigest()[:32]


def stamped(item: Item, thread: str, *more: object) -> Item:
    """Adds a stamp of the item's fields. It ends with the thread's ts, as only stamps are known of stored items."""
    # These names are hashed into stored stamps. If one changed, every message would be read again.
    fields = {
        "key": item.key,
        "kind": item.kind,
        "content": item.content,
        "media_type": item.media_type,
        "origin": item.origin,
        "path": item.path,
        "url": item.url,
        "scope": item.scope,
        "audience": item.acl,
        "stamp": item.stamp,
        "edited": item.edited_at,
        "author": item.author,
        "authored_at": item.authored_at,
        "details": item.details,
        "places": item.places,
    }
    return replace(item, stamp=f"{digest(fields, *more)}:{thread}")


def thread_of(stamp: str | None) -> str:
    return (stamp or "").partition(":")[2]
