"""Works out who owns a document: the account that its source names, and whoever its byline does."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property

from answers.wiki_view import WikiView
from schema.contributions import name_account
from schema.events import email_principal
from services.overtaken import passages
from services.overtaken.passages import Overtaken
from store.acl import access
from store.acl.access import Reader
from store.people import directory
from store.people.contributions import ContributionReader
from text.words import key_of


class Owners:
    """A name means a person only if no other employee, present or past, has it. Someone who has left owns nothing."""

    def __init__(self, wiki: WikiView) -> None:
        self._db, self._contributions = wiki.db, ContributionReader(wiki.db, wiki.reader, wiki.team)
        self._people: dict[str, Reader | None] = {}

    def of(self, units: Iterable[int]) -> dict[int, list[Reader]]:
        """The known owners of these documents."""
        owners: dict[int, list[Reader]] = {unit: [] for unit in units}
        for stored in self._contributions.in_units(owners) if owners else ():
            if stored.record.kind == "owner" and (account := stored.record.account):
                if account not in self._people:
                    self._people[account] = self._person(account)
                if (person := self._people[account]) and person.email and person.status != "deactivated":
                    owners[stored.unit].append(person)
        return owners

    def _person(self, account: str) -> Reader | None:
        kind, _, name = account.partition(":")
        if kind == "email":
            return access.reader(self._db, name)
        if kind != "name":
            return access.account_reader(self._db, account)
        first, *others = sorted(self._addresses.get(name, ())) or [""]
        is_one_person = first and set(others) <= set(directory.addresses(self._db, first))
        return access.reader(self._db, first) if is_one_person else None

    @cached_property
    def _addresses(self) -> dict[str, set[str]]:
        """By the key of a name."""
        found = defaultdict(set)
        for name, email in directory.staff_names(self._db):
            found[key_of(name)].add(email)
        found.pop("", None)
        return found


def _is_among(reader: Reader, owners: Iterable[Reader]) -> bool:
    return any(email_principal(str(owner.email)) in reader.principals for owner in owners)


def own_passages(wiki: WikiView, items: Collection[str] | None = None) -> list[Overtaken]:
    """The overtaken passages of the reader's own documents, or of those among these items."""
    reader = wiki.reader
    names = directory.names_of(wiki.db, reader.email) if reader.email else []
    accounts = [*reader.principals, *(name_account(key_of(name)) for name in names)]
    found = passages.find(wiki, items=items, owners=accounts)
    owners = Owners(wiki).of(one.unit for one in found)
    return [one for one in found if _is_among(reader, owners[one.unit])]
