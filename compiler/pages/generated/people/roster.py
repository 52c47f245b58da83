"""Works out who the people are that one reader can see, and which of them have a footprint."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from compiler.extract.contributions import FOOTPRINT
from schema.contributions import name_account
from store.people.contributions import ContributionReader, Identity, StoredContribution
from text.words import key_of

_NAME_ONLY = name_account("")


@dataclass(frozen=True, kw_only=True)
class Person:
    name: str
    named_from: int  # a unit
    own_account: str  # the one that names them
    accounts: frozenset[str]  # all that are theirs, including those that the reader sees nothing of
    title: str
    has_left: bool
    is_known_to_team: bool  # the whole team can read something of theirs
    # Whether nobody else has this name, for this reader and for the whole team. Only then does a byline mean them.
    is_only: bool
    is_only_in_team: bool
    has_footprint: bool
    has_shared_footprint: bool

    @property
    def key(self) -> str:
        return key_of(self.name)

    def credited(self, *, shared: bool) -> frozenset[str]:
        """The accounts whose contributions are theirs."""
        is_only = self.is_only_in_team if shared else self.is_only
        return self.accounts | {name_account(self.key)} if is_only else self.accounts


class Roster:
    """What the whole team can read decides first, so that a person is called the same for every reader."""

    def __init__(self, reader: ContributionReader) -> None:
        self.reader = reader
        self._named: dict[str, list[Person]] = {}
        self._identities: dict[str, Identity] = {}
        self._shared: dict[str, list[StoredContribution]] = {}
        self._restricted: dict[str, list[StoredContribution]] = {}

    def named(self, keys: Iterable[str]) -> list[Person]:
        """Everyone whose name has one of these keys, with a footprint or without."""
        wanted = set(keys)
        if unknown := wanted.difference(self._named):
            groups = defaultdict(list)
            for accounts in self._people(self.reader.accounts_named(unknown)):
                groups[self._key(accounts)].append(accounts)
            self._sample({name_account(key) for key in unknown.intersection(groups)})
            self._named |= {key: [self._person(own, groups[key]) for own in groups.get(key, ())] for key in unknown}
        return [person for key in sorted(wanted) for person in self._named[key]]

    def of_accounts(self, accounts: Collection[str]) -> dict[str, Person]:
        """Whose these accounts are. A bare name counts only if one person has it."""
        keys = {account.removeprefix(_NAME_ONLY) for account in accounts if account.startswith(_NAME_ONLY)}
        people = self.named(keys.union(map(self._key, self._people(accounts))))
        found = {account: person for person in people for account in person.credited(shared=False)}
        return {account: found[account] for account in accounts if account in found}

    def keys_of(self, accounts: Collection[str]) -> set[str]:
        """The keys of all the names that these accounts and their owners go by."""
        keys = {account.removeprefix(_NAME_ONLY) for account in accounts if account.startswith(_NAME_ONLY)}
        return keys | {key_of(one.record.name) for own in self._people(accounts) for one in self._latest(own)}

    def _people(self, accounts: Iterable[str]) -> list[frozenset[str]]:
        """The accounts of each of their owners that the reader sees anything of."""
        identified = {account for account in accounts if not account.startswith(_NAME_ONLY)}
        self._identities |= self.reader.identities(identified.difference(self._identities))
        people = {self._identities[account].accounts for account in identified}
        self._sample(set().union(*people))
        seen = {account for own in people for account in own if self._shared[account] or self._restricted[account]}
        self._identities |= self.reader.identities(seen.difference(self._identities))
        return sorted((own for own in people if own & seen), key=sorted)

    def _sample(self, accounts: set[str]) -> None:
        """Loads enough of each account's latest contributions to tell whether they make a footprint."""
        unknown = accounts.difference(self._shared)
        for account in unknown:
            self._shared[account], self._restricted[account] = [], []
        for one in self.reader.by_accounts(unknown, FOOTPRINT, shared=True):
            self._shared[one.record.account or ""].append(one)
        slight = [account for account in unknown if self._weight([account], shared=True) < FOOTPRINT]
        for one in self.reader.by_accounts(slight, FOOTPRINT, shared=False):
            self._restricted[one.record.account or ""].append(one)

    def _weight(self, accounts: Iterable[str], *, shared: bool) -> int:
        samples = self._shared if shared else self._restricted
        return sum(one.record.weight for account in accounts for one in samples[account])

    def _latest(self, accounts: frozenset[str]) -> list[StoredContribution]:
        """The latest contribution of each account. A Slack profile names a person better than a mail header does."""
        ordered = sorted(accounts, key=lambda account: (account.startswith("email:"), account))
        shared, restricted = ([own[a][0] for a in ordered if own[a]] for own in (self._shared, self._restricted))
        return shared or restricted

    def _key(self, accounts: frozenset[str]) -> str:
        return key_of(self._latest(accounts)[0].record.name)

    def _person(self, accounts: frozenset[str], namesakes: list[frozenset[str]]) -> Person:
        latest = self._latest(accounts)
        first, byline = latest[0], name_account(self._key(accounts))
        identities = [self._identities[one.record.account or ""] for one in latest]
        is_only = len(namesakes) == 1
        is_only_in_team = [own for own in namesakes if self._latest(own)[0].shared] == [accounts]
        shared = self._weight(accounts | {byline} if is_only_in_team else accounts, shared=True)
        restricted = self._weight(accounts | {byline} if is_only else accounts, shared=False)
        if is_only and not is_only_in_team:
            restricted += self._weight([byline], shared=True)
        # Anyone can send mail, so that alone makes nobody a colleague.
        is_colleague = any(one.record.kind != "sender" for one in latest) or any(one.is_listed for one in identities)
        return Person(
            name=first.record.name,
            named_from=first.unit,
            own_account=first.record.account or "",
            accounts=accounts,
            title=next(filter(None, (identity.title for identity in identities)), ""),
            has_left=all(identity.has_left for identity in identities),
            is_known_to_team=first.shared,
            is_only=is_only,
            is_only_in_team=is_only_in_team,
            has_footprint=is_colleague and shared + restricted >= FOOTPRINT,
            has_shared_footprint=is_colleague and shared >= FOOTPRINT,
        )
