"""Stores the later parts of a long page. Each is a file of the repo, which no index lists."""

from collections.abc import Collection

from store.db import Connection
from store.db.queries import run, texts
from store.git.stored_pages import NewPage, PageFile


def add(
    db: Connection, team: int, page: NewPage, part: PageFile, consulted: Collection[str], revisions: list[int]
) -> None:
    own = {"consulted": texts(sorted(consulted)), "revisions": revisions, **vars(part)}
    run(db, "page_parts.add", team=team, key=page.key, title=page.title, **own)
