"""What a connector reports about its origin."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, Protocol

Standing = Literal["employee", "guest", "deactivated"]  # from the most access to the least
ItemKind = Literal["file", "message"]

EMPLOYEES = "employees"
SLACK_MESSAGE = "application/vnd.company-bible.slack-message+json"


def account_principal(provider: str, tenant: str, external_id: str) -> str:
    return f"{provider}:{tenant}:{external_id}"


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    """Comes first. Where sources describe the same thing, the greatest `as_of` decides."""

    as_of: tuple[float, float] = (0, 0)  # the latest time in the content, and the time of its files
    cursor: str = ""  # handed back on the next read, once this one's data is stored


@dataclass(frozen=True, kw_only=True)
class Account:
    provider: str
    tenant: str
    external_id: str
    name: str
    email: str | None
    standing: Standing


@dataclass(frozen=True, kw_only=True)
class Audience:
    """Who may read the items that name `key`. Comes before them."""

    key: str
    label: str
    principals: frozenset[str]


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
    audience: str | None = None  # None: the readers that the admin gave the source
    stamp: str | None = None  # equal stamps promise equal content
    edited: float = 0  # of two copies, the later edit wins, whichever source is newer
    author: str | None = None
    authored_at: datetime | None = None
    details: Mapping[str, str] = field(default_factory=dict)  # for a message: ts, and thread if in one


@dataclass(frozen=True, kw_only=True)
class Kept:
    """The item is still there: unchanged, or unreadable for now."""

    key: str


@dataclass(frozen=True, kw_only=True)
class Removed:
    """The origin says outright that the item was deleted."""

    key: str


@dataclass(frozen=True, kw_only=True)
class Listed:
    """Everything in `scope` was reported, so what was not is deleted."""

    scope: str
    through: str | None = None  # to list every scope that sorts from `scope` to this one


@dataclass(frozen=True, kw_only=True)
class Skipped:
    path: str
    reason: str
    count: int = 1


Event = Snapshot | Account | Audience | Item | Kept | Removed | Listed | Skipped


class Connector(Protocol):
    def read(self, *, known: Mapping[str, str | None], cursor: str) -> Iterator[Event]:
        """Report the origin, given the stamp of each key stored from it and the last cursor.

        Yields nothing at all when the cursor shows that nothing changed. Raises SourceError when
        the origin as a whole cannot be read.
        """
        ...
