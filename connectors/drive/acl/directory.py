"""Users and groups, from the Directory API."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from connectors.drive.acl.permissions import COMPANY_ONLY, PROVIDER, group_address
from connectors.drive.api.client import DriveClient
from connectors.drive.api.errors import AccountDeniedError, RefusedError, TransientError
from connectors.drive.api.responses import Record, pages, record, records, text, texts
from connectors.drive.api.tokens import GROUPS
from connectors.drive.entries import printable
from schema.events import (
    Account,
    AccountStatus,
    AllReported,
    ConnectorEvent,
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
    transient: bool = False


class GoogleDirectory:
    """Reads users and groups during one sync, and reports each group once."""

    def __init__(self, client: DriveClient, options: DriveOptions) -> None:
        self._client, self._options = client, options
        self._direct: dict[str, _Members] = {}
        self._listed: dict[str, frozenset[str]] = {}  # address -> aliases
        self._reported: set[str] = set()
        self._noted: set[str] = set()  # groups whose problems, if any, have been reported
        self._domains: frozenset[str] | None = None
        self.retry: set[str] = set()  # groups that lack members for a transient reason
        self.missed = False  # users or groups could not be listed, for a transient reason

    def everyone(self) -> Iterator[ConnectorEvent]:
        """Reports all users and groups. Yields nothing without rights to the Directory API, which are optional."""
        for what, events in (("users", self._accounts()), ("groups", self._all_groups())):
            try:
                yield from events
            except (RefusedError, AccountDeniedError):
                continue
            except TransientError as error:
                self.missed = True
                yield Skipped(path="", reason=f"Google's {what} could not be listed for now: {error}", missed=True)

    def listing(self, what: str, *, size: int) -> Iterator[Record]:
        """Lists "users" or "groups". A service account that acts as itself has no customer, so it lists by domain."""
        subject, domain = self._options.subject, self._options.home_domain
        whose = {"domain": domain} if domain and not subject else {"customer": "my_customer"}
        for page in pages(
            lambda at: self._client.call(f"{what}.list", subject, maxResults=size, pageToken=at, **whose)
        ):
            yield from records(page, what)

    def groups(self, addresses: Iterable[str]) -> Iterator[ConnectorEvent]:
        """Reports these groups with their members. An address that ends in COMPANY_ONLY is a separate group."""
        for address in addresses:
            if address in self._reported:
                continue
            reached = self._with_nested(address.removesuffix(COMPANY_ONLY))
            for group in sorted(reached.keys() - self._noted):
                self._noted.add(group)
                if reached[group].problem:
                    yield Skipped(path=group, reason=reached[group].problem, missed=reached[group].transient)
            members = frozenset(member for found in reached.values() for member in found.principals)
            transient = any(found.transient for found in reached.values())
            if address.endswith(COMPANY_ONLY):
                try:
                    members = frozenset(filter(self.is_inside, members))
                except TransientError as error:
                    members, transient = frozenset(), True
                    yield Skipped(path=address, reason=_UNREAD.format(error), missed=True)
            names = {address, *self._listed.get(address, ())} - self._reported
            self._reported |= names
            if transient:
                self.retry |= names
            for name in sorted(names):
                yield Group(principal=group_principal(PROVIDER, name), name=name, members=members)

    def expanded(self, principal: str) -> frozenset[str]:
        """A group's members, or else the principal itself. Raises TransientError if some may be missing for now."""
        if not (address := group_address(principal)):
            return frozenset([principal])
        reached = self._with_nested(address).values()
        if any(found.transient for found in reached):
            raise TransientError("a group's members could not be listed")
        return frozenset(member for found in reached for member in found.principals)

    def is_inside(self, principal: str) -> bool:
        """Whether an address or a domain is the company's. Raises TransientError."""
        domain = principal.partition(":")[2].rpartition("@")[2]
        return domain == self._options.home_domain or domain in self.domains()

    def domains(self) -> frozenset[str]:
        """The source's domain, and any other in which the directory has a user. Raises TransientError."""
        if self._domains is None:
            try:
                self._set_domains(list(self._users()))
            except (RefusedError, AccountDeniedError):
                self._set_domains([])
        return self._domains or frozenset()

    def _set_domains(self, accounts: list[Account]) -> None:
        addresses = (address for user in accounts if user.status != "guest" for address in (user.email, *user.aliases))
        found = {address.rpartition("@")[2] for address in addresses if address}
        self._domains = frozenset(filter(None, (*found, self._options.home_domain)))

    def _with_nested(self, address: str) -> dict[str, _Members]:
        """The group and those nested in it, by address."""
        reached, waiting = {}, [address]
        while waiting:
            group = waiting.pop()
            if group not in self._direct:
                self._direct[group] = self._members(group)
            reached[group] = self._direct[group]
            waiting += sorted(reached[group].groups - reached.keys())
        return reached

    def _accounts(self) -> Iterator[ConnectorEvent]:
        accounts = []
        for account in self._users():
            accounts.append(account)
            yield account
        self._set_domains(accounts)
        # A real directory holds at least its administrator, so an empty one is no reason to deactivate everyone.
        if accounts:
            yield AllReported(what="accounts")

    def _users(self) -> Iterator[Account]:
        for user in self.listing("users", size=500):
            if address := text(user, "primaryEmail").lower():
                yield Account(
                    provider=PROVIDER,
                    tenant=text(user, "customerId") or self._options.home_domain or address.rpartition("@")[2],
                    external_id=text(user, "id") or address,
                    name=printable(text(record(user, "name"), "fullName")) or address,
                    email=address,
                    status=_account_status(user),
                    aliases=_aliases(user) - {address},
                    title=_job_title(user),
                )

    def _all_groups(self) -> Iterator[ConnectorEvent]:
        self._listed = {text(group, "email").lower(): _aliases(group) for group in self.listing("groups", size=200)}
        yield from self.groups(filter(None, self._listed))

    def _members(self, group: str) -> _Members:
        def fetch(token: str | None) -> Record:
            subject = self._options.subject
            return self._client.call("members.list", subject, groupKey=group, maxResults=200, pageToken=token)

        try:
            members = [member for page in pages(fetch) for member in records(page, "members")]
        except TransientError as error:
            return _Members(problem=_UNREAD.format(error), transient=True)
        except (RefusedError, AccountDeniedError) as error:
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


def _account_status(user: Record) -> AccountStatus:
    if user.get("suspended") or user.get("archived"):
        return "deactivated"
    return "guest" if user.get("isGuestUser") else "employee"


def _job_title(user: Record) -> str:
    jobs = sorted(records(user, "organizations"), key=lambda job: not job.get("primary"))
    return next(filter(None, (printable(text(job, "title")) for job in jobs)), "")


def _aliases(resource: Record) -> frozenset[str]:
    return frozenset(alias.lower() for alias in texts(resource, "aliases") + texts(resource, "nonEditableAliases"))
