"""Checks the health of each team's wiki, as git holds it."""

import re
from collections.abc import Iterator
from datetime import date
from typing import Literal
from urllib.parse import unquote

from pydantic import BaseModel

from answers import feedback
from compiler import article
from compiler.catalog import Catalog
from compiler.pages import Dispute, Page
from store import access, sources
from store.queries import Connection, rows
from store.sources import Team
from store.wiki import View

_PAGE_LINK = re.compile(r"(?<!\\)\]\(([^/:()\s]+)\.md\)")
_CODE = re.compile(r"^ *(`{3,}).*?^ *\1$", re.MULTILINE | re.DOTALL)


class Fault(BaseModel):
    kind: Literal["contradiction", "broken-link", "orphan"]
    team: str
    page: str
    detail: str


class Gap(BaseModel):
    """A question that the wiki could not answer. Who asked it is not kept."""

    question: str
    day: date
    count: int


class Report(BaseModel):
    pages: int = 0
    faults: list[Fault] = []
    gaps: list[Gap] = []


def lint(db: Connection) -> Report:
    report = Report(gaps=[Gap(**row) for row in feedback.gaps(db)])
    for team in sources.teams(db).values():
        pages = {row["slug"]: row["type"] for row in rows(db, "repo.pages", team=team.id)}
        report.pages += len(pages)
        report.faults += [*_contradictions(db, team), *_links(db, team, pages)]
    return report


def _contradictions(db: Connection, team: Team) -> Iterator[Fault]:
    catalog = Catalog(View(db=db, reader=access.whole_team(db, team.id, team.members), team=team.id))
    for head in catalog.after(""):
        for sides in _disputes(article.page(catalog, head)):
            yield Fault(kind="contradiction", team=team.name, page=head.slug, detail=" / ".join(sides))


def _disputes(page: Page) -> list[tuple[str, ...]]:
    quoted = [[each.claim, *each.disputes] for each in page.statements() if each.disputes]
    parts = (part for chapter in page.outline.chapters for part in chapter.body) if page.outline else ()
    written = [[side.claim for side in part.sides] for part in parts if isinstance(part, Dispute)]
    return sorted({tuple(sorted(" ".join(claim.text.split()) for claim in sides)) for sides in quoted + written})


def _links(db: Connection, team: Team, pages: dict[str, str]) -> Iterator[Fault]:
    linked: set[str] = set()
    for row in rows(db, "repo.markdown", team=team.id, slugs=list(pages)):
        targets = {unquote(each) for each in _PAGE_LINK.findall(_CODE.sub("", row["markdown"]))} - {row["slug"]}
        linked |= targets
        for target in sorted(targets - pages.keys()):
            yield Fault(kind="broken-link", team=team.name, page=row["slug"], detail=f"It links to {target}.md.")
    for slug, page_type in pages.items():
        if slug not in linked and page_type not in ("overview", "answer") and len(pages) > 1:
            yield Fault(kind="orphan", team=team.name, page=slug, detail="Only the index links to it.")
