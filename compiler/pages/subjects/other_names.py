"""Groups the names of one thing: its acronym, its long form, and what it used to be called."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from store.search import definitions
from store.search.definitions import StoredDefinition
from store.wiki.wiki_reader import WikiReader
from text.words import key_of


@dataclass(frozen=True)
class NameGroup:
    key: str  # of the name in use, spelled out
    definitions: tuple[StoredDefinition, ...] = field(default=(), compare=False)  # one for each of its other names

    @property
    def names(self) -> dict[str, str]:
        """Each name by its key, as the definitions spell it."""
        pairs = [(stored.definition.name, stored.definition.meaning) for stored in self.definitions]
        return {key_of(name): name for pair in pairs for name in pair}

    @property
    def keys(self) -> frozenset[str]:
        return frozenset([self.key, *self.names])

    @property
    def current(self) -> frozenset[str]:
        """The keys of all but its former names."""
        return self.keys - {key_of(d.definition.name) for d in self.definitions if d.definition.kind == "former"}

    @property
    def units(self) -> frozenset[int]:
        return frozenset(stored.unit for stored in self.definitions)


class OtherNames:
    """Follows the definitions that one reader can see."""

    def __init__(self, view: WikiReader) -> None:
        self.view = view
        self._asked: set[str] = set()
        self._meanings: dict[str, dict[str, StoredDefinition]] = defaultdict(dict)
        self._neighbours: dict[str, set[str]] = defaultdict(set)

    def connected(self, keys: Iterable[str]) -> set[str]:
        """These keys, and all that definitions join to them, even through a name with several meanings."""
        found, new = set[str](), set(keys)
        while new:
            self._load(new - self._asked)
            found |= new
            new = {other for key in new for other in self._neighbours.get(key, ())} - found
        return found

    def groups(self, keys: Iterable[str]) -> dict[str, NameGroup]:
        """The group of each key that has another name."""
        wanted, members = set(keys), defaultdict(list)
        for key in sorted(self.connected(wanted).intersection(self._neighbours)):
            members[self._in_use(key)].append(key)
        found: dict[str, NameGroup] = {}
        for root, own in members.items():
            group = NameGroup(root, tuple(one for key in own if key != root for one in self._meanings[key].values()))
            found |= dict.fromkeys(wanted.intersection(own) if own[1:] else (), group)
        return found

    def _in_use(self, key: str) -> str:
        """An acronym with two meanings joins neither."""
        path = [key]
        while len(meanings := self._meanings.get(path[-1], {})) == 1:
            (following,) = meanings
            if following in path:  # it was renamed, and renamed back
                return min(path[path.index(following) :])
            path.append(following)
        return path[-1]

    def _load(self, keys: set[str]) -> None:
        self._asked |= keys
        for stored in definitions.naming(self.view.db, self.view.reader, keys, team=self.view.team) if keys else ():
            name, meaning = key_of(stored.definition.name), key_of(stored.definition.meaning)
            if len(name) < 3:  # "IP" means many things, even if the sources define only one
                continue
            self._meanings[name][meaning] = stored
            self._neighbours[name].add(meaning)
            self._neighbours[meaning].add(name)
