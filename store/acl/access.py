"""Works out what a person may read. Every query for content filters with the SQL fragment `access.readable`."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, Literal

from schema.events import EMPLOYEES, AccountStatus
from schema.settings import Settings
from store.db import Connection
from store.db.queries import column, rows, value
from store.people import directory, disabled, identities
from store.people.identities import Person
from store.sources import workspaces


@dataclass(frozen=True, kw_only=True)
class Outbound:
    """What may be sent to a model: nothing from a never-send source, and only what `open_to` can read, if it is set."""

    open_to: frozenset[str] | None

    @property
    def parameters(self) -> dict[str, Any]:
        return {"open_to": None if self.open_to is None else sorted(self.open_to)}


@dataclass(frozen=True, kw_only=True)
class Reader:
    """Whose permissions a query runs with. With no principals and no team, a reader gets nothing."""

    principals: frozenset[str] = frozenset()
    status: AccountStatus = "employee"
    whole_team: int | None = None  # a team id: reads what all of its members can, which is what its repo holds
    email: str | None = None
    within: tuple[int, ...] | None = None  # reads only these ACLs, such as those open to everyone in a channel
    listeners: Literal["channel", "team"] = "channel"  # whom `within` stands for, in the audit log
    asker: str | None = None  # whose earlier answers can be followed up, if not `email`'s
    as_of: date | None = None  # reads what was stated by that day, under today's rights
    outbound: Outbound | None = None  # reads only what may also be sent to a model
    only_items: tuple[int, ...] | None = None  # reads only the documents and threads that begin with these items
    drafts: bool = False  # also reads the claims that wait for approval
    full_history: bool = False  # also reads earlier text from before they had access
    ignore_expiry: bool = False  # ignores expired permissions; never show what such a reader gets

    @property
    def parameters(self) -> dict[str, Any]:
        return {
            "principals": sorted(self.principals),
            "whole_team": self.whole_team,
            "within": None if self.within is None else list(self.within),
            "employee": self.status == "employee",
            "as_of": self.as_of,
            "only_items": None if self.only_items is None else list(self.only_items),
            "drafts": self.drafts,
            "whole_past": self.full_history,
            "lapsed": self.ignore_expiry,
            "outbound": self.outbound is not None,
            "open_to": None,
            **(self.outbound.parameters if self.outbound else {}),
        }


def team_principal(name: str) -> str:
    return f"team:{name}"


def reader(db: Connection, email: str | None) -> Reader:
    """The reader for the person with this address. Without an address, an employee who is in no group."""
    return _unless_disabled(db, identities.person(db, email) if email else identities.any_employee(db))


def _unless_disabled(db: Connection, person: Person) -> Reader:
    if person.email and disabled.includes(db, person.email):
        return Reader(status="deactivated")
    return _reader(db, person)


def _reader(db: Connection, person: Person, *, ignore_expiry: bool = False) -> Reader:
    principals = set(person.principals)
    groups = "access.reported_groups_of" if ignore_expiry else "access.groups_of"
    principals.update(column(db, groups, principals=sorted(principals)))
    principals.update(map(team_principal, column(db, "access.teams_of", principals=sorted(principals))))
    principals.update(workspaces.limited_principals(db, principals))
    return Reader(
        principals=frozenset(principals), status=person.status, email=person.email, ignore_expiry=ignore_expiry
    )


def account_reader(db: Connection, principal: str) -> Reader | None:
    """The reader for the owner of a Slack or Google account, or None if no source knows the account."""
    return _unless_disabled(db, identities.of_principal(db, principal)) if directory.account(db, principal) else None


def reader_for_listeners(db: Connection, who: Reader, listeners: Collection[str], *, public: bool) -> Reader:
    """Narrows `who` to what all `listeners` can read too, for an answer in a channel or for a team.

    If the channel is `public`, any employee may be listening. An unknown account counts as a guest.
    """
    others = identities.members(
        db,
        [EMPLOYEES, *column(db, "access.maybe_restricted_accounts", principals=[*listeners])] if public else listeners,
    )
    reader = replace(who, within=readable_acl_ids(db, who))
    for person in others:
        shared = readable_acl_ids(db, replace(_reader(db, person), within=reader.within))
        status = reader.status if person.status == "employee" else "guest"
        reader = replace(reader, within=tuple(set(shared)), status=status)
    return reader


def is_admin(db: Connection, who: Reader) -> bool:
    return _has_role(db, who, ["admin"])


def is_compliance(db: Connection, who: Reader) -> bool:
    return _has_role(db, who, ["compliance", "admin"])


def _has_role(db: Connection, who: Reader, roles: list[str]) -> bool:
    return who.status == "employee" and bool(who.email and value(db, "access.has_role", email=who.email, roles=roles))


def outbound(db: Connection, settings: Settings) -> Outbound:
    """What the settings allow to be sent to a model."""
    return Outbound(open_to=None if settings.llm_send_restricted else reader(db, None).principals)


def sendable_among(db: Connection, outbound: Outbound, units: Iterable[int]) -> set[int]:
    """Those of these units that are current and may be sent to a model."""
    return set(column(db, "access.sendable_among", units=list(units), **outbound.parameters))


def members_ignoring_expiry(db: Connection, members: list[str]) -> list[Reader]:
    """A reader for each of a team's members, with the access they would have if no permissions had expired."""
    return [_reader(db, person, ignore_expiry=True) for person in identities.members(db, members)]


def shared_acls(db: Connection, team_id: int, members: list[str], *, ignore_expiry: bool = False) -> list[int]:
    """The ACLs of a team's items that every member can read."""
    shared: tuple[int, ...] | None = None
    for person in identities.members(db, members):
        query = "access.readable_in_team" if shared is None else "access.audiences"
        member = replace(_reader(db, person, ignore_expiry=ignore_expiry), within=shared)
        shared = tuple({*column(db, query, team=team_id, **member.parameters)})
    return sorted(shared or ())


def team_reader(db: Connection, team_id: int, members: list[str]) -> Reader:
    """The reader that a team's repo is written for."""
    guests = any(person.status == "guest" for person in identities.members(db, members))
    return Reader(whole_team=team_id, status="guest" if guests else "employee")


def unrestricted_reader(db: Connection) -> Reader:
    """A reader who can read everything. Only for the server's shell and the audit grant."""
    return Reader(principals=frozenset(column(db, "access.all_principals")), full_history=True)


def readable_acl_ids(db: Connection, who: Reader) -> tuple[int, ...]:
    """The ids of all ACLs that are open to the reader, as `Reader.within` takes them."""
    return tuple(column(db, "access.audiences", **who.parameters))


def readable_keys(db: Connection, who: Reader, keys: Collection[str]) -> set[str]:
    """Those of these ACL keys that are open to the reader."""
    return set(column(db, "access.readable_keys", keys=list(keys), **who.parameters))


def refresh_team_view(db: Connection, team_id: int, members: list[str]) -> tuple[bool, bool]:
    """Stores which ACLs the whole team can read, and marks the affected pages as stale.

    Returns whether the team lost access to anything, and whether anything that it could read was deleted.
    """
    (found,) = rows(db, "access.replace_team_view", team=team_id, audiences=shared_acls(db, team_id, members))
    return found["narrowed"], found["retracted"]


def visible_teams(db: Connection, who: Reader) -> dict[str, int]:
    """The teams that the reader belongs to or can read something of."""
    return {row["name"]: row["id"] for row in rows(db, "access.visible_teams", **who.parameters)}
