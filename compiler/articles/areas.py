"""Decides which areas get an overview: a standing question about a folder's pages, or all pages of one type."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from compiler.extract.filing import folder_title
from compiler.navigation.folder_tree import parent_of
from schema.conventions import Conventions
from schema.derived import FOLDERS
from store.wiki.articles import ListedPage
from text.words import key_of

# A folder with fewer pages joins the one above it. Of a larger area, the overview covers those with the most sources.
MIN_PAGES, MAX_PAGES = 3, 40
# These are too mixed to compare, or have a page that does so.
_NO_OVERVIEW = {"topic", "source", "term", "overview", "policy", "procedure", "reference"}
_QUESTION = (
    "What does this area cover, and where do things stand in it? Open the body with one table that compares its {} "
    "by what people look up, such as today's amount, limit, owner, status or date, and any coming change. Then say "
    "briefly what has changed lately, and what recurs. Leave facts empty, and leave details to their own pages."
)


@dataclass(frozen=True, kw_only=True)
class Area:
    title: str
    qualifier: str  # tells it from others with that title
    question: str
    pages: Sequence[ListedPage]

    @property
    def basis(self) -> str:
        """Changes with the text of any of its pages."""
        return hashlib.sha256(" ".join(page.git_hash for page in self.pages).encode()).hexdigest()[:32]


def planned(pages: Iterable[ListedPage], conventions: Conventions) -> list[Area]:
    """The areas of a team's pages that a model has read."""
    by_folder: dict[str, list[ListedPage]] = defaultdict(list)
    by_type: dict[str, list[ListedPage]] = defaultdict(list)
    for page in pages:
        by_folder[page.filing.path] += (
            [page] if page.filing.path.startswith(FOLDERS) and page.type != "reference" else []
        )
        by_type[page.type] += [page] if page.type not in _NO_OVERVIEW else []
    typed = [
        _area(conventions.template(name).plural, "", conventions.template(name).plural.lower(), some)
        for name, some in sorted(by_type.items())
        if len(some) >= MIN_PAGES
    ]
    folders = [area for area in _folder_areas(by_folder) if not any(_slugs(area) <= _slugs(one) for one in typed)]
    # Where a folder holds most pages of a type, its overview serves for both.
    found = [one for one in typed if all(2 * len(_slugs(one) & _slugs(area)) <= len(one.pages) for area in folders)]
    for area in folders:
        is_taken = any(key_of(other.title) == key_of(area.title) for other in found)
        found.append(area if is_taken else replace(area, qualifier=""))
    return found


def _slugs(area: Area) -> set[str]:
    return {page.slug for page in area.pages}


def _folder_areas(by_folder: dict[str, list[ListedPage]]) -> Iterator[Area]:
    covered: list[str] = []
    while by_folder:
        path = max(by_folder, key=lambda path: (path.count("/"), path))
        pages, depth = by_folder.pop(path), path.count("/") - 1
        names = pages[0].filing.names if pages else ()
        # What is left over at the top of a source has nothing in common.
        is_rest = depth == 1 and any(inner.startswith(path) for inner in covered)
        if len(pages) >= MIN_PAGES and 0 < depth <= len(names) and not is_rest:
            covered.append(path)
            qualifier = hashlib.sha256(path.encode()).hexdigest()[:6]
            yield _area(folder_title(names[depth - 1]), qualifier, "rules, amounts or things", pages)
        elif depth > 1:
            by_folder.setdefault(parent_of(path), []).extend(pages)


def _area(title: str, qualifier: str, compared: str, pages: Sequence[ListedPage]) -> Area:
    chosen = sorted(pages, key=lambda page: (-page.sources, page.slug))[:MAX_PAGES]
    return Area(
        title=title,
        qualifier=qualifier,
        question=_QUESTION.format(compared),
        pages=sorted(chosen, key=lambda p: p.slug),
    )
