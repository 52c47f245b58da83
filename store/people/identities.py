"""Who an address is, from what every provider says of it. Where they differ, the strictest holds."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import get_args

from schema.events import EMPLOYEES, Account, AccountStatus, domain_principal, email_principal, workspace_principal
from store.acl.precedence import Stated, deciding
from store.db import Connection
from store.db.queries import column, rows, value
from store.people import directory

_strictness = get_args(AccountStatus).index


@dataclass(frozen=True, kw_only=True)
class Person:
    principals: frozenset[str]  # their own: groups and teams come on top
    standing: AccountStatus
    email: str | None = None


@dataclass(frozen=True, kw_only=True)
class _Account(Stated):
    principal: str
    email: str | None
    standing: AccountStatus
    in_workspace: bool

    @property
    def provider(self) -> str:
        return self.principal.partition(":")[0]

    @property
    def workspace(self) -> str | None:
        """The principal of the Slack workspace of which this is a full member."""
        member = self.provider == "slack" and self.standing == "employee" and self.in_workspace
        return workspace_principal(self.provider, self.principal.split(":")[1]) if member else None


def anyone(db: Connection) -> Person:
    """What every employee is taken to be."""
    domains = map(domain_principal, column(db, "identities.home_domains"))
    return Person(principals=frozenset([EMPLOYEES, *domains]), standing="employee")


def person(db: Connection, email: str) -> Person:
    addresses = directory.addresses(db, email)
    accounts = list(_accounts(db, addresses))
    current = [account for account in accounts if account.email in addresses]
    standing: AccountStatus = "employee"
    for provider in {account.provider for account in accounts}:
        # A former address still shows that its owner was no employee.
        now, ever = ([each.standing for each in some if each.provider == provider] for some in (current, accounts))
        standing = max(standing, min(now or ever, key=_strictness), key=_strictness)
    if standing == "deactivated":
        return Person(principals=frozenset(), standing=standing)
    active = [account for account in current if account.standing != "deactivated"]
    principals = {*map(email_principal, addresses), *(account.principal for account in active)}
    if standing == "employee":
        principals.update([EMPLOYEES], (account.workspace for account in active if account.workspace))
    if standing == "employee" or any(account.provider == "google" for account in active):
        principals.update(domain_principal(address.rpartition("@")[2]) for address in addresses)
    return Person(principals=frozenset(principals), standing=standing, email=email)


def members(db: Connection, principals: Collection[str]) -> Iterator[Person]:
    """Someone for each of a team's members, with groups opened up. Those who were deactivated no longer count."""
    groups = [each for each in principals if each.startswith("group:")]
    inside = column(db, "identities.members_of", principals=groups) if groups else []
    named = (behind(db, each) for each in sorted({*principals} - {*groups}))
    everyone = chain(named, (_brought_in(db, each) for each in sorted({*inside} - {*principals})))
    return (each for each in everyone if each.standing != "deactivated")


def _brought_in(db: Connection, principal: str) -> Person:
    """A group may hold outsiders, whom no admin has called employees."""
    found = behind(db, principal)
    if found.email and value(db, "identities.is_stranger", email=found.email):
        return replace(found, principals=found.principals - {EMPLOYEES}, standing="guest")
    return found


def behind(db: Connection, principal: str) -> Person:
    kind, _, name = principal.partition(":")
    if principal == EMPLOYEES:
        return anyone(db)
    if kind == "domain":
        return Person(principals=frozenset([principal, EMPLOYEES]), standing="employee")
    if kind == "email":
        return person(db, name)
    account = directory.account(db, principal)
    if account and account.email:
        return person(db, account.email)
    standing = account.status if account else "guest"
    return Person(
        principals=frozenset([principal, EMPLOYEES] if standing == "employee" else [principal]), standing=standing
    )


def accounts_of(db: Connection, source_id: int) -> list[Account]:
    return [Account(**row) for row in rows(db, "identities.of_source", source=source_id)]


def _accounts(db: Connection, addresses: list[str]) -> Iterator[_Account]:
    said = defaultdict(list)
    for row in rows(db, "identities.by_address", addresses=addresses):
        said[row["principal"]].append(_Account(**row))
    for statements in said.values():
        strictest = max(deciding(statements), key=lambda said: (_strictness(said.standing), not said.in_workspace))
        # Slack may leave out the address of someone who has left.
        addressed = max(statements, key=lambda each: (each.email is not None, each.as_of))
        yield replace(strictest, email=addressed.email)
