"""Reads a source without storing it, to show what it holds and what is shared more widely than it looks meant to be."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from compiler.parse.file_reader import FileReader
from connectors.slack.live.membership import NOT_JOINED
from connectors.slack.live.sync.cursor import SlackCursor
from parsers.personal_data import detection
from parsers.redaction import file_names
from schema.api.admin import Flag, Place, Skip, SourcePreview
from schema.errors import UnreadableError, UsageError
from schema.events import EMPLOYEES, Acl, ConnectorEvent, Group, Item, Skipped, email_principal
from schema.progress import SILENT, Progress
from schema.settings import Settings
from services.sources import connector_factory
from services.sync.sync_source import isolate_errors
from services.visible_names import RESTRICTED
from store.acl import access, acl_writer, hidden_items
from store.acl.access import Reader
from store.db import Connection
from store.people import identities
from store.raw.revisions import public_id
from store.raw.source_items import StoredItems
from store.sources import sources
from store.sources.sources import Source

# A file with at least this many readers counts as widely shared.
WIDELY_SHARED = 25
NO_SOURCE = 0
_UNSEEN = "the first sync will join and read this channel; to preview it, let the bot join now (--join)"


def preview(
    db: Connection,
    settings: Settings,
    source: Source,
    viewer: Reader | None,
    limit: int,
    progress: Progress = SILENT,
    *,
    join: bool = False,
) -> SourcePreview:
    """Reads up to `limit` items. Unless `join` is set, the Slack bot joins no channel, so nobody notices a preview."""
    if source.kind == "uploads":
        raise UsageError(f"Documents are pushed to {source.name}, so it has nothing to preview.")
    if postpones_joining := source.kind == "slack" and source.options.get("join", True) and not join:
        source = source.without_joining

    def events() -> Iterator[ConnectorEvent]:
        # An excluded channel stays out under a new name.
        cursor = str(SlackCursor(matched=SlackCursor.parse(source.cursor).matched)) if source.kind == "slack" else ""
        connector = connector_factory.connector(db, settings, source, progress)
        return connector.read(known=StoredItems(db, NO_SOURCE), cursor=cursor)

    builder = _PreviewBuilder(db, source, viewer, FileReader(settings=settings, ocr=False))
    for event in progress.track(isolate_errors(events), f"Previewing {source.name}"):
        if isinstance(event, Item) and builder.items == limit:
            return builder.result(complete=False)
        if postpones_joining and isinstance(event, Skipped) and event.reason == NOT_JOINED:
            event = replace(event, reason=_UNSEEN, missed=True)
        builder.add(event)
    return builder.result(complete=not any(skip.missed for skip in builder.skipped))


class _PreviewBuilder:
    def __init__(self, db: Connection, source: Source, viewer: Reader | None, files: FileReader) -> None:
        self._files = files
        self._db, self._source, self._viewer = db, source, viewer
        self._readers: dict[str | None, frozenset[str]] = {None: acl_writer.source_readers(db, source.id)}
        self._groups: dict[str, frozenset[str]] = {
            access.team_principal(name): frozenset(
                principal for person in identities.members(db, team.members) for principal in _own(person)
            )
            for name, team in sources.teams(db).items()
        }
        self._counts: dict[str, Counter[str]] = defaultdict(Counter)
        self._closed: set[str] = set()
        self._flags: list[dict[str, Any]] = []
        self.skipped: list[Skip] = []
        self.items = 0

    def add(self, event: ConnectorEvent) -> None:
        match event:
            case Group():
                self._groups[event.principal] = event.members
            case Acl():
                self._readers[event.key] = event.principals
            case Skipped():
                path = self._shown(file_names.redact(event.path), event.acl)
                self.skipped.append(Skip(path=path, reason=event.reason, count=event.count, missed=event.missed))
            case Item():
                self._count(event)

    def result(self, *, complete: bool) -> SourcePreview:
        hidden = hidden_items.public_ids(self._db)
        places = (
            Place(name=RESTRICTED if name in self._closed else name, files=counts["file"], messages=counts["message"])
            for name, counts in self._counts.items()
        )
        return SourcePreview(
            complete=complete,
            places=sorted(places, key=lambda place: (place.name, place.files, place.messages)),
            flagged=[Flag(hidden=flag["id"] in hidden, **flag) for flag in self._flags],
            skipped=self.skipped,
        )

    def _count(self, item: Item) -> None:
        self.items += 1
        place = self._place(item)
        self._counts[place][item.kind] += 1
        if self._shown(place, item.acl) != place:
            self._closed.add(place)
        if item.kind == "file" and (reach := self._reach(item.acl)) and (signs := _signs(self._files, item)):
            path = self._shown(file_names.redact(item.path), item.acl)
            self._flags.append({"id": public_id(item.key), "path": path, "readers": reach, "signs": signs})

    def _place(self, item: Item) -> str:
        if self._source.kind == "folder":
            return file_names.redact(item.path.partition("/")[0]) if "/" in item.path else "."
        if self._source.kind == "drive":
            return item.places[-1] if item.places else "Shared files"
        return f"#{item.places[0]}"

    def _everyone(self, acl: str | None) -> set[str]:
        return {
            principal for reader in self._readers.get(acl, ()) for principal in (reader, *self._groups.get(reader, ()))
        }

    def _reach(self, acl: str | None) -> str | None:
        """Describes who can read the ACL if it is widely shared, and otherwise returns None."""
        readers = {principal for principal in self._everyone(acl) if principal not in self._groups}
        if EMPLOYEES in readers:
            return "all employees"
        if domains := sorted(principal.partition(":")[2] for principal in readers if principal.startswith("domain:")):
            return f"everyone at {', '.join(domains)}"
        return f"{len(readers):,} people" if len(readers) >= WIDELY_SHARED else None

    def _shown(self, name: str, acl: str | None) -> str:
        return name if not name or not self._viewer or self._viewer.principals & self._everyone(acl) else RESTRICTED


def _own(person: identities.Person) -> list[str]:
    """One principal for each person, so that they can be counted."""
    return [email_principal(person.email)] if person.email else sorted(person.principals)


def _signs(files: FileReader, item: Item) -> list[detection.DataKind]:
    try:
        return detection.possible_personal_data(item.path, files.read(item.media_type, item.content)[0])
    except UnreadableError:
        return []
