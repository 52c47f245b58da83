"""A Slack channel's name appears in other channels' messages only while the channel is public."""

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

AT_ONCE = 500


def public(db: Connection, keys: Collection[str]) -> dict[str, str]:
    """The names of the public channels among these, by their audiences' keys."""
    return {row["key"]: row["label"].removeprefix("#") for row in rows(db, "channel_names.public", keys=list(keys))}


def named(item: Item) -> list[str]:
    """The ids under which a message may hold channels' names. `named_channels` in the database finds the same."""
    if item.media_type != SLACK_MESSAGE or item.content.endswith(b'"names":{}}'):
        return []
    return [key for key in json.loads(item.content)["names"] if not key.startswith(("U", "W"))]


def without_private(db: Connection, message: Item) -> Item:
    """Its source may be older than what the store knows of a channel."""
    private = column(db, "channel_names.private_among", channels=named(message), origin=message.origin)
    if not private:
        return message
    stamp = message.stamp and ":" + message.stamp.partition(":")[2]  # as in `channel_names.replace`
    return replace(message, content=_without(message.content, private), stamp=stamp)


def withdraw(db: Connection, settings: Settings) -> set[int]:
    """Gives each stored message that names a channel which is no longer public a revision without that name.

    Slack reports no change to such a message, and an export that holds it may never be read again.
    Call it inside `changing_items`, and settle the items that it returns.
    """
    changed: set[int] = set()
    acls = column(db, "channel_names.take_checks")
    while acls and (found := rows(db, "channel_names.exposed", audiences=acls, limit=AT_ONCE)):
        made = revisions.observe(db, settings, {row["item"]: _successor(row) for row in found})
        moves = ({"item": row["item"], "old": row["revision"], "new": made[row["item"]]} for row in found)
        run(db, "channel_names.replace", rows=table(moves))
        changed.update(made)
    return changed


def check_all(db: Connection) -> None:
    """For messages that are held again without being read, and so may name a channel that closed meanwhile."""
    run(db, "channel_names.check_all")


def _successor(row: DictRow) -> Item:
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
