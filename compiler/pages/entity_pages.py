"""Joins the entities that a reader can see into pages, by their names and the links between them."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import PurePosixPath

from compiler.extract.title_and_type import humanise
from compiler.pages.page_structure import PageMeta
from schema.conventions import TIMELINE
from schema.derived import OVERVIEW, OVERVIEW_KEY, Entity, Link, Reference
from store.wiki.wiki_reader import StoredEntity, WikiReader
from text.words import key_of, slugify

# What the overview lists, and how many of each.
OVERVIEW_TYPES, MAX_LISTED = ("project", "system", "customer", "policy", "procedure", "decision", "theme", "person"), 12
Group = list[StoredEntity]


class EntityPages:
    def __init__(self, view: WikiReader) -> None:
        self.view = view
        self._led_to: dict[str, list[PageMeta]] = {}
        self.minor: dict[str, PageMeta] = {}  # of the keys looked up, subjects too slight for a page of their own

    def resolve(self, keys: Iterable[str]) -> dict[str, list[PageMeta]]:
        wanted = set(keys)
        if not self._any:
            return {key: [] for key in wanted}
        if unknown := wanted.difference(self._led_to):
            self._look_up(unknown)
        listed = any(meta.key == OVERVIEW_KEY for meta in self._led_to.get(OVERVIEW_KEY, ()))
        if OVERVIEW_KEY in wanted and not listed and self.directory:
            self._led_to[OVERVIEW_KEY].append(_bare_overview())
        return {key: self._led_to[key] for key in wanted}

    @cached_property
    def _any(self) -> bool:
        return self.view.any_entities()

    @cached_property
    def directory(self) -> list[PageMeta]:
        """The pages that the overview lists."""
        reached = self.resolve(set(self.view.prominent(OVERVIEW_TYPES, MAX_LISTED)) - {OVERVIEW_KEY})
        metas = {
            meta.slug: meta for some in reached.values() for meta in some if meta.shared and meta.type in OVERVIEW_TYPES
        }
        return sorted(
            metas.values(), key=lambda meta: (OVERVIEW_TYPES.index(meta.type), meta.title.casefold(), meta.slug)
        )

    def _look_up(self, keys: set[str]) -> None:
        found: dict[Reference, StoredEntity] = {}
        links: set[Link] = set()
        asked: set[str] = set()
        while keys:
            asked |= keys
            fresh = {stored.at: stored for stored in self.view.entities(keys=keys) if stored.at not in found}
            found |= fresh
            links.update(self.view.links("entity", fresh.keys()) if fresh else ())
            beyond = {
                end for link in links if link.relation != "different" for end in (link.one, link.other)
            } - found.keys()
            linked = (
                [stored for stored in self.view.entities(units={u for u, _ in beyond}) if stored.at in beyond]
                if beyond
                else []
            )
            keys = {key for stored in [*fresh.values(), *linked] for key in stored.entity.keys} - asked
        self._led_to.update({key: [] for key in asked})
        groups = [*map(_with_canonical_first, _joined(sorted(found.values(), key=_precedence), links))]
        for group in (group for group in groups if not _deserves_page(group)):
            self.minor.setdefault(group[0].entity.key, _meta(group, "", []))
        for meta in _metas(groups):
            for key in meta.keys:
                self._led_to[key].append(meta)


def _joined(found: Group, links: set[Link]) -> list[Group]:
    """Linked entities join, and then those of one name, unless that would join two that were told apart."""
    places = {stored.at: place for place, stored in enumerate(found)}
    groups = {stored.at: {stored.at} for stored in found}
    apart = defaultdict(set)
    for link in links:
        if link.relation == "different":
            apart[link.one].add(link.other)
            apart[link.other].add(link.one)

    def join(first: Reference, second: Reference) -> bool:
        small, large = sorted((groups[first], groups[second]), key=len)
        if small is not large and any(apart[member] & large for member in small):
            return False
        large |= small
        groups.update(dict.fromkeys(small, large))
        return True

    def linked(relation: str) -> list[tuple[Reference, Reference]]:
        ends = [(link.one, link.other) for link in links if link.relation == relation]
        known = (pair for pair in ends if places.keys() >= set(pair))
        return sorted(known, key=lambda pair: sorted((places[end] for end in pair), reverse=True))

    first_names = {stored.at for stored in found if _is_first_name(stored.entity)}
    for first, second in linked("same"):
        if first_names.isdisjoint((first, second)):
            join(first, second)
    roots: dict[str, Group] = defaultdict(list)
    for stored in found:
        if stored.entity.type != "source" and not (
            stored.entity.main and stored.entity.type == "meeting"
        ):  # minutes of one title are a series
            likely = sorted(roots[stored.entity.key], key=lambda root: root.entity.type != stored.entity.type)
            if not any(join(stored.at, root.at) for root in likely):
                roots[stored.entity.key].append(stored)
    # A first name joins a full name only if it can mean nobody else.
    apart.clear()
    meant: dict[Reference, list[Reference]] = defaultdict(list)
    for pair in linked("same"):
        for short, full in (pair, pair[::-1]):
            meant[min(groups[short])] += [full] if short in first_names and full not in first_names else []
    for short, fulls in meant.items():
        if len({id(groups[full]) for full in fulls}) == 1:
            join(short, fulls[0])
    documents = {stored.at for stored in found if stored.entity.main}
    for part, whole in linked("part"):
        if documents.isdisjoint(groups[part]):
            join(part, whole)
    joined = defaultdict(list)
    for stored in found:
        joined[id(groups[stored.at])].append(stored)
    return list(joined.values())


def _is_first_name(entity: Entity) -> bool:
    return entity.type == "person" and entity.name.isascii() and len(entity.name.split()) == 1


def _metas(groups: list[Group]) -> list[PageMeta]:
    by_name = defaultdict(list)
    for group in groups:
        by_name[group[0].entity.key].append(group)
    metas = []
    for namesakes in by_name.values():
        paged = [group for group in namesakes if _deserves_page(group)]
        for group in paged:
            # The whole team's pages are named among themselves, so that they are called the same for every reader.
            competitors = [
                candidate
                for candidate in paged
                if candidate is not group and (candidate[0].shared or not group[0].shared)
            ]
            others = [stored for other in namesakes if other is not group for stored in other]
            metas.append(_meta(group, _qualifier(group, competitors), others))
    return sorted(metas, key=lambda meta: meta.slug)


def _with_canonical_first(group: Group) -> Group:
    among = [stored for stored in group if stored.shared] or group
    former = {key_of(name) for stored in among for name in stored.entity.former}
    uses = Counter(stored.entity.key for stored in among)

    def fitness(stored: StoredEntity) -> tuple[bool, bool, int, int]:
        entity = stored.entity
        is_former = former.intersection(entity.keys) - set(map(key_of, entity.former))
        return not is_former, entity.main, len(entity.name.split()), uses[entity.key]

    canonical = max(among, key=fitness)
    return [canonical, *(stored for stored in group if stored is not canonical)]


def _deserves_page(group: Group) -> bool:
    """A passing mention makes no page, and nor does a part of one document."""
    entities = [stored.entity for stored in group if stored.entity.placements]
    primary = [entity for entity in entities for placement in entity.placements if placement.primary]
    if any(entity.main or entity.type == "overview" for entity in entities):
        return True
    if any(entity.type in ("decision", "term") for entity in primary):
        return True
    if _type(group) == "person":  # having shared a link twice is no role
        lasting = [sum(placement.section != TIMELINE for placement in entity.placements) for entity in entities]
        return sum(lasting) >= (1 if len(entities) >= 2 and not all(map(_is_first_name, entities)) else 3)
    recurs = len(entities) >= 2 and sum(len(entity.placements) for entity in entities) >= 3
    return recurs or sum(not entity.aside for entity in primary) >= 3


def _type(group: Group) -> str:
    among = [stored.entity for stored in group if stored.shared == group[0].shared]
    votes = Counter(entity.type for entity in [entity for entity in among if entity.main] or among)
    return max(votes, key=lambda name: (name != "topic", votes[name]))


def _qualifier(group: Group, competitors: Sequence[Group]) -> str:
    def options(members: Group) -> list[str]:
        source = members[0].entity.source
        path = PurePosixPath(source.path)
        digest = hashlib.sha256(f"{source.url}{members[0].at[1]}".encode()).hexdigest()[:8]
        return ["", _type(members), humanise(path.parent.name), humanise(path.stem), str(source.dated or ""), digest]

    taken = {slugify(option) for competitor in competitors for option in options(competitor)}
    return next(option for option in options(group) if slugify(option) not in taken)


def _meta(group: Group, qualifier: str, namesakes: Group) -> PageMeta:
    canonical = group[0].entity
    names = {key_of(name): name for stored in reversed(group) for name in (*stored.entity.aliases, stored.entity.name)}
    return PageMeta(
        key=canonical.key,
        slug=slugify(canonical.name) + (f"--{slugify(qualifier)}" if qualifier else ""),
        title=canonical.name + (f" ({qualifier})" if qualifier else ""),
        type=_type(group),
        aliases=tuple(sorted(name for key, name in names.items() if key != canonical.key)),
        keys=frozenset(key for stored in group for key in stored.entity.keys),
        entities=tuple(group),
        foreign=frozenset((stored.at[0], p.position) for stored in namesakes for p in stored.entity.placements),
        shared=group[0].shared,
    )


def _bare_overview() -> PageMeta:
    keys = frozenset([OVERVIEW_KEY])
    return PageMeta(key=OVERVIEW_KEY, slug=slugify(OVERVIEW), title=OVERVIEW, type="overview", aliases=(), keys=keys)


def _precedence(found: StoredEntity) -> tuple[bool, bool, bool, str, str, str, int]:
    source = found.entity.source
    return (
        not found.shared,
        not found.entity.main,
        source.outdated,
        source.ts or "",
        source.path,
        source.url,
        found.at[1],
    )
