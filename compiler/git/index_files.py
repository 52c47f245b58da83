"""`index.md` and the files of the areas, laid out from a team's stored pages."""

from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate

from compiler.extract.filing import folder_slug
from compiler.navigation.areas import Navigation, path_of
from compiler.navigation.contents import Contents, ListedPage
from compiler.render import area_markdown
from compiler.render.area_markdown import FOLDER, area_of, file_of
from schema.conventions import Conventions
from schema.derived import FOLDERS
from store.db import Connection
from store.git.file_versions import FileInputs, answers_in
from store.sources.sources import Team
from store.wiki.folders import Entry, FolderSample, StoredFolders

_LEAD = "[Recent changes](log.md) · [How this wiki works](AGENTS.md)"


class _StoredContents(Contents):
    def __init__(self, stored: StoredFolders) -> None:
        self._stored = stored

    def folders(self, path: str) -> Sequence[FolderSample]:
        return self._stored.samples(path)

    def ends(self, path: str) -> Sequence[Entry]:
        return self._stored.ends(path)

    def entries(self, path: str) -> Sequence[Entry]:
        return self._stored.entries(path)

    def count(self, path: str) -> int:
        return len(self._stored.entries(path, limit=2))

    def pages(self, entries: Sequence[Entry]) -> list[ListedPage]:
        summaries = self._stored.summaries(entry.name for entry in entries) if entries else {}
        return [
            ListedPage(entry.name, entry.title, summaries.get(entry.name, ""), frozenset(entry.sources))
            for entry in entries
        ]


class IndexFiles:
    def __init__(self, db: Connection, team: Team, conventions: Conventions) -> None:
        self._stored = StoredFolders(db, team.id)
        self._navigation = Navigation(_StoredContents(self._stored), team.name, conventions)
        self._paths = set(self._navigation.paths())

    def render(self, file: str) -> tuple[str, FileInputs]:
        area = "" if file == area_markdown.FRONT_PAGE else area_of(file)
        laid_out = self._navigation.area(area)
        assert laid_out is not None, "only the files of existing areas are asked for"
        text = area_markdown.render(laid_out.area, "" if area else _LEAD)
        return text, FileInputs(revisions=laid_out.sources, answers=answers_in(text))

    def all(self) -> set[str]:
        return self._files(self._paths)

    def since_last_commit(self, committed: Collection[str]) -> tuple[set[str], set[str]]:
        """The files that may have changed, and those that stay as they were committed."""
        present = {file for file in committed if file.startswith(f"{FOLDER}/")}
        touched = {path for changed in self._stored.changed() for path in _paths_showing(*changed)}
        if not touched:
            return set(), present
        # An area that came or went is in the breadcrumbs of all those below it.
        had = {f"{area}/" for area in map(area_of, present) if area.startswith(FOLDERS) and "--" not in area}
        has = {path for path in self._paths if path.startswith(FOLDERS) and not self._navigation.is_front(path)}
        moved = tuple(had ^ has)
        touched |= {*moved, *(path for path in has if path.startswith(moved))}
        return self._files(touched & self._paths), {file for file in present if path_of(area_of(file)) not in touched}

    def _files(self, paths: set[str]) -> set[str]:
        return {file_of(area) for path in paths for area in self._navigation.ids(path)}


def _paths_showing(path: str, title: str) -> Iterator[str]:
    """A page may show in its folder, in those above it, and in the folder beside it that has its name."""
    yield from accumulate(f"{name}/" for name in path.split("/")[:-1])
    yield f"{path}{folder_slug(title)}/"
