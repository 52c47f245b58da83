"""Stores and removes the documents that people upload and other systems push. Each belongs to its sender."""

import hashlib

from compiler.parse.file_reader import FileReader
from compiler.pipeline import derive
from jobs import queue
from parsers import media_types
from schema.api.admin import PeopleSelection, Stored, Upload
from schema.errors import ForbiddenError, NotFoundError, UnreadableError, UsageError
from schema.events import Acl, ConnectorEvent, Item, ItemDropped, SyncStarted, email_principal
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
from store.sources import file_passwords, sources, uploads
from store.sources.sources import Source


def put(store: Store, sender: Reader, upload: Upload, content: bytes) -> tuple[Stored, bool]:
    """Stores a document and indexes it at once. Also returns whether it is new."""
    with store.reading() as db:
        team, owner = _team(db, sender, upload.team), str(sender.email)
        passwords = file_passwords.of_uploads(db, store.settings, team)
    reader = FileReader(settings=store.settings, passwords=passwords)
    media_type = _readable_type(reader, upload.name, content)
    with store.pool.connection() as db:
        key = f"{_prefix(team, owner)}{upload.id or upload.name}"
        source, earlier = source_of(db, owner, team), uploads.find(db, public_id(key))
        chosen = teams.selected_principals(db, upload.readers, upload.groups, upload.everyone)
        if earlier and upload.model_fields_set.isdisjoint(PeopleSelection.model_fields):
            chosen = frozenset(earlier.principals)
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
            url=upload.url or f"/v1/items/{public_id(key)}/original",
            scope=source.location,
            acl=acl.key,
            author=owner,
        )
        if blocklist.is_blocked(db, item):
            raise ForbiddenError("A document of that id or with that content was erased, and cannot be stored again.")
        _store(db, store, source, [acl, item], owner, "document.put", key)
        revision = uploads.revision_number(db, source.id, public_id(key))
    return Stored(id=public_id(key), name=upload.name, team=team, revision=revision, readers=readers), earlier is None


def remove(store: Store, sender: Reader, item: str) -> None:
    """Removes a document that the sender sent. Admins can hide any item instead."""
    with store.pool.connection() as db:
        found = uploads.find(db, item)
        source = sources.by_id(db, found.source) if found else None
        if not found or not source or not found.key.startswith(_prefix(source.team, str(sender.email))):
            raise NotFoundError("You have sent no such document.")
        _store(db, store, source, [ItemDropped(key=found.key)], str(sender.email), "document.remove", found.key)


def _store(
    db: Connection, store: Store, source: Source, events: list[ConnectorEvent], actor: str, action: str, key: str
) -> None:
    if source.paused:
        raise ForbiddenError(f"An admin has paused changes to the uploads of {source.team}.")
    ingest = Ingest(db=db, settings=store.settings, source=source)
    with changing_items(db):
        ingest.store_events([SyncStarted(), *events])
        audit_log.record(db, actor, action, item=public_id(key))
    derive(db, store.settings, SILENT, only=ingest.waiting)
    queue.compile_soon(db, store.settings)


def _prefix(team: str, owner: str) -> str:
    return f"upload:{team}:<{owner}>:"


def _readable_type(reader: FileReader, name: str, content: bytes) -> str:
    media_type = media_types.media_type(name, content)
    if media_type is None:
        raise UsageError(f"The name must end in a supported type: {', '.join(sorted(media_types.MEDIA_TYPES))}.")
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
