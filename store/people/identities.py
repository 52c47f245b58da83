"""Works out who an address belongs to from all Slack and Google accounts. If they differ, the strictest status wins."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import get_args

from schema.events import EMPLOYEES, Account, AccountStatus, domain_principal, email_principal, workspace_principal
from store.acl.precedence import DatedReport, deciding
from store.db import Connection
from store.db.queries import column, rows, value
from store.people import directory

_strictness = get_args(AccountStatus).index


@dataclass(frozen=True, kw_only=True)
class Person:
    principals: frozenset[str]  # without their groups and teams
    status: AccountStatus
    email: str | None = None


@dataclass(frozen=True, kw_only=True)
class _Account(DatedReport):
    principal: str
    email: str | None
    status: AccountStatus
    in_workspace: bool

    @property
    def provider(self) -> str:
        return self.principal.partition(":")[0]

    @property
    def workspace(self) -> str | None:
        """The principal of the Slack workspace of which this is a full member."""
        member = self.provider == "slack" and self.status == "employee" and self.in_workspace
        return workspace_principal(self.provider, self.principal.split(":")[1]) if member else None


def any_employee(db: Connection) -> Person:
    """An employee with no account or address."""
    domains = map(domain_principal, column(db, "identities.home_domains"))
    return Person(principals=frozenset([EMPLOYEES, *domains]), status="employee")


def person(db: Connection, email: str) -> Person:
    """The person with this address, with their status and the principals of their accounts and addresses."""
    addresses = directory.addresses(db, email)
    accounts = list(_accounts(db, addresses))
    current = [account for account in accounts if account.email in addresses]
    status: AccountStatus = "employee"
    for provider in {account.provider for account in accounts}:
        # A former address still shows that its owner was no employee.
        now = [account.status for account in current if account.provider == provider]
        ever = [account.status for account in accounts if account.provider == provider]
        status = max(status, min(now or ever, key=_strictness), key=_strictness)
    if status == "deactivated":
        return Person(principals=frozenset(), status=status)
    active = [account for account in current if account.status != "deactivated"]
    principals = {*map(email_principal, addresses), *(account.principal for account in active)}
    if status == "employee":
        principals.update([EMPLOYEES], (account.workspace for account in active if account.workspace))
    if status == "employee" or any(account.provider == "google" for account in active):
        principals.update(domain_principal(address.rpartition("@")[2]) for address in addresses)
    return Person(principals=frozenset(principals), status=status, email=email)


def members(db: Connection, principals: Collection[str]) -> Iterator[Person]:
    """The people behind a team's members, with groups expanded. Deactivated people are left out."""
    groups = [principal for principal in principals if principal.startswith("group:")]
    inside = column(db, "identities.members_of", principals=groups) if groups else []
    named = (of_principal(db, principal) for principal in sorted({*principals} - {*groups}))
    everyone = chain(named, (_group_member(db, principal) for principal in sorted({*inside} - {*principals})))
    return (member for member in everyone if member.status != "deactivated")


def _group_member(db: Connection, principal: str) -> Person:
    """A group may contain outsiders. They count as guests, because no admin has named them as employees."""
    found = of_principal(db, principal)
    if found.email and value(db, "identities.is_outsider", email=found.email):
        return replace(found, principals=found.principals - {EMPLOYEES}, status="guest")
    return found


def of_principal(db: Connection, principal: str) -> Person:
    """The person that a principal stands for. An unknown account is a guest."""
    kind, _, name = principal.partition(":")
    if principal == EMPLOYEES:
        return any_employee(db)
    if kind == "domain":
        return Person(principals=frozenset([principal, EMPLOYEES]), status="employee")
    if kind == "email":
        return person(db, name)
    account = directory.account(db, principal)
    if account and account.email:
        return person(db, account.email)
    status = account.status if account else "guest"
    return Person(principals=frozenset([principal, EMPLOYEES] if status == "employee" else [principal]), status=status)


def accounts_of(db: Connection, source_id: int) -> list[Account]:
    return [Account(status=row.pop("standing"), **row) for row in rows(db, "identities.of_source", source=source_id)]


def _accounts(db: Connection, addresses: list[str]) -> Iterator[_Account]:
    by_principal = defaultdict(list)
    for row in rows(db, "identities.by_address", addresses=addresses):
        by_principal[row["principal"]].append(_Account(status=row.pop("standing"), **row))
    for reports in by_principal.values():
        strictest = max(deciding(reports), key=lambda report: (_strictness(report.status), not report.in_workspace))
        # Slack may leave out the address of someone who has left.
        addressed = max(reports, key=lambda report: (report.email is not None, report.as_of))
        yield replace(strictest, email=addressed.email)
