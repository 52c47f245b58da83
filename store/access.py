"""Turns a person into what they may read. Every read filters with `access.readable` in SQL."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, get_args

from schema.events import EMPLOYEES, Standing
from schema.settings import Settings
from store.queries import Connection, column, rows, value
from store.statements import Stated, deciding


@dataclass(frozen=True, kw_only=True)
class Outbound:
    """What may leave the machine: nothing of a never-sent source, and only what `open_to` can read, if given."""

    open_to: frozenset[str] | None

    @property
    def parameters(self) -> dict[str, Any]:
        return {"open_to": None if self.open_to is None else sorted(self.open_to)}


@dataclass(frozen=True, kw_only=True)
class Reader:
    """With no principals and no team, a reader gets nothing."""

    principals: frozenset[str] = frozenset()
    standing: Standing = "employee"
    whole_team: int | None = None  # reads what all of that team's members can: the view that git holds
    email: str | None = None
    as_of: date | None = None  # reads what was stated by that day, under today's rights
    outbound: Outbound | None = None  # reads only what may also go to a model

    @property
    def parameters(self) -> dict[str, Any]:
        return {
            "principals": sorted(self.principals),
            "whole_team": self.whole_team,
            "employee": self.standing == "employee",
            "as_of": self.as_of,
            "outbound": self.outbound is not None,
            "open_to": None,
            **(self.outbound.parameters if self.outbound else {}),
        }


def email_principal(address: str) -> str:
    return f"email:{address}"


def team_principal(name: str) -> str:
    return f"team:{name}"


@dataclass(frozen=True, kw_only=True)
class _Account(Stated):
    principal: str
    email: str | None
    standing: Standing


def _accounts(db: Connection, addresses: list[str]) -> Iterator[_Account]:
    said = defaultdict(list)
    for row in rows(db, "access.accounts", addresses=addresses):
        said[row["principal"]].append(_Account(**row))
    for statements in said.values():
        strictest = max(deciding(statements), key=lambda each: get_args(Standing).index(each.standing))
        # Slack may leave out the address of someone who has left.
        addressed = max(statements, key=lambda each: (each.email is not None, each.as_of))
        yield replace(strictest, email=addressed.email)


def reader(db: Connection, email: str | None) -> Reader:
    """The person with this address. With none, an employee in no group."""
    addresses = [email, *column(db, "access.other_addresses", email=email)] if email else []
    accounts = list(_accounts(db, addresses))
    current = [account for account in accounts if account.email in addresses]
    # A former address still shows that its owner was no employee.
    standings = {account.standing for account in current or accounts} or {"employee"}
    if standings == {"deactivated"}:
        return Reader(standing="deactivated")
    principals = {email_principal(address) for address in addresses}
    principals |= {account.principal for account in current if account.standing != "deactivated"}
    if "employee" in standings:
        principals.add(EMPLOYEES)
    principals.update(map(team_principal, column(db, "access.teams_of", principals=sorted(principals))))
    standing: Standing = "employee" if EMPLOYEES in principals else "guest"
    return Reader(principals=frozenset(principals), standing=standing, email=email)


def outbound(db: Connection, settings: Settings) -> Outbound:
    return Outbound(open_to=None if settings.llm_send_restricted else reader(db, None).principals)


def shared_audiences(db: Connection, team_id: int, members: list[str]) -> list[int]:
    """The audiences of a team's items that every member can read now."""
    if not all(each == EMPLOYEES or each.startswith("email:") for each in members):
        return []  # nothing is known to be readable by all of some other group
    readers = [reader(db, None if each == EMPLOYEES else each.removeprefix("email:")) for each in members]
    views = [
        set(column(db, "access.readable_in_team", team=team_id, **each.parameters))
        for each in readers
        if each.standing != "deactivated"
    ]
    return sorted(set.intersection(*views)) if views else []


def whole_team(db: Connection, team_id: int, members: list[str]) -> Reader:
    """The reader that a team's repo is written for."""
    named = (reader(db, each.removeprefix("email:")) for each in members if each.startswith("email:"))
    return Reader(
        whole_team=team_id, standing="guest" if any(each.standing == "guest" for each in named) else "employee"
    )


def refresh_team_view(db: Connection, team_id: int, members: list[str]) -> bool:
    """Returns whether anything has closed that was open to the whole team."""
    return bool(value(db, "access.replace_team_view", team=team_id, audiences=shared_audiences(db, team_id, members)))


def visible_teams(db: Connection, who: Reader) -> dict[str, int]:
    """The teams that the reader belongs to or can read something of."""
    return {row["name"]: row["id"] for row in rows(db, "access.visible_teams", **who.parameters)}
