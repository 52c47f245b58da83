"""Lays out a wiki's front page and its areas as short lists, each entry with one line about it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import accumulate

from compiler.extract.filing import folder_slug
from compiler.navigation import folder_tree
from compiler.navigation.contents import ANSWERS, CHANNELS, OVERVIEW, PEOPLE, SUBJECTS, Contents, ListedPage
from compiler.navigation.folder_tree import Folder, common_path, parent_of, title_at
from compiler.navigation.grouping import MAX_ENTRIES, Group, grouped, title_order
from schema.api.navigation import Area, AreaEntry, AreaLink, AreaSection
from schema.conventions import Conventions
from schema.derived import FOLDERS
from store.wiki.folders import SAMPLES, Entry
from text.words import slugify

START, AREAS, PAGES, MORE = "Start here", "Areas", "Pages", "More"
MAX_STARTS, MAX_SOURCES, MAX_EXAMPLES_LENGTH = 5, 5, 130
_FOR_NEWCOMERS = re.compile(r"(?i)^(welcome|start here|get(ting)? started|onboarding|new (hire|starter|joiner)s?)\b")
# The areas that are not folders, each with its title and summary.
_COLLECTIONS = {
    "area/": ("Overviews", "Where things stand in each area, side by side."),
    PEOPLE: ("People", "Who works on what, and whom to ask."),
    CHANNELS: ("Channels", "What each channel is for, and the questions that were answered there."),
    "glossary/": ("Glossary", "The terms and acronyms that the sources define."),
    SUBJECTS: ("Subjects", "Projects, tools and other things that several sources speak of."),
    ANSWERS: ("Saved answers", "Answers that colleagues found worth keeping."),
    "digest/": ("Weekly digest", "What changed last week."),
}
Member = Entry | Folder


@dataclass(frozen=True, kw_only=True)
class _List:
    """One list of an area. If it is too long, its groups are shown in its place, each as an area with its own id."""

    heading: str
    members: Sequence[Member]
    groups: Sequence[tuple[str, str, "_List"]] = ()  # each with its id and title


@dataclass(frozen=True, kw_only=True)
class LaidOut:
    area: Area
    sources: frozenset[int]  # what its names and summaries come from


def path_of(area: str) -> str:
    """The folder or collection that an area, or a group in it, belongs to."""
    return area.partition("--")[0] + "/"


class Navigation:
    def __init__(self, contents: Contents, team: str, conventions: Conventions) -> None:
        self._contents, self._conventions, self._front = contents, conventions, AreaLink(id="", title=team)
        self._entries, self._ends, self._lists = cache(contents.entries), cache(contents.ends), cache(self._lists_at)
        self._folders: dict[str, Folder] = {}
        self._slugs: dict[str, dict[str, list[Entry]]] = {}
        self._sources: set[int] = set()

    def area(self, area: str) -> LaidOut | None:
        """The front page has an empty id."""
        self._sources = set()
        found = self._area(area) if area else self._front_page()
        return LaidOut(area=found, sources=frozenset(self._sources)) if found else None

    def paths(self) -> list[str]:
        """Every folder and collection that has something to show."""
        inside = [folder.path for folder in self._root.walk()] if self._root else []
        return inside + [path for path in _COLLECTIONS if self._contents.count(path)]

    def ids(self, path: str) -> Iterator[str]:
        """The ids of the area at one of `paths`, and of its groups."""
        if not self.is_front(path) and (path.startswith(FOLDERS) or self._contents.count(path) > 1):
            yield path.removesuffix("/")
        yield from (trail[-1].id for trail, _ in _groups(self._lists(path)))

    def is_front(self, path: str) -> bool:
        """Whether this folder holds all documents, so that the front page shows it."""
        return path.startswith(FOLDERS) and path == _shared_path(self._ends(FOLDERS))

    def trail(self, path: str) -> list[AreaLink]:
        """The areas that lead to a path, and its own if it has one. It costs two index look-ups for each folder."""
        if not path.startswith(FOLDERS):
            named = _COLLECTIONS.get(path)
            return [self._front, *([AreaLink(id=path.removesuffix("/"), title=named[0])] if named else [])]
        found = [self._front]
        for above in accumulate(f"{name}/" for name in path.split("/")[:-1]):
            ends = self._ends(above)
            if len(ends) == 2 and _shared_path(ends) == above and not self.is_front(above):
                inside = self._ends(path)[0] if self._ends(path) else ends[0]
                found.append(AreaLink(id=above.removesuffix("/"), title=title_at(above, inside)))
                self._note(inside)
        return found

    @cached_property
    def _root(self) -> Folder | None:
        return self._load(FOLDERS)

    def _load(self, path: str) -> Folder | None:
        samples = self._contents.folders(path)
        top = folder_tree.build(samples) if samples else None
        self._folders |= {folder.path: folder for folder in top.walk()} if top else {}
        return top

    def _folder(self, path: str) -> Folder | None:
        if path not in self._folders:
            self._load(path)
        return self._folders.get(path)

    def _lists_at(self, path: str) -> list[_List]:
        by_heading: dict[str, list[Member]] = defaultdict(list)
        if path in _COLLECTIONS:
            entries = self._entries(path)
            typed = path == SUBJECTS and len({entry.type for entry in entries}) > 1
            for entry in sorted(entries, key=lambda entry: entry.type):
                by_heading[self._conventions.template(entry.type).plural if typed else ""].append(entry)
        elif path.startswith(FOLDERS) and (folder := self._folder(path)):
            moved = {entry for inside in folder.folders for entry in self._namesakes(inside)}
            own = sorted((entry for entry in self._entries(path) if entry not in moved), key=_order)
            members: list[Member] = [*folder.folders, *own, *folder.lone]
            starts: list[Member] = [*self._namesakes(folder), *(entry for entry in own if entry.filing.is_index)]
            if self.is_front(path):
                starts += sorted((m for m in members if _FOR_NEWCOMERS.match(m.title) and m not in starts), key=_order)
            by_heading[START] = starts[:MAX_STARTS]
            members = [member for member in [*members, *starts[MAX_STARTS:]] if member not in by_heading[START]]
            by_heading[AREAS] = [member for member in members if isinstance(member, Folder)]
            by_heading[PAGES] = [member for member in members if isinstance(member, Entry)]
        taken: Counter[str] = Counter()
        lists = []
        for heading, some in filter(lambda pair: pair[1], by_heading.items()):
            ordered = some if heading == START else sorted(some, key=_order)
            groups = grouped(ordered, by_word=path.startswith(FOLDERS))
            lists.append(_list(heading, ordered, groups, path.removesuffix("/"), taken))
        return lists

    def _namesakes(self, folder: Folder) -> Sequence[Entry]:
        """The page beside a folder that has its name. That is how Notion and Confluence keep a page with children."""
        return self._by_slug(parent_of(folder.path)).get(folder.id.rpartition("/")[2], [])[:1]

    def _by_slug(self, path: str) -> dict[str, list[Entry]]:
        if path not in self._slugs:
            self._slugs[path] = defaultdict(list)
            for entry in sorted(self._entries(path) if path.startswith(FOLDERS) else (), key=_order):
                self._slugs[path][folder_slug(entry.title)].append(entry)
        return self._slugs[path]

    def _area(self, area: str) -> Area | None:
        path = path_of(area)
        lists, trail = self._lists(path), self.trail(path)
        if not lists and path not in _COLLECTIONS:
            return None
        if "--" in area:
            above, group = next((found for found in _groups(lists) if found[0][-1].id == area), ((), None))
            if group is None:
                return None
            lists, trail = [replace(group, heading="")], [*trail, *above]
            self._note(*(end for _, some in _groups(self._lists(path), above) for end in _ends_of(some)))
        elif trail[-1].id != area:
            return None
        sections = [*filter(lambda section: section.entries, map(self._section, lists))]
        return Area(id=area, title=trail[-1].title, breadcrumbs=trail[:-1], sections=sections)

    def _front_page(self) -> Area:
        lists = self._lists(self._root.path) if self._root else []
        if self._root and self._root.path == FOLDERS:
            lists = self._by_source(self._root) or [
                replace(one, heading=_SOURCE_HEADINGS[one.heading]) for one in lists
            ]
        elif not self._root and self._contents.count(CHANNELS):
            lists = [replace(one, heading=_COLLECTIONS[CHANNELS][0]) for one in self._lists(CHANNELS)]
        starts = [
            *self._entries(OVERVIEW),
            *(member for one in lists if one.heading == START for member in one.members),
        ]
        lists = [_List(heading=START, members=starts), *(one for one in lists if one.heading != START)]
        more = [
            self._collection(path, count)
            for path in _COLLECTIONS
            if (self._root or path != CHANNELS) and (count := self._contents.count(path))
        ]
        sections = [*map(self._section, lists), AreaSection(heading=MORE, entries=more)]
        return Area(id="", title=self._front.title, breadcrumbs=[], sections=[s for s in sections if s.entries])

    def _by_source(self, root: Folder) -> list[_List]:
        """A list for each source, as long as they are short enough to stand on the front page together."""
        if len(root.folders) > MAX_SOURCES or root.samples:
            return []
        lists = [_List(heading=START, members=self._members(root, START))]
        for source in sorted(root.folders, key=_order):
            inside = [member for one in self._lists(source.path) for member in one.members]
            lists.append(_List(heading=source.title, members=inside))
            self._note(source)
        lists.append(_List(heading="Other documents", members=self._members(root, PAGES)))
        sizes = [len(one.members) for one in lists]
        return lists if max(sizes) <= MAX_ENTRIES and sum(sizes) <= 2 * MAX_ENTRIES else []

    def _members(self, folder: Folder, heading: str) -> list[Member]:
        return [member for one in self._lists(folder.path) if one.heading == heading for member in one.members]

    def _collection(self, path: str, count: int) -> AreaEntry:
        title, summary = _COLLECTIONS[path]
        if count > 1:
            return AreaEntry(title=title, summary=summary, area=path.removesuffix("/"))
        # The page's own summary could take as long to make as the page, and a glossary is long.
        only = self._entries(path)[0]
        self._note(only)
        return AreaEntry(
            title=title if only.title == title else f"{title}: {only.title}", summary=summary, slug=only.name
        )

    def _section(self, shown: _List) -> AreaSection:
        if shown.groups:
            return AreaSection(heading=shown.heading, entries=[self._group(*group) for group in shown.groups])
        pages = self._contents.pages([member for member in shown.members if isinstance(member, Entry)])
        areas = [self._folder_entry(member) for member in shown.members if isinstance(member, Folder)]
        if shown.heading != START:
            pages.sort(key=lambda page: (title_order(page.title), page.slug))
        entries = [*map(self._page, pages)]
        return AreaSection(
            heading=shown.heading, entries=entries + areas if shown.heading == START else areas + entries
        )

    def _page(self, page: ListedPage) -> AreaEntry:
        self._sources.update(page.sources)
        return AreaEntry(title=page.title, summary=page.summary, slug=page.slug)

    def _group(self, area: str, title: str, group: _List) -> AreaEntry:
        self._note(*_ends_of(group))
        # A range says enough by its title.
        return AreaEntry(title=title, summary="" if " – " in title else self._examples(group.members), area=area)

    def _folder_entry(self, folder: Folder) -> AreaEntry:
        index = [*self._namesakes(folder), *(entry for entry in folder.samples if entry.filing.is_index)]
        summary = next((self._page(page).summary for page in self._contents.pages(index[:1])), "")
        inside = sorted(folder.folders, key=_order) if len(folder.folders) <= MAX_ENTRIES else []
        self._note(folder, *inside)
        return AreaEntry(
            title=folder.title,
            summary=summary or self._examples([*folder.samples, *folder.lone]),
            area=folder.id,
            areas=[AreaLink(id=one.id, title=one.title) for one in inside],
        )

    def _examples(self, members: Sequence[Member]) -> str:
        """As many of the shortest titles as fit on a line."""
        shortest = sorted(members, key=lambda member: (len(member.title), member.title))[: SAMPLES - 1]
        lengths = accumulate(len(member.title) for member in shortest)
        named = [member for member, length in zip(shortest, lengths, strict=True) if length <= MAX_EXAMPLES_LENGTH]
        self._note(*named)
        titles = sorted({member.title for member in named}, key=title_order)
        return " · ".join(titles + ["…"] * (len(members) > len(named))) if titles else ""

    def _note(self, *members: Member) -> None:
        for member in members:
            self._sources.update(self._contents.sources(member.witness if isinstance(member, Folder) else member))


_SOURCE_HEADINGS = {START: START, AREAS: "Sources", PAGES: "Other documents"}


def _order(member: Member) -> tuple[list[str | int], str]:
    """A folder goes by its name as it was typed, since people number folders to put them in order."""
    if isinstance(member, Folder):
        return title_order(member.id.rpartition("/")[2].replace("-", " ")), member.id
    return title_order(member.title), f"{member.name} {member.url}"


def _shared_path(ends: Sequence[Entry]) -> str:
    return common_path(ends[0].filing.path, ends[-1].filing.path) if ends else ""


def _list(
    heading: str, members: Sequence[Member], groups: Sequence[Group[Member]], area: str, taken: Counter[str]
) -> _List:
    named = []
    for group in groups:
        slug = slugify(group.title) or "group"
        taken[slug] += 1
        own = f"{area}--{slug}" + (f"--{taken[slug]}" if taken[slug] > 1 else "")
        named.append((own, group.title, _list(heading, group.members, group.groups, area, taken)))
    return _List(heading=heading, members=members, groups=named)


def _ends_of(group: _List) -> tuple[Member, Member]:
    """The members that a group's title is taken from."""
    return group.members[0], group.members[-1]


def _groups(lists: Iterable[_List], only: Sequence[AreaLink] = ()) -> Iterator[tuple[list[AreaLink], _List]]:
    """Every group of these lists, with the groups that lead to it."""
    for area, title, group in (group for one in lists for group in one.groups):
        link = AreaLink(id=area, title=title)
        if not only or link in only:
            yield [link], group
            yield from (([link, *below], inner) for below, inner in _groups([group], only))
