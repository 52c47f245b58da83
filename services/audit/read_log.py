"""Reads the audit log for one viewer. With none, nothing is withheld."""

from collections.abc import Iterator
from typing import Any

from psycopg.rows import DictRow

from answers.wiki_view import WikiView
from schema.api.audit import Entries, Entry, Filter, Origin, Shown
from schema.errors import NotFoundError
from services.visible_names import RESTRICTED
from store.acl import access
from store.acl.access import Reader
from store.db import Connection
from store.db.queries import column, rows, value

ERASED, AT_ONCE = "[erased]", 1000
# They name folders and channels, and are for admins.
_SETTINGS = frozenset({"location", "place", "options"})


def chosen(db: Connection, origin: Origin) -> dict[str, Any]:
    """A mistyped name must not pass for one that nobody read."""
    item = value(db, "audit_search.item", id=origin.item) if origin.item else None
    sources = column(db, "erasure_targets.sources_called", name=origin.source) if origin.source else None
    if origin.item and item is None:
        raise NotFoundError(f"No item has the id {origin.item!r}.")
    if sources == []:
        raise NotFoundError(f"There is no source {origin.source!r}, and there never was one.")
    return {"item": item, "sources": sources}


class Log:
    def __init__(self, db: Connection, viewer: Reader | None, wanted: Filter) -> None:
        self._db, self._viewer, self._titles = db, viewer, dict[tuple[int, str], str | None]()
        self._hidden = _SETTINGS if viewer and not access.is_admin(db, viewer) else frozenset()
        person = wanted.person
        people = [person, *column(db, "explanation.addresses", email=person.lower())] if person else None
        self._filter = {"people": people, **wanted.model_dump(include={"action", "since", "until"})}
        self._filter |= chosen(db, wanted)

    def window(self, cursor: int | None, limit: int) -> Entries:
        found = rows(self._db, "audit_search.entries", before=cursor, limit=limit + 1, **self._filter)
        shown = self._shown({each for row in found[:limit] for each in row["about"].get("shown", ())})
        return Entries(
            entries=[self._entry(row, shown) for row in found[:limit]],
            next_cursor=found[limit - 1]["id"] if len(found) > limit else None,
        )

    def lines(self) -> Iterator[str]:
        """All that matches, as JSON Lines."""
        cursor = None
        while True:
            window = self.window(cursor, AT_ONCE)
            yield from (each.model_dump_json(ensure_ascii=True) + "\n" for each in window.entries)
            if (cursor := window.next_cursor) is None:
                return

    def _shown(self, revisions: set[int]) -> dict[int, Shown]:
        found = {}
        for row in rows(
            self._db, "audit_search.shown", revisions=list(revisions), **(self._viewer or Reader()).parameters
        ):
            if row["path"] is None:
                name = ERASED
            elif self._viewer and not row["readable"]:
                name = RESTRICTED
            else:
                name = "#" * (row["kind"] == "message") + row["path"]
            found[row["id"]] = Shown(item=row["item"], revision=row["revision"], name=name)
        return found

    def _entry(self, row: DictRow, shown: dict[int, Shown]) -> Entry:
        about, text = row.pop("about"), row.pop("text")
        sealed, revisions = about.pop("seal", None), about.pop("shown", ())
        state = "deleted" if sealed else "none"
        if text is not None:
            text = self._title(about["team"], text) if row["action"].startswith("page.") else self._typed(text)
            text, state = (RESTRICTED, "restricted") if text is None else (text, "shown")
        told = {
            "actor": about.pop("actor"),
            "shown": [shown[each] for each in revisions if each in shown],
            "details": {name: RESTRICTED if name in self._hidden else given for name, given in about.items()},
        }
        return Entry.model_validate(row | told | {"text": text, "text_state": state})

    def _typed(self, text: str) -> str | None:
        return None if self._viewer else text

    def _title(self, team: int, text: str) -> str | None:
        """For a viewer, the title that the page has for them now."""
        slug, _, title = text.partition("\n")
        if self._viewer is None:
            return title
        if (team, slug) not in self._titles:
            head = WikiView(db=self._db, reader=self._viewer, team=team).catalog(team).by_slug(slug)
            self._titles[team, slug] = head.title if head else None
        return self._titles[team, slug]
