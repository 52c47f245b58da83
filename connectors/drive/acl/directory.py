"""Users and groups, from the Directory API."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from connectors.drive.acl.permissions import COMPANY_ONLY, PROVIDER, group_address
from connectors.drive.api.client import Client
from connectors.drive.api.errors import DeniedError, PassingError, RefusedError
from connectors.drive.api.responses import Record, pages, record, records, text, texts
from connectors.drive.api.tokens import GROUPS
from connectors.drive.entries import printable
from schema.events import (
    Account,
    AccountStatus,
    Complete,
    Event,
    Group,
    Skipped,
    domain_principal,
    email_principal,
    group_principal,
)
from schema.source_options import DriveOptions

_UNREAD = "a group grants nothing until its members can be read: {}"


@dataclass(frozen=True, kw_only=True)
class _Members:
    principals: frozenset[str] = frozenset()
    groups: frozenset[str] = frozenset()
    problem: str = ""
    passing: bool = False


class People:
    """Reports each group once in a read."""

    def __init__(self, client: Client, options: DriveOptions) -> None:
        self._client, self._options = client, options
        self._direct: dict[str, _Members] = {}
        self._listed: dict[str, frozenset[str]] = {}  # address -> aliases
        self._reported: set[str] = set()
        self._noted: set[str] = set()  # groups whose problems, if any, have been reported
        self._domains: frozenset[str] | None = None
        self.retry: set[str] = set()  # groups that lack members for a passing reason
        self.missed = False  # users or groups could not be listed, for a passing reason

    def everyone(self) -> Iterator[Event]:
        """Yields nothing without Directory rights, which are optional."""
        for what, events in (("users", self._accounts()), ("groups", self._all_groups())):
            try:
                yield from events
            except (RefusedError, DeniedError):
                continue
            except PassingError as error:
                self.missed = True
                yield Skipped(path="", reason=f"Google's {what} could not be listed for now: {error}", missed=True)

    def listing(self, what: str, *, size: int) -> Iterator[Record]:
        """Of "users" or "groups". A service account that acts as itself belongs to no customer."""
        subject, domain = self._options.subject, self._options.home_domain
        whose = {"domain": domain} if domain and not subject else {"customer": "my_customer"}
        for page in pages(lambda at: self._client.ask(f"{what}.list", subject, maxResults=size, pageToken=at, **whose)):
            yield from records(page, what)

    def groups(self, addresses: Iterable[str]) -> Iterator[Event]:
        """An address that ends in COMPANY_ONLY gives a group of its own."""
        for address in addresses:
            if address in self._reported:
                continue
            reached = self._reach(address.removesuffix(COMPANY_ONLY))
            for group in sorted(reached.keys() - self._noted):
                self._noted.add(group)
                if reached[group].problem:
                    yield Skipped(path=group, reason=reached[group].problem, missed=reached[group].passing)
            members = frozenset(one for found in reached.values() for one in found.principals)
            passing = any(found.passing for found in reached.values())
            if address.endswith(COMPANY_ONLY):
                try:
                    members = frozenset(filter(self.is_inside, members))
                except PassingError as error:
                    members, passing = frozenset(), True
                    yield Skipped(path=address, reason=_UNREAD.format(error), missed=True)
            names = {address, *self._listed.get(address, ())} - self._reported
            self._reported |= names
            if passing:
                self.retry |= names
            for name in sorted(names):
                yield Group(principal=group_principal(PROVIDER, name), name=name, members=members)

    def expanded(self, principal: str) -> frozenset[str]:
        """A group's members, or else the principal itself. Raises PassingError if some may be missing for now."""
        if not (address := group_address(principal)):
            return frozenset([principal])
        reached = self._reach(address).values()
        if any(found.passing for found in reached):
            raise PassingError("a group's members could not be listed")
        return frozenset(one for found in reached for one in found.principals)

    def is_inside(self, principal: str) -> bool:
        """Whether an address or a domain is the company's. Raises PassingError."""
        domain = principal.partition(":")[2].rpartition("@")[2]
        return domain == self._options.home_domain or domain in self.domains()

    def domains(self) -> frozenset[str]:
        """The source's domain, and any other in which the directory has a user. Raises PassingError."""
        if self._domains is None:
            try:
                self._note_domains(list(self._users()))
            except (RefusedError, DeniedError):
                self._note_domains([])
        return self._domains or frozenset()

    def _note_domains(self, accounts: list[Account]) -> None:
        addresses = (one for user in accounts if user.standing != "guest" for one in (user.email, *user.aliases))
        found = {address.rpartition("@")[2] for address in addresses if address}
        self._domains = frozenset(filter(None, (*found, self._options.home_domain)))

    def _reach(self, address: str) -> dict[str, _Members]:
        """The group and those nested in it, by address."""
        reached, waiting = {}, [address]
        while waiting:
            group = waiting.pop()
            if group not in self._direct:
                self._direct[group] = self._members(group)
            reached[group] = self._direct[group]
            waiting += sorted(reached[group].groups - reached.keys())
        return reached

    def _accounts(self) -> Iterator[Event]:
        accounts = []
        for account in self._users():
            accounts.append(account)
            yield account
        self._note_domains(accounts)
        # A real directory holds at least its administrator, so an empty one is no reason to deactivate everyone.
        if accounts:
            yield Complete(what="accounts")

    def _users(self) -> Iterator[Account]:
        for user in self.listing("users", size=500):
            if address := text(user, "primaryEmail").lower():
                yield Account(
                    provider=PROVIDER,
                    tenant=text(user, "customerId") or self._options.home_domain or address.rpartition("@")[2],
                    external_id=text(user, "id") or address,
                    name=printable(text(record(user, "name"), "fullName")) or address,
                    email=address,
                    standing=_standing(user),
                    aliases=_aliases(user) - {address},
                )

    def _all_groups(self) -> Iterator[Event]:
        self._listed = {text(each, "email").lower(): _aliases(each) for each in self.listing("groups", size=200)}
        yield from self.groups(filter(None, self._listed))

    def _members(self, group: str) -> _Members:
        def fetch(token: str | None) -> Record:
            subject = self._options.subject
            return self._client.ask("members.list", subject, groupKey=group, maxResults=200, pageToken=token)

        try:
            members = [each for page in pages(fetch) for each in records(page, "members")]
        except PassingError as error:
            return _Members(problem=_UNREAD.format(error), passing=True)
        except (RefusedError, DeniedError) as error:
            if isinstance(error, RefusedError) and error.status == 404:
                return _Members(problem="a group grants nothing: it is deleted, or belongs to another organisation")
            return _Members(
                problem="a group grants nothing, because its members cannot be read; unless it belongs to another "
                f"organisation, that needs the scope {GROUPS} and an admin role that reads groups"
            )
        principals, groups, problem = set(), set(), ""
        for member in members:
            address, kind = text(member, "email").lower(), text(member, "type")
            if kind == "CUSTOMER":
                if domain := self._options.home_domain:
                    principals.add(domain_principal(domain))
                else:
                    problem = "a group holds the whole organisation, which counts only if the source has a --domain"
            elif address and (kind == "GROUP" or address in self._listed):
                groups.add(address)
            elif address and text(member, "status") not in ("SUSPENDED", "ARCHIVED"):
                principals.add(email_principal(address))
        return _Members(principals=frozenset(principals), groups=frozenset(groups), problem=problem)


def _standing(user: Record) -> AccountStatus:
    if user.get("suspended") or user.get("archived"):
        return "deactivated"
    return "guest" if user.get("isGuestUser") else "employee"


def _aliases(holder: Record) -> frozenset[str]:
    return frozenset(each.lower() for each in texts(holder, "aliases") + texts(holder, "nonEditableAliases"))
