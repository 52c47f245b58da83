"""Keeps erased items from being stored again. They are recognised by id, or by salted hashes of content and path."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import PurePosixPath
from typing import Any

from parsers.redaction import file_names
from schema.events import ConnectorEvent, Item, ItemDeleted, Skipped
from store.db import Connection
from store.db.queries import column, run, table, value
from store.originals import blobs
from store.raw import file_locations, slack_copies
from store.raw.revisions import public_id

_KEYED = (Item, ItemDeleted, Skipped)


def add(db: Connection, items: list[int], *, permanent: bool) -> None:
    """Call it while erasing these items, before their contents are deleted. Files are blocked only if `permanent`."""
    _add_fingerprints(db, (fingerprint for _, fingerprint in slack_copies.stored_fingerprints(db, items)))
    if permanent:
        run(db, "blocklist.add_erased", items=items)
    run(db, "blocklist.forget_locations", items=items)


def add_replayed_ids(db: Connection, public_ids: list[str]) -> None:
    run(db, "blocklist.add_replayed_ids", ids=public_ids)


def add_replayed_digests(db: Connection, digests: list[str]) -> None:
    """The ledger has the salted hashes in hex."""
    run(db, "blocklist.add_replayed_digests", hashes=digests)


def is_blocked(db: Connection, item: Item) -> bool:
    return bool(_blocked_keys(db, [item]))


def without_blocked(db: Connection, batch: Sequence[ConnectorEvent]) -> Iterator[ConnectorEvent]:
    """The batch without its events about erased items. An erased item that comes again is reported as skipped."""
    in_slack = [event for event in batch if isinstance(event, Item) and event.key.startswith("slack:")]
    if in_slack and value(db, "blocklist.has_digests"):
        _block_new_ids(db, in_slack)
    blocked = _blocked_keys(db, batch)
    # What was erased may have been edited since, or was erased before fingerprints were kept.
    _add_fingerprints(
        db, (fingerprint for item in in_slack if item.key in blocked for fingerprint in _slack_fingerprints(item))
    )
    if files := [file for file in _files(batch) if file.key in blocked]:
        run(db, "blocklist.add_seen_again", rows=table(map(_file_fingerprints, files)))
    for event in batch:
        if not isinstance(event, _KEYED) or event.key not in blocked:
            yield event
        elif isinstance(event, Item):
            yield Skipped(path="", reason="erased here, and so never stored again")


def _block_new_ids(db: Connection, items: list[Item]) -> None:
    """Blocks messages that were erased while their channel had another id, and with them their attachments."""
    salt = value(db, "blocklist.salt")
    salted = [(_salted(salt, fingerprint), item.key) for item in items for fingerprint in _slack_fingerprints(item)]
    if erased := set(column(db, "blocklist.known_digests", digests=[digest for digest, _ in salted])):
        run(db, "blocklist.add_ids", ids=[public_id(key) for digest, key in salted if digest in erased])


def _add_fingerprints(db: Connection, fingerprints: Iterable[bytes]) -> None:
    if distinct := set(fingerprints):
        salt = value(db, "blocklist.salt")
        run(db, "blocklist.add_digests", digests=[_salted(salt, fingerprint) for fingerprint in distinct])


def _slack_fingerprints(item: Item) -> list[bytes]:
    return slack_copies.fingerprints(item.key, item.path, item.content)


def _salted(salt: bytes, fingerprint: bytes) -> bytes:
    return hashlib.sha256(salt + fingerprint).digest()


def _blocked_keys(db: Connection, batch: Sequence[ConnectorEvent]) -> set[str]:
    ids = {event.key: _with_its_message(event.key) for event in batch if isinstance(event, _KEYED) and event.key}
    blocked = set(column(db, "blocklist.ids", ids=[*chain(*ids.values())])) if ids else set()
    if (files := _files(batch)) and value(db, "blocklist.has_digests"):
        blocked.update(column(db, "blocklist.matching", rows=table(map(_file_fingerprints, files))))
    return {key for key, own in ids.items() if not blocked.isdisjoint(own)}


def _files(batch: Sequence[ConnectorEvent]) -> list[Item]:
    return [event for event in batch if isinstance(event, Item) and event.kind == "file"]


def _file_fingerprints(file: Item) -> dict[str, Any]:
    """What identifies a file. Edited content counts only together with its name, so a cleaned file can be renamed."""
    digest, location = blobs.digest_of(file.content), file_locations.path_of(file)
    hashed = [digest, digest + PurePosixPath(file_names.redact(file.path)).name.encode()] if file.content else []
    if location:
        hashed.append(location.encode())
    return {"id": public_id(file.key), "digest": digest.hex(), "hashed": [fingerprint.hex() for fingerprint in hashed]}


def _with_its_message(key: str) -> list[str]:
    """The item's id and, for a file attached in Slack, its message's. The file's key starts with the message's."""
    return [public_id(key), *([public_id(key.rpartition(":")[0])] if key.startswith("slack:") else [])]
