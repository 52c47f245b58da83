"""Stores and removes the documents that people upload and other systems push. Each belongs to its sender."""

import hashlib
import io
from dataclasses import replace

from compiler.parse.file_reader import FileReader
from compiler.pipeline import derive
from connectors.containers.events import Unpacker
from connectors.containers.members import SUPPORTED, container_type
from jobs import queue
from parsers import limits, media_types
from parsers.redaction import file_names
from schema.api.admin import PeopleSelection, Skip, Stored, StoredMember, Upload
from schema.errors import ForbiddenError, NotFoundError, UnreadableError, UsageError
from schema.events import Acl, ConnectorEvent, Item, ItemDropped, Skipped, SyncStarted, email_principal
from schema.progress import SILENT
from services.people import teams
from store.acl import access
from store.acl.access import Reader
from store.audit import audit_log
from store.db import Connection
from store.db.database import Store, changing_items
from store.erasure import blocklist
from store.raw.ingest import Ingest
from store.raw.revisions import public_id
from store.raw.source_items import StoredItems
from store.sources import file_passwords, sources, uploads
from store.sources.sources import Source

# For a zip or mailbox, which is stored while its sender and all other writers wait.
MAX_MEMBERS = 5000
# With more documents than this, the worker indexes them later.
MAX_INDEXED_AT_ONCE = 20


def put(store: Store, sender: Reader, upload: Upload, content: bytes) -> tuple[Stored, bool]:
    """Stores a document and indexes it at once. Also returns whether it is new."""
    with store.reading() as db:
        team, owner = _team(db, sender, upload.team), str(sender.email)
        passwords = file_passwords.of_uploads(db, store.settings, team)
    reader = FileReader(settings=store.settings, passwords=passwords)
    media_type = container_type(upload.name, io.BytesIO(content)) or _readable_type(reader, upload.name, content)
    with store.pool.connection() as db:
        key = f"{_prefix(team, owner)}{upload.id or upload.name}"
        source, earlier = source_of(db, owner, team), uploads.with_members(db, public_id(key))
        chosen = teams.selected_principals(db, upload.readers, upload.groups, upload.everyone)
        if earlier and upload.model_fields_set.isdisjoint(PeopleSelection.model_fields):
            chosen = frozenset(earlier[0].principals)
        readers = sorted({*(chosen or ()), email_principal(owner)})
        acl = Acl(
            key=f"upload:{source.id}:{hashlib.sha256(repr(readers).encode()).hexdigest()[:32]}",
            label="uploaded documents",
            principals=frozenset(readers),
        )
        item = Item(
            key=key,
            kind="file",
            content=content,
            media_type=media_type,
            origin="Uploads",
            path=upload.name,
            url=upload.url or _stored_copy(key),
            scope=source.location,
            acl=acl.key,
            author=owner,
        )
        events = _events(db, source, item, own_url=upload.url is None)
        _store(db, store, source, [acl, *events], owner, [document.key for document in earlier])
        documents = {public_id(event.key): event.path for event in events if isinstance(event, Item)}
        stored = Stored(
            id=public_id(key),
            name=upload.name,
            team=team,
            revision=uploads.revision_number(db, source.id, list(documents)),
            readers=readers,
            members=[
                StoredMember(id=member, name=file_names.redact(path))
                for member, path in documents.items()
                if member != public_id(key)
            ],
            skipped=[
                Skip(path=file_names.redact(event.path), reason=event.reason, count=event.count, missed=False)
                for event in events
                if isinstance(event, Skipped)
            ],
        )
    return stored, not earlier


def _events(db: Connection, source: Source, item: Item, *, own_url: bool) -> list[ConnectorEvent]:
    """The events that store a document or a container's members. Raises UsageError if there is nothing to store."""
    unpacker = Unpacker(StoredItems(db, source.id))
    unpacker.with_keys([item.key])
    events, count, size = list[ConnectorEvent](), 0, 0
    for event in unpacker.unpacked([item]):
        if isinstance(event, Item):
            count, size = count + 1, size + len(event.content)
            event = replace(event, url=_stored_copy(event.key)) if own_url else event
        if count > MAX_MEMBERS or size > limits.FILE_BYTES:
            most = f"{MAX_MEMBERS:,} documents or {limits.FILE_BYTES // limits.MB} MB"
            raise UsageError(f"The document was not stored: it holds more than {most}; split it up.")
        events.append(event)
    if not count:
        causes = dict.fromkeys(event.reason for event in events if isinstance(event, Skipped))
        raise UsageError(f"The document was not stored: {'; '.join([*causes][:5]) or 'it holds no documents'}.")
    allowed = list(blocklist.without_blocked(db, events))
    kept = {event.key for event in allowed if isinstance(event, Item)}
    if not kept or blocklist.is_blocked(db, item):
        raise ForbiddenError("A document of that id or with that content was erased, and cannot be stored again.")
    erased = (ItemDropped(key=event.key) for event in events if isinstance(event, Item) and event.key not in kept)
    return [*allowed, *erased]


def _stored_copy(key: str) -> str:
    return f"/v1/items/{public_id(key)}/original"


def remove(store: Store, sender: Reader, item: str) -> None:
    """Removes a document that the sender sent. Admins can hide any item instead."""
    with store.pool.connection() as db:
        found = uploads.with_members(db, item)
        source = sources.by_id(db, found[0].source) if found else None
        if not source or not found[0].key.startswith(_prefix(source.team, str(sender.email))):
            raise NotFoundError("You have sent no such document.")
        keys = [document.key for document in found]
        container = [] if public_id(keys[0]) == item else [keys[0].rpartition("/")[0]]
        _store(db, store, source, [ItemDropped(key=key) for key in (*keys, *container)], str(sender.email), keys)


def _store(
    db: Connection, store: Store, source: Source, events: list[ConnectorEvent], actor: str, earlier: list[str]
) -> None:
    if source.paused:
        raise ForbiddenError(f"An admin has paused changes to the uploads of {source.team}.")
    keys = [event.key for event in events if isinstance(event, Item)]
    ingest = Ingest(db=db, settings=store.settings, source=source)
    with changing_items(db):
        ingest.store_events([SyncStarted(), *events])
        for key in keys:
            audit_log.record(db, actor, "document.put", item=public_id(key))
        for key in sorted({*earlier} - {*keys}):
            audit_log.record(db, actor, "document.remove", item=public_id(key))
    if len(keys) <= MAX_INDEXED_AT_ONCE:
        derive(db, store.settings, SILENT, only=ingest.waiting)
    queue.compile_soon(db, store.settings)


def _prefix(team: str, owner: str) -> str:
    return f"upload:{team}:<{owner}>:"


def _readable_type(reader: FileReader, name: str, content: bytes) -> str:
    media_type = media_types.media_type(name, content)
    if media_type is None:
        raise UsageError(f"The name must end in a supported type: {SUPPORTED}.")
    try:
        reader.read(media_type, content)
    except UnreadableError as error:
        raise UsageError(f"The document was not stored: {error}.") from None
    return media_type


def _team(db: Connection, sender: Reader, name: str) -> str:
    if sender.status != "employee":
        raise ForbiddenError("Guests cannot add documents.")
    if access.is_admin(db, sender) or access.team_principal(name) in sender.principals:
        return teams.existing(db, name).name
    raise NotFoundError("You belong to no such team.")


def source_of(db: Connection, actor: str, team: str, name: str = "uploads") -> Source:
    """A team's source for uploads, or for corrections under another `name`. It is created on first use."""
    location = f"{name}:{team}"
    with changing_items(db):
        if sources.at_location(db, location) is None:
            sources.add(db, actor, location, "uploads", location, team)
        return next(source for source in sources.active(db) if source.location == location)
