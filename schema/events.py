"""The connector interface: the events in which a connector reports what is in its origin, such as a folder or Slack.

An ACL lists principals. A principal is a string for one account, address, domain, group or workspace.
"""

from abc import abstractmethod
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, Protocol

AccountStatus = Literal["employee", "guest", "deactivated"]  # from the most access to the least
ItemKind = Literal["file", "message"]
# How much a sync reads: "changes" since the cursor, only the permissions ("sweep"), or everything ("full").
SyncDepth = Literal["changes", "sweep", "full"]

EMPLOYEES = "employees"
SLACK_MESSAGE = "application/vnd.company-bible.slack-message+json"
CORRECTION = "application/vnd.company-bible.correction+json"
CORRECTIONS = "Corrections"  # the origin of corrections to an item


def account_principal(provider: str, tenant: str, external_id: str) -> str:
    return f"{provider}:{tenant}:{external_id}"


def email_principal(address: str) -> str:
    return f"email:{address}"


def domain_principal(domain: str) -> str:
    return f"domain:{domain}"


def workspace_principal(provider: str, tenant: str) -> str:
    """The principal of a workspace's full members, without its guests and colleagues from other workspaces."""
    return f"workspace:{provider}:{tenant}"


def group_principal(provider: str, identifier: str) -> str:
    return f"group:{provider}:{identifier}"


@dataclass(frozen=True, kw_only=True)
class Tenant:
    """A Slack workspace."""

    id: str
    on_grid: bool  # part of an Enterprise Grid organisation


@dataclass(frozen=True, kw_only=True)
class SyncStarted:
    """The first event of a read.

    If two sources describe the same thing, the one with the greater `as_of` wins. A live origin leaves it out.
    """

    as_of: tuple[float, float] = (0, 0)  # the latest time in the content, and the time of its files
    cursor: str | None = None  # passed to the next read, once all of this one is stored
    tenants: frozenset[Tenant] = frozenset()


@dataclass(frozen=True, kw_only=True)
class SyncCheckpoint:
    """Has all earlier events stored now, in one transaction with the cursor if there is one."""

    cursor: str | None = None


@dataclass(frozen=True, kw_only=True)
class Account:
    """A person's account at a provider such as Slack or Google."""

    provider: str
    tenant: str
    external_id: str
    name: str
    email: str | None
    status: AccountStatus
    aliases: frozenset[str] = frozenset()  # other addresses that the provider says are this person's
    in_workspace: bool = True  # false for someone who is known only from a shared channel
    title: str = ""  # their job title


@dataclass(frozen=True, kw_only=True)
class Group:
    """A group of people that an ACL can name."""

    principal: str
    name: str  # as an admin would type it: @handle, or an address
    members: frozenset[str]  # principals other than groups: nesting is flattened


@dataclass(frozen=True, kw_only=True)
class Acl:
    """Who may read the items that refer to `key`. Report it before those items, in this read or an earlier one."""

    key: str
    label: str
    principals: frozenset[str]
    expiring: Mapping[str, datetime] = field(default_factory=dict)  # principals whose access ends, and when
    downloaders: frozenset[str] | None = None  # principals who may download the original; None means all
    in_workspace: bool = True  # false for a channel of a Grid organisation as a whole
    purpose: str = ""  # what a channel is for


@dataclass(frozen=True, kw_only=True)
class AccessRevoked:
    """These principals have left an ACL or a group. Its other members stay."""

    key: str  # the ACL's key, or the group's principal
    principals: frozenset[str]


@dataclass(frozen=True, kw_only=True)
class AclFrozen(AccessRevoked):
    """The connector can no longer read this ACL's members. The stored ones stay until the ACL is reported again."""

    principals: frozenset[str] = frozenset()


@dataclass(frozen=True, kw_only=True)
class ChannelRestored(AclFrozen):
    """A channel that was reported as lost had only been archived. It gets its members and items back."""


@dataclass(frozen=True, kw_only=True)
class AllReported:
    """This read has reported all accounts, all groups or all ACLs.

    Accounts that it did not report are deactivated, and such groups and ACLs are gone. A colleague from another
    workspace is only forgotten, since only their own workspace can say that they left. Reporting all ACLs also
    postpones the expiry of the source's permissions.
    """

    what: Literal["accounts", "groups", "acls"]


@dataclass(frozen=True, kw_only=True)
class Item:
    """A file or message that is new or has changed."""

    key: str  # made of the origin's own ids, so that two sources give the same item the same key
    kind: ItemKind
    content: bytes
    media_type: str
    origin: str  # the folder, or the workspace and channel ids
    path: str  # below the folder, or the channel's name
    url: str
    scope: str  # the part of the origin that a full scan finds it in; see ScanFinished
    acl: str | None = None  # None: the readers that the admin gave the source
    stamp: str | None = None  # a version tag, like an ETag: equal stamps promise equal content
    edited_at: float = 0  # the time of the last edit; of two copies the later edit wins, whichever source is newer
    author: str | None = None
    authored_at: datetime | None = None
    details: Mapping[str, str] = field(default_factory=dict)  # a message's ts and thread, a file's owner
    places: tuple[str, ...] = ()  # names and ids of its channel or folders, nearest first; routes match these


@dataclass(frozen=True, kw_only=True)
class ItemUnchanged:
    """The item still exists, and its content is unchanged or cannot be read now. A field that is None is kept."""

    key: str
    acl: str | None = None
    places: tuple[str, ...] | None = None
    # Whether the origin has newer content, if that is known. If so, `acl` takes readers away but adds none.
    outdated: bool | None = None


@dataclass(frozen=True, kw_only=True)
class ItemDeleted:
    """The origin says that the item was deleted. This applies to every source of it, and for a message is final."""

    key: str


@dataclass(frozen=True, kw_only=True)
class ItemDropped:
    """This source no longer has the item. Another source may, and it may come back."""

    key: str


@dataclass(frozen=True, kw_only=True)
class ContainerRead:
    """All members of a zip or mailbox have been reported. What earlier reads skipped in it no longer applies.

    The members get its stamp only now, so that a read which was cut short is repeated.
    """

    key: str  # the keys of what was skipped in it begin with this and a slash
    members: tuple[str, ...] = ()
    stamp: str | None = None


@dataclass(frozen=True, kw_only=True)
class ContainerUnchanged:
    """A zip or mailbox was not opened again, so what was skipped in it still applies."""

    key: str
    acl: str | None = None  # None keeps it


@dataclass(frozen=True, kw_only=True)
class ScanFinished:
    """This read has reported every item in `scope`. Stored items of that scope that it did not report are deleted."""

    scope: str
    last_scope: str | None = None  # to cover every scope that sorts from `scope` to this one


@dataclass(frozen=True, kw_only=True)
class ScanAbandoned:
    """This source no longer reads these scopes. Its items there are dropped, and other sources keep theirs."""

    scope: str
    last_scope: str | None = None


@dataclass(frozen=True, kw_only=True)
class ChannelLost(ScanAbandoned):
    """The origin no longer shows this channel, and has not said why. Report it before closing its ACL."""

    key: str  # of the channel's ACL
    at: float | None = None  # when the bot was removed, if an event says so


@dataclass(frozen=True, kw_only=True)
class Skipped:
    """Something was not read. Admins see this until a later read reports the same key, or a full read omits it."""

    path: str  # empty for a notice about the source as a whole
    reason: str  # never names a file or channel, because admins who may not see `path` get it
    count: int = 1
    key: str | None = None  # where it is about one item
    acl: str | None = None  # who may see `path`. None: the readers that the admin gave the source, if any
    missed: bool = False  # it should have been read, so this sync counts as incomplete


ConnectorEvent = (
    SyncStarted
    | SyncCheckpoint
    | Account
    | Group
    | Acl
    | AccessRevoked
    | AllReported
    | Item
    | ItemUnchanged
    | ItemDeleted
    | ItemDropped
    | ContainerRead
    | ContainerUnchanged
    | ScanFinished
    | ScanAbandoned
    | Skipped
)


@dataclass(frozen=True, kw_only=True)
class RestorableChannel:
    """A channel that was reported as lost recently enough to be restored."""

    acl: Acl  # as it was, without those who have left since
    at: float


class KnownItems(Mapping[str, str | None]):
    """What is already stored from a source, as a mapping from item keys to stamps.

    Using it as a mapping loads all items. The methods below load only what they return.
    """

    @abstractmethod
    def with_keys(self, keys: Collection[str]) -> Mapping[str, str | None]: ...

    @abstractmethod
    def with_prefix(self, prefix: str) -> Mapping[str, str | None]:
        """The stamps of the items whose keys start with `prefix`."""

    def members_of(self, containers: Collection[str]) -> Mapping[str, str | None]:
        """The stamps of the items whose keys start with one of these keys and a slash."""
        return {key: stamp for container in containers for key, stamp in self.with_prefix(f"{container}/").items()}

    @abstractmethod
    def origins(self) -> frozenset[str]: ...

    def known_accounts(self) -> Collection[Account]:
        """The accounts that the source has reported."""
        return ()

    def frozen_acls(self) -> Mapping[str, Acl]:
        """The ACLs that the source has reported as frozen, by key."""
        return {}

    def restorable_channels(self) -> Mapping[str, RestorableChannel]:
        """The lost channels that can still be restored, by ACL key."""
        return {}

    def can_store_files(self) -> bool:
        """False once this read has failed to store a file. It may then stop downloading; the next read catches up."""
        return True


class Connector(Protocol):
    def read(self, *, known: KnownItems, cursor: str, depth: SyncDepth = "full") -> Iterator[ConnectorEvent]:
        """Yields the origin's events, given what is stored from it and the last cursor.

        Events are stored in order and in batches, so `known` may lack those since the last checkpoint. A connector may
        yield nothing if the cursor shows that nothing changed. It raises SourceError if the origin as a whole cannot be
        read; what it has yielded by then is kept.
        """
        ...
