"""Users and groups, from the Directory API."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from connectors.drive.client import Client
from connectors.drive.entries import printable
from connectors.drive.failures import DeniedError, PassingError, RefusedError
from connectors.drive.grants import PROVIDER
from connectors.drive.replies import Record, pages, record, records, text, texts
from connectors.drive.tokens import GROUPS
from schema.connections import DriveOptions
from schema.events import (
    Account,
    Complete,
    Event,
    Group,
    Skipped,
    Standing,
    domain_principal,
    email_principal,
    group_principal,
)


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
        for address in addresses:
            if address in self._reported:
                continue
            reached, waiting = {address}, [address]
            while waiting:
                group = waiting.pop()
                if group not in self._direct:
                    self._direct[group] = found = self._members(group)
                    if found.problem:
                        yield Skipped(path=group, reason=found.problem, missed=found.passing)
                waiting += sorted(self._direct[group].groups - reached)
                reached |= self._direct[group].groups
            members = frozenset(each for group in reached for each in self._direct[group].principals)
            names = {address, *self._listed.get(address, ())} - self._reported
            self._reported |= names
            if any(self._direct[group].passing for group in reached):
                self.retry |= names
            for name in sorted(names):
                yield Group(principal=group_principal(PROVIDER, name), name=name, members=members)

    def _accounts(self) -> Iterator[Event]:
        found = False
        for user in self.listing("users", size=500):
            if address := text(user, "primaryEmail").lower():
                found = True
                yield Account(
                    provider=PROVIDER,
                    tenant=text(user, "customerId") or self._options.home_domain or address.rpartition("@")[2],
                    external_id=text(user, "id") or address,
                    name=printable(text(record(user, "name"), "fullName")) or address,
                    email=address,
                    standing=_standing(user),
                    aliases=_aliases(user) - {address},
                )
        # A real directory holds at least its administrator, so an empty one is no reason to deactivate everyone.
        if found:
            yield Complete(what="accounts")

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
            return _Members(problem=f"a group grants nothing until its members can be read: {error}", passing=True)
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


def _standing(user: Record) -> Standing:
    if user.get("suspended") or user.get("archived"):
        return "deactivated"
    return "guest" if user.get("isGuestUser") else "employee"


def _aliases(holder: Record) -> frozenset[str]:
    return frozenset(each.lower() for each in texts(holder, "aliases") + texts(holder, "nonEditableAliases"))
