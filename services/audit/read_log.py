"""Reads the audit log, withholding the names and texts that a viewer may not see. With no viewer, all is shown."""

from collections.abc import Iterator
from typing import cast

from answers.wiki_view import WikiView
from schema.api.audit import AuditQuery, Entries, Entry, ItemQuery, Shown, TextState
from schema.errors import NotFoundError
from services.visible_names import RESTRICTED
from store.acl import access
from store.acl.access import Reader
from store.audit import audit_search
from store.audit.audit_search import AuditEntry, EntryFilter, ItemFilter
from store.db import Connection
from store.erasure import erasure_targets
from store.people import directory

ERASED = "[erased]"
BATCH_SIZE = 1000
# These details name folders and channels, which only admins may see.
_ADMIN_DETAILS = frozenset({"location", "place", "options"})


def item_filter(db: Connection, origin: ItemQuery) -> ItemFilter:
    """Refuses an unknown item or source, since a mistyped name would look like one that nobody has read."""
    item = audit_search.item_id(db, origin.item) if origin.item else None
    sources = erasure_targets.sources_called(db, origin.source) if origin.source else None
    if origin.item and item is None:
        raise NotFoundError(f"No item has the id {origin.item!r}.")
    if sources == []:
        raise NotFoundError(f"There is no source {origin.source!r}, and there never was one.")
    return ItemFilter(item=item, sources=sources)


class AuditLogReader:
    """The entries that match a filter, as one viewer may see them."""

    def __init__(self, db: Connection, viewer: Reader | None, wanted: AuditQuery) -> None:
        self._db, self._viewer, self._titles = db, viewer, dict[tuple[int, str], str | None]()
        self._hidden = _ADMIN_DETAILS if viewer and not access.is_admin(db, viewer) else frozenset()
        items = item_filter(db, wanted)
        self._filter = EntryFilter(
            item=items.item,
            sources=items.sources,
            people=[wanted.person, *directory.addresses(db, wanted.person.lower())] if wanted.person else None,
            action=wanted.action,
            since=wanted.since,
            until=wanted.until,
        )

    def window(self, cursor: int | None, limit: int) -> Entries:
        """One page of entries, newest first."""
        found = audit_search.entries(self._db, self._filter, cursor, limit + 1)
        shown = self._shown({revision for entry in found[:limit] for revision in entry.shown})
        return Entries(
            entries=[self._entry(entry, shown) for entry in found[:limit]],
            next_cursor=found[limit - 1].id if len(found) > limit else None,
        )

    def lines(self) -> Iterator[str]:
        """All matching entries, as JSON Lines."""
        cursor = None
        while True:
            window = self.window(cursor, BATCH_SIZE)
            yield from (entry.model_dump_json(ensure_ascii=True) + "\n" for entry in window.entries)
            if (cursor := window.next_cursor) is None:
                return

    def _shown(self, revisions: set[int]) -> dict[int, Shown]:
        found = {}
        for revision in audit_search.shown_revisions(self._db, self._viewer or Reader(), revisions):
            if revision.path is None:
                name = ERASED
            elif self._viewer and not revision.readable:
                name = RESTRICTED
            else:
                name = f"#{revision.path}" if revision.kind == "message" else revision.path
            found[revision.id] = Shown(item=revision.item, revision=revision.number, name=name)
        return found

    def _entry(self, entry: AuditEntry, shown: dict[int, Shown]) -> Entry:
        text = self._visible_text(entry)
        if entry.text is None:
            state: TextState = "deleted" if entry.had_text else "none"
        else:
            text, state = (RESTRICTED, "restricted") if text is None else (text, "shown")
        return Entry(
            id=entry.id,
            at=entry.at,
            actor=entry.actor,
            action=entry.action,
            text=text,
            text_state=state,
            shown=[shown[revision] for revision in entry.shown if revision in shown],
            details={name: RESTRICTED if name in self._hidden else given for name, given in entry.details.items()},
            hash=entry.hash,
        )

    def _visible_text(self, entry: AuditEntry) -> str | None:
        """A viewer sees nothing that people typed. Of a page, they see the title that it has for them now."""
        if entry.text is None or not entry.action.startswith("page."):
            return None if self._viewer else entry.text
        slug, _, title = entry.text.partition("\n")
        if self._viewer is None:
            return title
        team = cast(int, entry.details["team"])
        if (team, slug) not in self._titles:
            page = WikiView(db=self._db, reader=self._viewer, team=team).catalog(team).by_slug(slug)
            self._titles[team, slug] = page.title if page else None
        return self._titles[team, slug]
