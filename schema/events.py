"""What a connector reports about its origin."""

from abc import abstractmethod
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, Protocol

AccountStatus = Literal["employee", "guest", "deactivated"]  # from the most access to the least
ItemKind = Literal["file", "message"]
# What is new since the cursor; who may read what; or all of the origin, whatever the cursor says.
Depth = Literal["changes", "sweep", "full"]

EMPLOYEES = "employees"
SLACK_MESSAGE = "application/vnd.company-bible.slack-message+json"
CORRECTION = "application/vnd.company-bible.correction+json"
CORRECTIONS = "Corrections"  # the origin of those that correct an item


def account_principal(provider: str, tenant: str, external_id: str) -> str:
    return f"{provider}:{tenant}:{external_id}"


def email_principal(address: str) -> str:
    return f"email:{address}"


def domain_principal(domain: str) -> str:
    return f"domain:{domain}"


def workspace_principal(provider: str, tenant: str) -> str:
    """Its full members: neither its guests, nor colleagues from other workspaces."""
    return f"workspace:{provider}:{tenant}"


def group_principal(provider: str, identifier: str) -> str:
    return f"group:{provider}:{identifier}"


@dataclass(frozen=True, kw_only=True)
class Tenant:
    """A Slack workspace."""

    id: str
    on_grid: bool


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    """Comes first. Where sources describe the same thing, the greatest `as_of` decides. A live origin needs none."""

    as_of: tuple[float, float] = (0, 0)  # the latest time in the content, and the time of its files
    cursor: str | None = None  # handed back on the next read, once all of this one is stored
    tenants: frozenset[Tenant] = frozenset()


@dataclass(frozen=True, kw_only=True)
class Checkpoint:
    """Stores all that came before it now, in one transaction with the cursor, if there is one."""

    cursor: str | None = None


@dataclass(frozen=True, kw_only=True)
class Account:
    provider: str
    tenant: str
    external_id: str
    name: str
    email: str | None
    standing: AccountStatus
    aliases: frozenset[str] = frozenset()  # other addresses that the provider says are this person's
    in_workspace: bool = True  # false for someone who is known only from a shared channel


@dataclass(frozen=True, kw_only=True)
class Group:
    principal: str
    name: str  # as an admin would type it: @handle, or an address
    members: frozenset[str]  # principals other than groups: nesting is flattened


@dataclass(frozen=True, kw_only=True)
class Acl:
    """Who may read the items that name `key`. Comes before them, in this read or an earlier one."""

    key: str
    label: str
    principals: frozenset[str]
    expiring: Mapping[str, datetime] = field(default_factory=dict)  # those of them whose access ends, and when
    downloaders: frozenset[str] | None = None  # those of them who may have a file's original. None: all of them
    in_workspace: bool = True  # false for a channel of a Grid organisation as a whole


@dataclass(frozen=True, kw_only=True)
class Revoked:
    """These principals have left an audience or a group, whose other members stay."""

    key: str  # the audience's key, or the group's principal
    principals: frozenset[str]


@dataclass(frozen=True, kw_only=True)
class Frozen(Revoked):
    """The audience can no longer be read. It keeps its other members until it is stated again."""

    principals: frozenset[str] = frozenset()


@dataclass(frozen=True, kw_only=True)
class Restored(Frozen):
    """A channel that was reported as Lost had been archived. It gets its members and items back."""


@dataclass(frozen=True, kw_only=True)
class Complete:
    """This read has reported all of them. Other accounts are deactivated, and other groups and audiences are gone.

    A colleague from another workspace is forgotten instead, since only their own workspace can say that they left.
    Complete audiences also renew the time for which the source's permissions are trusted.
    """

    what: Literal["accounts", "groups", "audiences"]


@dataclass(frozen=True, kw_only=True)
class Item:
    key: str  # the origin's own ids, so that two sources of one thing coincide
    kind: ItemKind
    content: bytes
    media_type: str
    origin: str  # the folder, or the workspace and channel ids
    path: str  # below the folder, or the channel's name
    url: str
    scope: str  # the listing that would hold this item; see Listed
    acl: str | None = None  # None: the readers that the admin gave the source
    stamp: str | None = None  # equal stamps promise equal content
    edited: float = 0  # of two copies, the later edit wins, whichever source is newer
    author: str | None = None
    authored_at: datetime | None = None
    details: Mapping[str, str] = field(default_factory=dict)  # for a message: ts, and thread if in one
    places: tuple[str, ...] = ()  # names and ids of its channel or folders, nearest first; routes match these


@dataclass(frozen=True, kw_only=True)
class Unchanged:
    """The item is still there: its content is unchanged, or unreadable for now. What is None stays as it was."""

    key: str
    acl: str | None = None
    places: tuple[str, ...] | None = None
    # Whether the origin has newer content, if that is known. If so, `audience` takes readers away but adds none.
    outdated: bool | None = None


@dataclass(frozen=True, kw_only=True)
class Removed:
    """The origin says outright that the item was deleted, which binds every source of it. A message stays deleted."""

    key: str


@dataclass(frozen=True, kw_only=True)
class Dropped:
    """This source no longer has the item. Another source may, and it may come back."""

    key: str


@dataclass(frozen=True, kw_only=True)
class ScanFinished:
    """This read has reported everything in `scope`, so what it has not is deleted."""

    scope: str
    through: str | None = None  # to list every scope that sorts from `scope` to this one


@dataclass(frozen=True, kw_only=True)
class ScanAbandoned:
    """This source no longer reads these scopes. It drops its items there, and says nothing of other sources'."""

    scope: str
    through: str | None = None


@dataclass(frozen=True, kw_only=True)
class Lost(ScanAbandoned):
    """The origin no longer shows this channel, and has not said why. Comes before its audience is closed."""

    key: str  # its audience's
    at: float | None = None  # when the bot was removed, if an event says so


@dataclass(frozen=True, kw_only=True)
class Skipped:
    """Stands until a later read reports its key otherwise, or until a full read does not repeat it."""

    path: str  # empty for a notice about the source as a whole
    reason: str  # never names a file or channel, because admins who may not see `path` get it
    count: int = 1
    key: str | None = None  # where it is about one item
    acl: str | None = None  # who may see `path`. None: the readers that the admin gave the source, if any
    missed: bool = False  # it should have been read, so this sync is no success


Event = (
    Snapshot
    | Checkpoint
    | Account
    | Group
    | Acl
    | Revoked
    | Complete
    | Item
    | Unchanged
    | Removed
    | Dropped
    | ScanFinished
    | ScanAbandoned
    | Skipped
)


@dataclass(frozen=True, kw_only=True)
class LostChannel:
    acl: Acl  # as it was, without those who have left since
    at: float


class KnownItems(Mapping[str, str | None]):
    """The stamp of each item stored from a source. Used as a mapping, it loads them all; its own methods do not."""

    @abstractmethod
    def among(self, keys: Collection[str]) -> Mapping[str, str | None]: ...

    @abstractmethod
    def under(self, prefix: str) -> Mapping[str, str | None]:
        """Those whose keys begin so."""

    @abstractmethod
    def origins(self) -> frozenset[str]: ...

    def people(self) -> Collection[Account]:
        """The accounts that the source has reported."""
        return ()

    def frozen(self) -> Mapping[str, Acl]:
        """The audiences that it has frozen, by key."""
        return {}

    def lost(self) -> Mapping[str, LostChannel]:
        """The channels that can still be Restored, by their audiences' keys."""
        return {}

    def can_store_files(self) -> bool:
        """False once this read has failed to store one. The next read fetches them, so this one need not."""
        return True


class Connector(Protocol):
    def read(self, *, known: KnownItems, cursor: str, depth: Depth = "full") -> Iterator[Event]:
        """Report the origin, given what is stored from it and the last cursor.

        Events are stored in order and in batches, so `known` may lag behind those since the last Checkpoint.
        It may yield nothing at all when the cursor shows that nothing changed. Raises SourceError
        when the origin as a whole cannot be read; what it has yielded by then is kept.
        """
        ...
