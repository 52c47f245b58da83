"""Keeps a private Slack channel's members and items for an hour after the bot loses access to it.

Archiving a channel removes the bot, and the event about the archiving may arrive after the removal was handled.
"""

from datetime import datetime

from schema.events import Acl, ChannelLost, RestorableChannel, ScanAbandoned
from store.db import Connection
from store.db.queries import column, rows, run, value


def was_archived_meanwhile(db: Connection, source_id: int, lost: ChannelLost, started: datetime) -> bool:
    """Whether the channel's archiving became known while the read that lost it was under way."""
    run(db, "lost_channels.lock", key=lost.key)  # so that no event changes its members before they are noted
    return bool(value(db, "lost_channels.archived_since", source=source_id, key=lost.key, started=started))


def remember(db: Connection, source_id: int, event: ScanAbandoned) -> None:
    """Saves a lost channel before its items are dropped. A channel abandoned for another reason cannot come back."""
    scopes = {"source": source_id, "first": event.scope, "last": event.last_scope or event.scope}
    # The same loss may be reported twice, and the items are gone by the second time.
    if isinstance(event, ChannelLost) and not value(db, "lost_channels.is_held", **scopes):
        return
    run(db, "lost_channels.forget", **scopes)
    if isinstance(event, ChannelLost):
        run(db, "lost_channels.add", key=event.key, at=event.at, **scopes)


def recent(db: Connection, source_id: int) -> dict[str, RestorableChannel]:
    """The channels that can still be restored, by ACL key."""
    return {
        row["key"]: RestorableChannel(
            acl=Acl(key=row["key"], label=row["label"], principals=frozenset(row["principals"])),
            at=row["lost_at"].timestamp(),
        )
        for row in rows(db, "lost_channels.recent", source=source_id)
    }


def restore(db: Connection, source_id: int, key: str) -> list[int]:
    """Gives the channel its members and items back. Returns the items, to resolve after updating its grants."""
    return column(db, "lost_channels.restore", source=source_id, key=key)
