"""Applies a connector's events as the store would, in memory, and checks their order on the way."""

from dataclasses import replace
from datetime import UTC, datetime

from schema.events import (
    AccessRevoked,
    Account,
    Acl,
    AclFrozen,
    AllReported,
    ContainerRead,
    Group,
    Item,
    ItemDeleted,
    ItemDropped,
    ItemUnchanged,
    KnownItems,
    ScanAbandoned,
    ScanFinished,
    Skipped,
    SyncCheckpoint,
    SyncStarted,
    account_principal,
)


class Mirror(KnownItems):
    def __init__(self):
        self.held, self.acls, self.groups, self.accounts = {}, {}, {}, {}
        self.cursor, self.events, self._frozen = "", [], set()

    def __getitem__(self, key):
        return self.held[key].stamp

    def __iter__(self):
        return iter(list(self.held))

    def __len__(self):
        return len(self.held)

    def with_keys(self, keys):
        return {key: self[key] for key in keys if key in self.held}

    def with_prefix(self, prefix):
        return {key: item.stamp for key, item in self.held.items() if key.startswith(prefix)}

    def origins(self):
        return frozenset(item.origin for item in self.held.values())

    def known_accounts(self):
        return list(self.accounts.values())

    def frozen_acls(self):
        return {key: self.acls[key] for key in self._frozen}

    def sync(self, connector, depth="full"):
        return self.apply(connector.read(known=self, cursor=self.cursor, depth=depth))

    def apply(self, events, *, ended=True):
        """`events` then holds those of this read, even if it fails."""
        self.events, seen = [], set()
        for event in events:
            assert isinstance(event, SyncStarted) == (not self.events), "a read has one Snapshot, and it comes first"
            self.events.append(event)
            self._apply(event, seen)
        if ended and self.events and self.events[0].cursor is not None:
            self.cursor = self.events[0].cursor
        return self

    def last(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def skipped(self):
        return self.last(Skipped)

    def readers(self, key):
        """The principals who can read an item now, with groups expanded."""
        acl, now = self.acls[self.held[key].acl], datetime.now(UTC)
        direct = {principal for principal in acl.principals if acl.expiring.get(principal, now) >= now}
        expanded = (self.groups[name].members if name in self.groups else [name] for name in direct)
        return {member for members in expanded for member in members}

    def _apply(self, event, seen):
        match event:
            case SyncCheckpoint(cursor=cursor) if cursor is not None:
                self.cursor = cursor
            case Account():
                seen.add(principal := account_principal(event.provider, event.tenant, event.external_id))
                self.accounts[principal] = event
            case Group():
                seen.add(event.principal)
                self.groups[event.principal] = event
            case Acl():
                self.acls[event.key] = event
                self._frozen.discard(event.key)
            case AccessRevoked(key=key) if key in self.groups:
                self.groups[key] = replace(self.groups[key], members=self.groups[key].members - event.principals)
            case AccessRevoked(key=key) if key in self.acls:
                left = self.acls[key].principals - event.principals
                self.acls[key] = replace(self.acls[key], principals=left)
                if isinstance(event, AclFrozen):
                    self._frozen.add(key)
            case AllReported(what="accounts"):
                for key in self.accounts.keys() - seen:
                    self.accounts[key] = replace(self.accounts[key], status="deactivated")
            case AllReported(what="groups"):
                self.groups = {key: group for key, group in self.groups.items() if key in seen}
            case Item():
                assert event.acl is None or event.acl in self.acls
                assert event.authored_at is None or event.authored_at.tzinfo
                seen.add(event.key)
                self.held[event.key] = event
            case ItemUnchanged(key=key) if key in self.held:
                assert event.acl is None or event.acl in self.acls
                seen.add(key)
                given = {"acl": event.acl, "places": event.places}
                self.held[key] = replace(
                    self.held[key], **{name: new for name, new in given.items() if new is not None}
                )
            case ContainerRead():
                self.held |= {key: replace(self.held[key], stamp=event.stamp) for key in event.members}
            case ItemDeleted() | ItemDropped():
                self.held.pop(event.key, None)
            case ScanFinished() | ScanAbandoned():
                spared = seen if isinstance(event, ScanFinished) else ()
                inside = (
                    k for k, item in self.held.items() if event.scope <= item.scope <= (event.last_scope or event.scope)
                )
                for key in [key for key in inside if key not in spared]:
                    del self.held[key]
