"""Reports a container's members in its place, so that a connector can treat it as one file."""

import hashlib
import io
from collections import defaultdict
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping
from dataclasses import replace
from urllib.parse import quote

from connectors.containers.members import CONTAINER_TYPES, LeftOut, Member, container_type, members
from schema.events import (
    Account,
    Acl,
    ConnectorEvent,
    ContainerRead,
    ContainerUnchanged,
    Item,
    ItemDeleted,
    ItemDropped,
    ItemUnchanged,
    KnownItems,
    RestorableChannel,
    Skipped,
)

Stamps = Mapping[str, str | None]


def member_events(
    container: Item, contents: Iterable[Member | LeftOut], key_of: Callable[[str], str]
) -> Generator[Item | Skipped, None, tuple[str, ...]]:
    """Yields the members, with the container's readers, and returns their keys. `ContainerRead` must follow."""
    keys = []
    for found in contents:
        path = f"{container.path}/{found.path}".rstrip("/")
        if isinstance(found, LeftOut):
            key = key_of(found.path or f"/{found.reason}")
            yield Skipped(path=path, reason=found.reason, count=found.count, key=key, acl=container.acl)
            continue
        keys.append(key_of(found.path))
        url = f"{container.url.partition('#')[0]}#/{quote(found.path)}"
        yield replace(
            container, key=keys[-1], content=found.content, media_type=found.media_type, path=path, url=url, stamp=None
        )
    return tuple(keys)


def common_stamp(stamps: Iterable[str | None]) -> str | None:
    """A container's stamp, from those of its members. They differ if its last read was cut short."""
    distinct = set(stamps)
    return distinct.pop() if len(distinct) == 1 else None


class Unpacker(KnownItems):
    """Stands between a connector and the store: shows it stored members as their containers, and converts its events.

    A member's key is its container's, a slash and a hash of its path. No other key has a slash followed by a hash.
    """

    def __init__(self, known: KnownItems) -> None:
        self._known = known
        self._members: dict[str, Stamps] = {}  # of the containers that the connector has looked up

    def unpacked(self, events: Iterable[ConnectorEvent]) -> Iterator[ConnectorEvent]:
        for event in events:
            match event:
                case Item() if event.media_type in CONTAINER_TYPES.values():
                    yield from self._read(event)
                case Item() | ItemDropped() | ItemDeleted() if event.key in self._members:
                    gone = ItemDeleted if isinstance(event, ItemDeleted) else ItemDropped
                    yield from (gone(key=key) for key in self._members.pop(event.key))
                    yield from (ContainerRead(key=event.key), event)
                case ItemUnchanged() if event.key in self._members:
                    yield from (replace(event, key=key) for key in (event.key, *self._members[event.key]))
                    key = event.key
                    yield ContainerRead(key=key) if event.outdated else ContainerUnchanged(key=key, acl=event.acl)
                case _:
                    yield event

    def _read(self, container: Item) -> Iterator[ConnectorEvent]:
        key, stream = container.key, io.BytesIO(container.content)
        self.with_keys([key])
        contents = members(container_type(container.path, stream) or container.media_type, stream, container.path)
        keys = yield from member_events(
            container, contents, lambda path: f"{key}/{hashlib.sha256(path.encode()).hexdigest()[:32]}"
        )
        # Its own key too, since it may have been a document before.
        yield from (ItemDropped(key=gone) for gone in sorted({key, *self._members.get(key, ())} - {*keys}))
        yield ContainerRead(key=key, members=keys, stamp=container.stamp)
        self._members[key] = dict.fromkeys(keys, container.stamp)

    def _as_containers(self, stamps: Stamps) -> Stamps:
        plain, grouped = {}, defaultdict[str, dict[str, str | None]](dict)
        for key, stamp in stamps.items():
            container, slash, digest = key.rpartition("/")
            if slash and len(digest) == 32:
                grouped[container][key] = stamp
            else:
                plain[key] = stamp
        self._members |= grouped
        return plain | {key: common_stamp(inside.values()) for key, inside in grouped.items()}

    def with_keys(self, keys: Collection[str]) -> Stamps:
        found = self._known.with_keys(keys)
        return {**found, **self._as_containers(self._known.members_of([key for key in keys if key not in found]))}

    def with_prefix(self, prefix: str) -> Stamps:
        return self._as_containers(self._known.with_prefix(prefix))

    def __getitem__(self, key: str) -> str | None:
        return self.with_keys([key])[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.with_prefix(""))

    def __len__(self) -> int:
        return len(self.with_prefix(""))

    def origins(self) -> frozenset[str]:
        return self._known.origins()

    def known_accounts(self) -> Collection[Account]:
        return self._known.known_accounts()

    def frozen_acls(self) -> Mapping[str, Acl]:
        return self._known.frozen_acls()

    def restorable_channels(self) -> Mapping[str, RestorableChannel]:
        return self._known.restorable_channels()

    def can_store_files(self) -> bool:
        return self._known.can_store_files()
