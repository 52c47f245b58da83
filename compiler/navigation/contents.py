"""What areas are laid out from: one reader's pages, or the stored pages of a repo."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from compiler.pages.page_structure import PageMeta
from schema.derived import Filing
from store.wiki import folders
from store.wiki.folders import Entry, FolderSample
from store.wiki.wiki_reader import WikiReader

# The paths of pages that no document stands behind. A generated page has its kind's name for a path.
OVERVIEW, SUBJECTS, ANSWERS, PEOPLE, CHANNELS = "overview/", "subjects/", "answers/", "person/", "channel/"


class ListedPage(NamedTuple):
    slug: str
    title: str
    summary: str
    sources: frozenset[int]  # what its title and summary come from


class Contents(ABC):
    """Entries are cheap to list. Only those that are shown are turned into pages with summaries."""

    @abstractmethod
    def folders(self, path: str) -> Sequence[FolderSample]:
        """The folders at and below this path that hold a document."""

    @abstractmethod
    def ends(self, path: str) -> Sequence[Entry]:
        """The first and the last document at and below this path."""

    @abstractmethod
    def entries(self, path: str) -> Sequence[Entry]:
        """What is filed at exactly this path."""

    @abstractmethod
    def count(self, path: str) -> int:
        """How many pages have this path, which is not a folder's. More than one may be given as two."""

    @abstractmethod
    def pages(self, entries: Sequence[Entry]) -> list[ListedPage]:
        """The pages of these entries, in order and each once."""

    def sources(self, entry: Entry) -> Sequence[int]:
        """What an entry's title and folder names come from."""
        return entry.sources


def _home_unit(meta: PageMeta) -> int | None:
    """The document under which a page is filed."""
    main = (stored.at[0] for stored in meta.entities if stored.entity.main and stored.entity.source.kind == "file")
    return meta.documents[0].unit if meta.documents else next(main, None)


def other_path(meta: PageMeta) -> str | None:
    """The path of a page that is filed in no folder."""
    if meta.kind or meta.saved:
        return f"{meta.kind}/" if meta.kind else ANSWERS
    if meta.type == "overview":
        return OVERVIEW
    return None if _home_unit(meta) else PEOPLE if meta.type == "person" else SUBJECTS


def filing_of(view: WikiReader, meta: PageMeta) -> Filing:
    if path := other_path(meta):
        return Filing(path=path)
    return meta.documents[0].subject.filing if meta.documents else folders.filing(view, _home_unit(meta) or 0)
