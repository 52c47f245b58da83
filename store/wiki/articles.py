"""Keeps the articles that a model wrote for a team's pages."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple, Protocol

from pydantic import TypeAdapter

from schema.derived import Article, Filing, Sentence
from store.db import Connection
from store.db.queries import column, rows, run, texts, value
from store.wiki.extractions import to_json
from store.wiki.wiki_reader import WikiReader

ARTICLE, _FILING = TypeAdapter(Article), TypeAdapter(Filing)


class Page(Protocol):
    @property
    def key(self) -> str: ...
    @property
    def slug(self) -> str: ...


class ArticleSources(NamedTuple):
    units: dict[int, int]  # by parsed text, for those that the reader and the whole team can read
    withheld: str  # a hash of what reviews keep back of them


class ListedPage(NamedTuple):
    key: str
    slug: str
    type: str
    filing: Filing
    git_hash: str
    sources: int


class StoredOverview(NamedTuple):
    key: str
    slug: str
    basis: str
    digest: str
    style: str
    written_on: date


@dataclass(frozen=True, kw_only=True)
class SectionProse:
    """What version 0.1.0 stored for one section of a page."""

    title: str
    heading: str
    claims: tuple[str, ...]  # hashes of each one's item and text
    sentences: tuple[Sentence, ...] = ()


def of_page(view: WikiReader, slug: str) -> Article | None:
    """Only the team's members get any. It may rest on text that has gone, so check it before showing it."""
    return next((ARTICLE.validate_json(row["record"]) for row in view.rows("articles.of_page", slug=slug)), None)


def overview_keys(view: WikiReader) -> list[str]:
    return [row["page_key"] for row in view.rows("articles.overview_keys")]


def overviews(view: WikiReader, keys: Iterable[str]) -> list[tuple[str, Article]]:
    """By slug, and as unchecked as `of_page`."""
    found = view.rows("articles.overviews", keys=texts(keys))
    return [(row["slug"], ARTICLE.validate_json(row["record"])) for row in found]


def sources(view: WikiReader, parsed_texts: Collection[int]) -> ArticleSources:
    (row,) = view.rows("articles.sources", renditions=sorted(parsed_texts))
    return ArticleSources(dict(zip(row["parsed_texts"], row["units"], strict=True)), row["withheld"])


def any_read_by_this_release(db: Connection, units: Collection[int]) -> bool:
    return bool(value(db, "articles.any_read_by_this_release", units=list(units)))


def due(db: Connection, team: int, style: str, day: date) -> list[str]:
    """The keys of the pages to write: first those that have no article, and not those that must wait for tomorrow."""
    return column(db, "articles.due", team=team, style=style, day=day)


def pages_by_model(db: Connection, team: int) -> list[ListedPage]:
    found = rows(db, "articles.pages_by_model", team=team)
    return [ListedPage(filing=_FILING.validate_python(row.pop("filing")), **row) for row in found]


def stored_overviews(db: Connection, team: int) -> dict[str, StoredOverview]:
    return {row["slug"]: StoredOverview(**row) for row in rows(db, "articles.stored_overviews", team=team)}


def save(
    db: Connection, team: int, page: Page, article: Article, *, day: date | None, basis: str | None = None
) -> None:
    """`day` is when it was written. Only an overview has a `basis`."""
    run(
        db,
        "articles.save",
        team=team,
        key=page.key,
        slug=page.slug,
        record=to_json(ARTICLE, article),
        day=day,
        basis=basis,
    )


def without_page(db: Connection, team: int) -> list[str]:
    """The keys of the articles that no stored page has. A retraction finds an article only through its page."""
    return column(db, "articles.without_page", team=team)


def set_basis(db: Connection, team: int, slug: str, basis: str) -> None:
    run(db, "articles.set_basis", team=team, slug=slug, basis=basis)


def drop(db: Connection, team: int, keys: Iterable[str], *, keep: Iterable[str]) -> None:
    """Drops the articles of the pages with these keys, apart from those with the slugs in `keep`."""
    run(db, "articles.drop", team=team, keys=texts(keys), keep=texts(keep))


def drop_overview(db: Connection, team: int, slug: str) -> None:
    run(db, "articles.drop_overview", team=team, slug=slug)


def take_section_prose(db: Connection, team: int) -> dict[str, list[SectionProse]]:
    """By the page's key."""
    found = defaultdict(list)
    for row in rows(db, "articles.take_section_prose", team=team):
        found[row["page_key"]].append(TypeAdapter(SectionProse).validate_json(row["record"]))
    return found
