"""Recognises a Slack message or file after its channel got a new id, so that hiding and reviews still apply to it.

It compares content, because exports have no event for a change of id. A timestamp alone is not enough, as it is unique
only within one channel.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator

from store.audit import audit_log
from store.db import Connection
from store.db.queries import column, rows, run, table

BATCH_SIZE = 2000


def fingerprints(key: str, path: str, content: bytes) -> list[bytes]:
    """Fingerprints that identify the item in any channel. One survives an edit, the other a renamed channel."""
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
    return [fingerprint.encode(errors="replace") for fingerprint in known_by]


def stored_fingerprints(db: Connection, items: list[int]) -> Iterator[tuple[int, bytes]]:
    """Yields (item id, fingerprint) for every revision of these items."""
    for start in range(0, len(items), BATCH_SIZE):
        for row in rows(db, "slack_copies.revisions", items=items[start : start + BATCH_SIZE]):
            yield from (
                (row["item"], fingerprint) for fingerprint in fingerprints(row["key"], row["path"], row["content"])
            )


def with_copies(db: Connection, items: Collection[int]) -> list[int]:
    return sorted(set(items).union(*_groups(db, items)))


def public_ids(db: Connection, item: str) -> list[str]:
    """The public ids of the item's copies."""
    items = with_copies(db, column(db, "item_lookup.by_public_ids", ids=[item]))
    return [other for other in column(db, "recording.public_ids", items=items) if other != item]


def share_decisions(db: Connection, items: Collection[int]) -> set[int]:
    """Links these items to their copies, and hides all copies of a hidden one.

    Call it before resolving the items, and also resolve the newly hidden ones that it returns.
    """
    if not (groups := _groups(db, items)):
        return set()
    # The links form a ring, so that a review of any copy applies to all.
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
    """Each group is one message or file under its several ids, in order of arrival."""
    candidates = column(db, "slack_copies.same_ts", items=list(items)) if items else []
    by_fingerprint: dict[bytes, set[int]] = defaultdict(set)
    for item, fingerprint in stored_fingerprints(db, candidates):
        by_fingerprint[fingerprint].add(item)
    group_of: dict[int, frozenset[int]] = {}
    for same in by_fingerprint.values():
        joined = frozenset(same).union(*(group_of.get(item, ()) for item in same))
        group_of |= dict.fromkeys(joined, joined)
    groups = {group_of[item] for item in items if item in group_of}
    return sorted(sorted(group) for group in groups if len(group) > 1)
