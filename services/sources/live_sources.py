"""Adds, tests and pauses sources on an admin's word."""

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
from services.sync.sync_source import contained
from store.acl import acl_writer
from store.acl.access import Reader
from store.audit import audit_log
from store.db import Connection, encryption
from store.db.database import changing_items
from store.people import directory
from store.raw.source_items import Stamps
from store.sources import sources
from store.sources.sources import DEFAULT_TEAM, Source, SourceKind

OFFICIAL = (
    "https://slack.com",
    "https://slack-gov.com",
    "https://oauth2.googleapis.com",
    "https://accounts.google.com",
)
_NO_EVENTS = (
    "It has no app-level token or signing secret, so access that is taken away in Slack lasts until the next sweep."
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
    """Under a known name, it changes the options and credentials that are given, and keeps the rest and what was read.

    `confined` is for callers without the server's shell, who may name only servers and paths that it has approved.
    They are the `viewer`, who learns nothing of private channels that they are not in.
    """
    kind: SourceKind = "slack" if isinstance(options, SlackOptions) else "drive"
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,62}", name, re.ASCII):
        raise UsageError(f"{name!r} cannot name a source. Use up to 63 letters, digits, dots, - and _.")
    team = team and teams.existing(db, team).name
    known = _known(db, name, kind)
    options = live_settings.options(known, options)
    credentials = live_settings.secrets(settings, known, options.api_url, changes, remove_secrets)
    secrets = SlackSecrets(**credentials) if kind == "slack" else DriveSecrets(**credentials)
    if confined:
        _check_servers(settings, options, secrets)
    findings = connector_factory.remote(options, secrets, name, progress).check()
    if failures := [each.text for each in findings if each.level == "failure"]:
        raise UsageError(f"{' '.join(failures)} Nothing was changed.")
    cursor = None
    if isinstance(options, SlackOptions) and isinstance(secrets, SlackSecrets):
        checked = channel_names.check(db, known, options, secrets, viewer, progress, allow_unmatched=allow_unmatched)
        findings, cursor = [*findings, *checked.findings], checked.cursor
        if known and not (secrets.app_token or secrets.signing_secret):
            findings.append(Finding(level="warning", text=_NO_EVENTS))
    encrypted = encryption.lock(settings, secrets.model_dump_json())
    domain = options.home_domain if isinstance(options, DriveOptions) else None
    with changing_items(db):
        known, location = _known(db, name, kind), f"{kind}:{name}"
        model = known or sources.last_removed(db, location)
        fed = team or (model.team if model else DEFAULT_TEAM)
        identifier = known.id if known else sources.add(db, actor, name, kind, location, fed)
        sources.configure(db, identifier, options.model_dump(mode="json", exclude_defaults=True), encrypted, domain)
        if cursor is not None:
            sources.set_cursor(db, identifier, cursor)
        readers = frozenset([EMPLOYEES] if everyone else [])
        if everyone is not None and readers != acl_writer.source_readers(db, identifier):
            sources.set_readers(db, actor, identifier, name, readers)
        if kind == "drive" and any(each.level == "warning" for each in findings):
            directory.forget_accounts(db, identifier)  # the next sync reads them again, if it may
        audit_log.record(db, actor, "source.configure", source=identifier, options=options.model_dump_json())
        if known and known.team != fed:
            sources.set_team(db, actor, identifier, fed)
        folders.set_never_send(
            db, actor, identifier, bool(model and model.never_send) if never_send is None else never_send
        )
        if paused:
            pause(db, actor, identifier, paused=True)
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
    location = Path(os.path.realpath(path if confined else Path(path).expanduser()))
    # Before anything else, so that no error tells what exists outside the roots.
    if confined and not any(location.is_relative_to(root.resolve()) for root in settings.roots):
        approved = ", ".join(map(str, settings.roots)) or "none"
        raise ForbiddenError(
            f"That path is in no approved root ({approved}). The server's BIBLE_FOLDER_ROOTS lists them."
        )
    with changing_items(db):
        folders.register(db, settings.home, actor, [location], team, readers, never_send)
        source = next((each for each in sources.active(db) if each.location == str(location)), None)
        if source is None:
            raise UsageError(f"{location} is read already, as part of the folder around it. Give it readers or a team.")
        if confined:
            sources.confine(db, source.id)
        if paused:
            pause(db, actor, source.id, paused=True)
    return source


def test(db: Connection, settings: Settings, source: Source, progress: Progress = SILENT) -> list[Finding]:
    if source.kind == "uploads":
        return [Finding(level="ok", text="Documents are pushed to this source, so it has no connection.")]
    try:
        if source.is_live:
            return connector_factory.live(settings, source, progress).check()
        connector = connector_factory.connector(db, settings, source, progress)
        next(contained(lambda: connector.read(known=Stamps(db, source.id), cursor=source.cursor)), None)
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
    """A server says who everyone is. An admin who could name their own would read everything, and reach any host."""
    addresses = [options.api_url] if options.api_url else []
    if isinstance(secrets, DriveSecrets):
        with suppress(ValueError, KeyError, TypeError, RecursionError):  # the connector tells of a malformed key
            addresses.append(str(json.loads(secrets.key.lstrip("\ufeff"))["token_uri"]))
    approved = {_server(each.strip()) for each in (*OFFICIAL, *settings.api_urls.split(",")) if each.strip()}
    for address in addresses:
        if _server(address) not in approved:
            raise ForbiddenError(
                f"{_server(address)} is not approved. The server's BIBLE_API_URLS lists those that are."
            )


def _server(address: str) -> str:
    return "/".join(address.lower().split("/")[:3])


def _known(db: Connection, name: str, kind: SourceKind) -> Source | None:
    known = next((each for each in sources.active(db) if each.name == name), None)
    if known and known.kind != kind:
        raise UsageError(f"The name {name} is taken by a source of another kind ({known.kind}). Choose another.")
    return known
