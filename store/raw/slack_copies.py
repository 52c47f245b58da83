"""Recognises a Slack message or its file under another id of its channel, so that decisions on it follow it.

No event is needed, and an export has none. A ts is unique only in one channel, so it never counts by itself.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator

from store.audit import audit_log
from store.db import Connection
from store.db.queries import column, rows, run, table

AT_ONCE = 2000


def marks(key: str, path: str, content: bytes) -> list[bytes]:
    """What the item is known by in any channel. One mark outlasts an edit, and the other a channel's new name."""
    if not key.startswith("slack:"):
        return []
    ts, _, file = key.split(":", 3)[-1].partition(":")
    if file:
        return [f"slack file {ts} {file}".encode()]
    message = json.loads(content)["message"]
    posted = f"slack message {ts} {message.get('user') or message.get('bot_id')}"
    known_by = [f"{posted} in {path}"]
    if message.get("text"):
        known_by.append(f"{posted} says {message['text']}")
    return [mark.encode(errors="replace") for mark in known_by]


def stored_marks(db: Connection, items: list[int]) -> Iterator[tuple[int, bytes]]:
    """Those of every revision, each with its item."""
    for start in range(0, len(items), AT_ONCE):
        for row in rows(db, "slack_copies.revisions", items=items[start : start + AT_ONCE]):
            yield from ((row["item"], mark) for mark in marks(row["key"], row["path"], row["content"]))


def with_copies(db: Connection, items: Collection[int]) -> list[int]:
    return sorted(set(items).union(*_groups(db, items)))


def public_ids(db: Connection, item: str) -> list[str]:
    """The item's other ids."""
    items = with_copies(db, column(db, "slack_copies.named", ids=[item]))
    return [other for other in column(db, "recording.public_ids", items=items) if other != item]


def share_decisions(db: Connection, items: Collection[int]) -> set[int]:
    """Call it before these items are settled, and settle those that it returns too."""
    if not (groups := _groups(db, items)):
        return set()
    # Each is a copy of the one before it, and the first of the last, so a review of any of them bears on all.
    links = (
        {"item": item, "original": group[at - 1], "first": group[0]}
        for group in groups
        for at, item in enumerate(group)
    )
    linked = table(links)
    run(db, "slack_copies.link", rows=linked)
    hidden = rows(db, "slack_copies.hide", rows=linked)
    for row in hidden:
        audit_log.record(db, "sync", "item.hide", item=row["public_id"])
    return {row["id"] for row in hidden}


def _groups(db: Connection, items: Collection[int]) -> list[list[int]]:
    """Each is one message or file under its several ids, in their order of arrival."""
    candidates = column(db, "slack_copies.same_ts", items=list(items)) if items else []
    by_mark: dict[bytes, set[int]] = defaultdict(set)
    for item, mark in stored_marks(db, candidates):
        by_mark[mark].add(item)
    group_of: dict[int, frozenset[int]] = {}
    for same in by_mark.values():
        joined = frozenset(same).union(*(group_of.get(item, ()) for item in same))
        group_of |= dict.fromkeys(joined, joined)
    groups = {group_of[item] for item in items if item in group_of}
    return sorted(sorted(group) for group in groups if len(group) > 1)
