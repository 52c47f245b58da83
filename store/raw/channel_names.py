"""Keeps the names of private Slack channels out of other channels' stored messages."""

import json
from collections.abc import Collection
from dataclasses import replace
from datetime import datetime

from psycopg.rows import DictRow

from schema.events import SLACK_MESSAGE, Item
from schema.settings import Settings
from store.db import Connection
from store.db.queries import column, rows, run, table
from store.raw import revisions

BATCH_SIZE = 500


def public(db: Connection, keys: Collection[str]) -> dict[str, str]:
    """Of the channels with these ACL keys, maps the public ones to their names."""
    return {row["key"]: row["label"].removeprefix("#") for row in rows(db, "channel_names.public", keys=list(keys))}


def mentioned_channels(item: Item) -> list[str]:
    """The ids of the channels whose names a message may contain. The SQL function `named_channels` does the same."""
    if item.media_type != SLACK_MESSAGE or item.content.endswith(b'"names":{}}'):
        return []
    return [key for key in json.loads(item.content)["names"] if not key.startswith(("U", "W"))]


def without_private(db: Connection, message: Item) -> Item:
    """Removes the names of channels that the store knows to be private. The message's source may be too old to know."""
    private = column(db, "channel_names.private_among", channels=mentioned_channels(message), origin=message.origin)
    if not private:
        return message
    stamp = message.stamp and ":" + message.stamp.partition(":")[2]  # as in `channel_names.replace`
    return replace(message, content=_without(message.content, private), stamp=stamp)


def remove_private_names(db: Connection, settings: Settings) -> set[int]:
    """Gives each stored message that names a channel which is no longer public a revision without that name.

    Slack reports no change to such a message, and an export that holds it may never be read again.
    Call it inside `changing_items`, and resolve the items that it returns.
    """
    changed: set[int] = set()
    acls = column(db, "channel_names.take_checks")
    while acls and (found := rows(db, "channel_names.exposed", audiences=acls, limit=BATCH_SIZE)):
        revision_ids = revisions.record(db, settings, {row["item"]: _without_exposed_names(row) for row in found})
        moves = ({"item": row["item"], "old": row["revision"], "new": revision_ids[row["item"]]} for row in found)
        run(db, "channel_names.replace", rows=table(moves))
        changed.update(revision_ids)
    return changed


def check_all(db: Connection) -> None:
    """Has every channel checked again. Restored messages may name a channel that has become private meanwhile."""
    run(db, "channel_names.check_all")


def _without_exposed_names(row: DictRow) -> Item:
    return Item(
        **row["about"] | {"authored_at": datetime.fromisoformat(row["about"]["authored_at"])},
        kind="message",
        content=_without(row["content"], row["channels"]),
        origin=row["origin"],
        scope=row["scope"],
    )


def _without(content: bytes, channels: Collection[str]) -> bytes:
    loaded = json.loads(content)
    loaded["names"] = {key: name for key, name in loaded["names"].items() if key not in channels}
    return json.dumps(loaded, sort_keys=True, separators=(",", ":")).encode()
