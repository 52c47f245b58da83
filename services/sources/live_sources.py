"""Connects Slack and Drive, adds folders through the API, and tests, pauses and syncs any source."""

import json
import os
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from schema.errors import ForbiddenError, SourceError, UsageError
from schema.events import EMPLOYEES
from schema.progress import SILENT, Progress
from schema.settings import Settings
from schema.source_options import (
    DriveOptions,
    DriveSecretChanges,
    DriveSecrets,
    Finding,
    SlackOptions,
    SlackSecretChanges,
    SlackSecrets,
)
from services.people import teams
from services.sources import channel_names, connector_factory, folders, live_settings
from services.sync.sync_source import isolate_errors
from store.acl import acl_writer
from store.acl.access import Reader
from store.audit import audit_log
from store.db import Connection, encryption
from store.db.database import changing_items
from store.people import directory
from store.raw.source_items import StoredItems
from store.sources import sources
from store.sources.sources import DEFAULT_TEAM, Source, SourceKind

_OFFICIAL_SERVERS = (
    "https://slack.com",
    "https://slack-gov.com",
    "https://oauth2.googleapis.com",
    "https://accounts.google.com",
)
_NO_EVENTS = (
    "It has no app-level token or signing secret, so access that is taken away in Slack lasts until the next "
    "permission sync."
)


def connect(
    db: Connection,
    settings: Settings,
    actor: str,
    name: str,
    options: SlackOptions | DriveOptions,
    changes: SlackSecretChanges | DriveSecretChanges,
    *,
    team: str | None = None,
    never_send: bool | None = None,
    paused: bool = False,
    everyone: bool | None = None,
    allow_unmatched: bool = False,
    remove_secrets: Collection[str] = (),
    confined: bool,
    viewer: Reader | None = None,
    progress: Progress = SILENT,
) -> tuple[Source, list[Finding]]:
    """Adds a Slack or Drive source. Under an existing name, changes only the given options and credentials.

    `confined` is for callers without the server's shell, who may name only approved servers. Such a caller is the
    `viewer`, and learns nothing about private channels that they are not in.
    """
    kind: SourceKind = "slack" if isinstance(options, SlackOptions) else "drive"
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,62}", name, re.ASCII):
        raise UsageError(f"{name!r} cannot name a source. Use up to 63 letters, digits, dots, - and _.")
    team = team and teams.existing(db, team).name
    known = _known(db, name, kind)
    options = live_settings.merge_options(known, options)
    credentials = live_settings.merge_secrets(settings, known, options.api_url, changes, remove_secrets)
    secrets = SlackSecrets(**credentials) if kind == "slack" else DriveSecrets(**credentials)
    if confined:
        _check_servers(settings, options, secrets)
    findings = connector_factory.remote(options, secrets, name, progress).check()
    if failures := [finding.text for finding in findings if finding.level == "failure"]:
        raise UsageError(f"{' '.join(failures)} Nothing was changed.")
    cursor = None
    if isinstance(options, SlackOptions) and isinstance(secrets, SlackSecrets):
        checked = channel_names.check(db, known, options, secrets, viewer, progress, allow_unmatched=allow_unmatched)
        findings, cursor = [*findings, *checked.findings], checked.cursor
        if known and not (secrets.app_token or secrets.signing_secret):
            findings.append(Finding(level="warning", text=_NO_EVENTS))
    encrypted = encryption.encrypt(settings, secrets.model_dump_json())
    domain = options.home_domain if isinstance(options, DriveOptions) else None
    with changing_items(db):
        known, location = _known(db, name, kind), f"{kind}:{name}"
        previous = known or sources.last_removed(db, location)
        target_team = team or (previous.team if previous else DEFAULT_TEAM)
        source_id = known.id if known else sources.add(db, actor, name, kind, location, target_team)
        sources.configure(db, source_id, options.model_dump(mode="json", exclude_defaults=True), encrypted, domain)
        if cursor is not None:
            sources.set_cursor(db, source_id, cursor)
        readers = frozenset([EMPLOYEES] if everyone else [])
        if everyone is not None and readers != acl_writer.source_readers(db, source_id):
            sources.set_readers(db, actor, source_id, name, readers)
        if kind == "drive" and any(finding.level == "warning" for finding in findings):
            directory.forget_accounts(db, source_id)  # the next sync reads them again, if it may
        audit_log.record(db, actor, "source.configure", source=source_id, options=options.model_dump_json())
        if known and known.team != target_team:
            sources.set_team(db, actor, source_id, target_team)
        folders.set_never_send(
            db, actor, source_id, bool(previous and previous.never_send) if never_send is None else never_send
        )
        if paused:
            pause(db, actor, source_id, paused=True)
        return folders.find(db, name), findings


def add_folder(
    db: Connection,
    settings: Settings,
    actor: str,
    path: str,
    *,
    team: str | None,
    readers: frozenset[str] | None,
    never_send: bool | None = None,
    paused: bool = False,
    confined: bool,
) -> Source:
    """Adds a folder, file or Slack export. If `confined`, it must be inside BIBLE_FOLDER_ROOTS."""
    location = Path(os.path.realpath(path if confined else Path(path).expanduser()))
    # Before anything else, so that no error tells what exists outside the roots.
    if confined and not any(location.is_relative_to(root.resolve()) for root in settings.roots):
        approved = ", ".join(map(str, settings.roots)) or "none"
        raise ForbiddenError(
            f"That path is in no approved root ({approved}). The server's BIBLE_FOLDER_ROOTS lists them."
        )
    with changing_items(db):
        folders.register(db, settings.home, actor, [location], team, readers, never_send)
        source = sources.at_location(db, str(location))
        if source is None:
            raise UsageError(f"{location} is read already, as part of the folder around it. Give it readers or a team.")
        if confined:
            sources.confine(db, source.id)
        if paused:
            pause(db, actor, source.id, paused=True)
    return source


def test(db: Connection, settings: Settings, source: Source, progress: Progress = SILENT) -> list[Finding]:
    """Checks that a source can be read, without storing anything."""
    if source.kind == "uploads":
        return [Finding(level="ok", text="Documents are pushed to this source, so it has no connection.")]
    try:
        if source.is_live:
            return connector_factory.live(settings, source, progress).check()
        connector = connector_factory.connector(db, settings, source, progress)
        next(isolate_errors(lambda: connector.read(known=StoredItems(db, source.id), cursor=source.cursor)), None)
    except SourceError as error:
        return [Finding(level="failure", text=str(error))]
    return [Finding(level="ok", text=f"{source.location} can be read.")]


def pause(db: Connection, actor: str, source_id: int, *, paused: bool) -> None:
    with changing_items(db):
        if sources.set_paused(db, source_id, paused):
            audit_log.record(db, actor, "source.pause" if paused else "source.resume", source=source_id)


def request_sync(db: Connection, actor: str, source: Source) -> None:
    check_syncable(source)
    with changing_items(db):
        sources.request_full_sync(db, source.id)
        audit_log.record(db, actor, "source.sync", source=source.id)


def check_syncable(source: Source) -> None:
    if source.paused:
        raise UsageError(f"{source.name} is paused. Resume it first.")
    if source.kind == "uploads":
        raise UsageError(f"Documents are pushed to {source.name}, so it has nothing to sync.")


def _check_servers(
    settings: Settings, options: SlackOptions | DriveOptions, secrets: SlackSecrets | DriveSecrets
) -> None:
    """Refuses unapproved servers. An admin who named their own could pose as anyone, and reach any host."""
    addresses = [options.api_url] if options.api_url else []
    if isinstance(secrets, DriveSecrets):
        with suppress(ValueError, KeyError, TypeError, RecursionError):  # the connector tells of a malformed key
            addresses.append(str(json.loads(secrets.key.lstrip("\ufeff"))["token_uri"]))
    approved = {_server(url.strip()) for url in (*_OFFICIAL_SERVERS, *settings.api_urls.split(",")) if url.strip()}
    for address in addresses:
        if _server(address) not in approved:
            raise ForbiddenError(
                f"{_server(address)} is not approved. The server's BIBLE_API_URLS lists those that are."
            )


def _server(address: str) -> str:
    return "/".join(address.lower().split("/")[:3])


def _known(db: Connection, name: str, kind: SourceKind) -> Source | None:
    known = next((source for source in sources.active(db) if source.name == name), None)
    if known and known.kind != kind:
        raise UsageError(f"The name {name} is taken by a source of another kind ({known.kind}). Choose another.")
    return known
