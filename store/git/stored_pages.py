"""Each team's rendered pages, as its repo should hold them, and the data for the repo's index and log."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from pydantic import TypeAdapter

from schema.derived import Evidence, Filing
from store.db import Connection
from store.db.queries import column, rows, run, table, texts, value
from store.wiki.extractions import to_json

FILING = TypeAdapter(Filing)


@dataclass(frozen=True, kw_only=True)
class PageFile:
    slug: str
    markdown: str
    git_hash: str


@dataclass(frozen=True, kw_only=True)
class NewPage:
    file: PageFile
    key: str
    title: str
    type: str
    summary: str
    filing: Filing
    keys: Collection[str]  # all that lead to it
    consulted: Collection[str]  # the keys that were looked up to write it
    by_model: bool
    brief_size: int  # tokens of the claims that a model would write it from
    style: str | None  # of its article, if that was written from all of those
    expires: date | None
    revisions: list[int]
    summary_revisions: list[int]
    redirects: Sequence[PageFile]
    disputes: Sequence[tuple[Evidence, Evidence]]  # each quote with one that conflicts with it


class PageKeys(NamedTuple):
    key: str
    keys: list[str]
    by_model: bool


class PageName(NamedTuple):
    slug: str
    title: str
    keys: frozenset[str]


class StoredPage(NamedTuple):
    slug: str
    title: str
    type: str
    summary: str
    git_hash: str


class PageVersion(NamedTuple):
    slug: str
    git_hash: str
    revisions: list[int]


@dataclass(frozen=True, kw_only=True)
class LoggedIngest:
    """One revision of a file, one day of a channel, or one day's deletions."""

    day: date
    live: bool
    kind: str
    title: str
    path: str | None
    revision: int | None
    count: int
    sources: list[int]  # the revisions that its title and path come from
    last: int  # its latest revision


@dataclass(frozen=True, kw_only=True)
class LoggedLintPass:
    day: date
    pages: int
    faults: Mapping[str, int]
    fixed: int
    queries: Mapping[str, int]


def mark_stale(db: Connection, team: int, key: str) -> None:
    """Has the page rendered again at the next refresh."""
    run(db, "stored_pages.mark_stale", team=team, key=key)


def take_stale_keys(db: Connection, team: int) -> list[str]:
    """Returns the keys that have changed since the last refresh, and clears them."""
    keys: list[str] = value(db, "stored_pages.take_stale", team=team)
    return keys


def saved_answer_keys(db: Connection, team: int) -> list[str]:
    return column(db, "stored_pages.saved_answer_keys", team=team)


def reached_by(db: Connection, team: int, keys: Iterable[str]) -> list[PageKeys]:
    """The pages that any of these keys lead to."""
    return [PageKeys(**row) for row in rows(db, "stored_pages.reached_by", team=team, keys=texts(keys))]


def consulting(db: Connection, team: int, keys: Iterable[str], *, only_by_model: bool = False) -> list[str]:
    """The keys of the pages that looked up any of these keys when they were written."""
    query = "stored_pages.consulting_by_model" if only_by_model else "stored_pages.consulting"
    return column(db, query, team=team, keys=texts(keys))


def unchanged_duplicate_keys(db: Connection, team: int, keys: Iterable[str], more_than: int) -> list[str]:
    """Of the duplicate keys that more than so many statements have, those whose statements are as at the last call."""
    return column(db, "stored_pages.unchanged_duplicate_keys", team=team, keys=texts(keys), few=more_than)


def with_outdated_disputes(db: Connection, team: int) -> list[str]:
    """The keys of the pages with a dispute that cites an earlier revision."""
    return column(db, "stored_pages.with_outdated_disputes", team=team)


def expired(db: Connection, team: int, day: date) -> list[str]:
    """The keys of the pages on which something has begun or ended since they were stored."""
    return column(db, "stored_pages.expired", team=team, day=day)


def names(db: Connection, team: int, keys: Iterable[str]) -> set[PageName]:
    found = rows(db, "stored_pages.names", team=team, keys=list(keys))
    return {PageName(row["slug"], row["title"], frozenset(row["keys"])) for row in found}


def drop(db: Connection, team: int, keys: Iterable[str]) -> None:
    run(db, "stored_pages.drop_pages", team=team, keys=list(keys))


def add(db: Connection, team: int, page: NewPage) -> None:
    """Stores a page with its redirects and disputes. A slug that is taken stays as it is."""
    common = {"team": team, "key": page.key, "title": page.title, "revisions": page.revisions}
    added = run(
        db,
        "stored_pages.add_page",
        type=page.type,
        summary=page.summary,
        filing=to_json(FILING, page.filing),
        keys=texts(sorted(page.keys)),
        consulted=texts(sorted(page.consulted)),
        article=page.by_model,
        prose_size=page.brief_size,
        expires=page.expires,
        style=page.style,
        summary_revisions=page.summary_revisions,
        **common,
        **vars(page.file),
    )
    for redirect in page.redirects:
        run(db, "stored_pages.add_redirect", **common, **vars(redirect))
    if added and page.disputes:
        disputes = (
            {"id": quote.parsed_text, "start": quote.start, "length": len(quote.quote), "rival": other.parsed_text}
            for quote, other in page.disputes
        )
        run(db, "stored_pages.add_disputes", team=team, slug=page.file.slug, rows=table(disputes))


def list_pages(db: Connection, team: int) -> list[StoredPage]:
    return [StoredPage(**row) for row in rows(db, "stored_pages.pages", team=team)]


def markdown(db: Connection, team: int, slugs: Iterable[str]) -> dict[str, str]:
    return {row["slug"]: row["markdown"] for row in rows(db, "stored_pages.markdown", team=team, slugs=texts(slugs))}


def git_hashes(db: Connection, team: int, slugs: Iterable[str] | None) -> dict[str, str]:
    """By slug, for these pages or for all."""
    found = rows(db, "stored_pages.hashes", team=team, slugs=None if slugs is None else texts(slugs))
    return {row["slug"]: row["git_hash"] for row in found}


def last_commit(db: Connection, team: int) -> str | None:
    commit: str | None = value(db, "stored_pages.committed", team=team)
    return commit


def changed(db: Connection, team: int) -> list[str]:
    """The slugs of the pages that were stored or dropped since the last commit."""
    return column(db, "stored_pages.changed", team=team)


def changed_versions(db: Connection, team: int) -> list[PageVersion]:
    return [PageVersion(**row) for row in rows(db, "stored_pages.changed_inputs", team=team)]


def count(db: Connection, team: int) -> int:
    """How many pages the index lists."""
    return int(value(db, "stored_pages.count", team=team))


def update_log_counts(db: Connection, team: int) -> None:
    """Counts messages and deletions again, for the days and ACLs in which any have changed."""
    for moved in rows(db, "stored_pages.take_moves", team=team):
        run(db, "stored_pages.count_again", team=team, **moved)


def logged_ingests(db: Connection, team: int, limit: int) -> list[LoggedIngest]:
    """Newest first."""
    return [LoggedIngest(**row) for row in rows(db, "stored_pages.log", team=team, limit=limit)]


def logged_lint_passes(db: Connection, team: int, limit: int) -> list[LoggedLintPass]:
    """Newest first."""
    return [LoggedLintPass(**row) for row in rows(db, "stored_pages.passes", team=team, limit=limit)]
