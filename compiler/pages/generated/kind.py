"""What the catalog needs to know about one kind of generated page."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Set
from typing import TYPE_CHECKING, ClassVar

from compiler.pages.page_structure import AssembledPage, PageMeta
from text.words import key_of, slugify

if TYPE_CHECKING:
    from compiler.pages.catalog import Catalog


class PageKind(ABC):
    """Each catalog has its own instance, which reads as that catalog's reader and may cache what it reads."""

    name: ClassVar[str]  # the pages' type, and the end of their slugs

    def __init__(self, catalog: "Catalog") -> None:
        self.catalog, self.view = catalog, catalog.view

    @abstractmethod
    def keys_from(self, start: str, limit: int) -> Iterable[str]:
        """At least the first `limit` keys from `start` on that may have a page, in any order."""

    @abstractmethod
    def named(self, keys: Set[str]) -> Iterable[PageMeta]:
        """The pages whose `key` is one of these. Most keys have none, so look them up together."""

    @abstractmethod
    def assemble(self, meta: PageMeta) -> AssembledPage:
        """The page, as `parts`. Its `units` and `parsed_texts` name whatever shaped it without being cited."""

    @abstractmethod
    def affected(self, stale: Set[str], pages: Set[str]) -> Iterable[str]:
        """The keys of the pages that may have appeared or changed. It is asked at every refresh, as the whole team.

        `stale` holds the keys of the units that came, went or changed, and `pages` those of the pages that they reach.
        A stored page is also written again when one of its `units` changes, or a page that it links to is renamed.
        """

    def extend(self, page: AssembledPage) -> AssembledPage:
        """Adds to a page that is not generated, and that takes the place of one of this kind."""
        return page

    def moved(self, key: str, slug: str) -> PageMeta | None:
        """The page that has taken the place of the one with this slug."""
        return None

    def meta(
        self, title: str, *, named_from: Iterable[int], shared: bool, qualifier: str = "", subject: Hashable = None
    ) -> PageMeta:
        """Names a page, as in `travel--area`. A qualifier tells it from others of this kind with the same title."""
        return PageMeta(
            key=key_of(title),
            slug=f"{slugify(title)}--{slugify(f'{self.name} {qualifier}')}",
            title=title,
            type=self.name,
            aliases=(),
            keys=frozenset([key_of(title)]),
            shared=shared,
            kind=self.name,
            subject=subject,
            named_from=frozenset(named_from),
        )
