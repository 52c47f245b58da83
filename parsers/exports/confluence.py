"""Confluence's HTML exports, which frame each page with breadcrumbs, its space's name and a footer."""

import re
from contextlib import suppress
from datetime import date, datetime

from bs4 import BeautifulSoup, Tag

from schema.documents import Document

_DATE = re.compile(r"[A-Z][a-z]{2} \d\d?, \d{4}")


def remove_frame(page: BeautifulSoup) -> Document | None:
    """Takes out all but the page's own text, and returns what the frame says of it. None for any other HTML."""
    if not (page.find(id="title-heading", class_="pagetitle") and (heading := page.select_one("#title-text"))):
        return None
    ancestors, title = tuple(map(_line, page.select("#breadcrumbs > li"))), _line(heading)
    stated = Document(
        blocks=(),
        title=title.removeprefix(f"{ancestors[0]} : ") if ancestors else _index_title(page, title),
        ancestors=ancestors,
        effective=_modified(" ".join(map(_line, page.select("#content > .page-metadata")))),
    )
    frame = "head > title, #main-header, #footer, #content > .page-metadata, .toc-macro"
    for tag in page.select(f"{frame}, .pageSection:has(.pageSectionTitle#attachments)"):
        tag.extract()
    return stated


def _index_title(page: BeautifulSoup, heading: str) -> str:
    """The space's index has the heading "Space Details:", and the title "KEY (Name)"."""
    named = re.fullmatch(r"\S+ \((.+)\)", _line(page.title)) if page.title else None
    return named[1] if named else heading.partition(" : ")[2] or heading


def _modified(byline: str) -> date | None:
    with suppress(IndexError, ValueError):
        return datetime.strptime(_DATE.findall(byline)[-1], "%b %d, %Y").date()  # noqa: DTZ007
    return None


def _line(tag: Tag) -> str:
    return " ".join(tag.get_text().split())
