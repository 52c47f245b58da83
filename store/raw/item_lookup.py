"""Finds items by public id, by a link to the original, or by the URL of their screen in the web app."""

import re

from store.db import Connection
from store.db.queries import column

_ID = re.compile(r"(?:^|/source/|/v1/items/)([0-9a-f]{32})(?:$|[/?#])")
_MESSAGE = re.compile(r"/archives/(\w+)/p(\d+)(\d{6})\b")
_DRIVE_FILE = re.compile(r"^https://\w+\.google\.com/.*(?:/d/|[?&]id=)([\w-]+)")


def find(db: Connection, name: str) -> list[int]:
    """The items with this id or link. The link to a member of a zip or mailbox ends in `#/` and its path."""
    if identifier := _ID.search(name):
        return column(db, "item_lookup.by_id", id=identifier[1])
    if "#/" in name and (member := column(db, "item_lookup.by_link", url=name.partition("#page=")[0], ending=None)):
        return member
    message, file = _MESSAGE.search(name), _DRIVE_FILE.match(name)
    ending = f":{message[1]}:{message[2]}.{message[3]}" if message else f"drive:{file[1]}" if file else None
    return column(db, "item_lookup.by_link", url=name.partition("#")[0], ending=ending)


def members(db: Connection, name: str) -> list[int]:
    """The items that are or were in the zip or mailbox with this id or link."""
    if identifier := _ID.search(name):
        return column(db, "item_lookup.members_by_id", id=identifier[1])
    if "#/" in name:
        return []
    file = _DRIVE_FILE.match(name)
    return column(db, "item_lookup.members_by_link", url=name.partition("#")[0], key=file and f"drive:{file[1]}")


def with_members(db: Connection, name: str) -> list[int]:
    return [*find(db, name), *members(db, name)]


def public_ids(db: Connection, items: list[int]) -> list[str]:
    return column(db, "recording.public_ids", items=items)


def by_public_ids(db: Connection, public_ids: list[str]) -> list[int]:
    return column(db, "item_lookup.by_public_ids", ids=public_ids)
