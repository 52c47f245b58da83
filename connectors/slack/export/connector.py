"""The connector for a Slack export."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path

from connectors.slack.directory import Channel, Directory
from connectors.slack.export.archive import DAY_FILE, Archive, open_archive
from connectors.slack.export.workspaces import ExportedWorkspace, workspaces
from connectors.slack.fields import Record, record, records, string
from connectors.slack.messages.edits import MessageHistory, latest_time
from connectors.slack.messages.items import message_item, message_key
from schema.errors import UnreadableError
from schema.events import (
    ConnectorEvent,
    Item,
    ItemDeleted,
    ItemUnchanged,
    ScanFinished,
    Skipped,
    SyncDepth,
    SyncStarted,
)

# Raising it reads the people and channels of every export again, and leaves the messages that are stored alone.
PERMISSIONS_VERSION = 2

_HOST = r"https://((?!files\.|app\.)[a-z0-9-]+(?:\.enterprise)?\.slack(?:-gov)?\.com)"
_FILE_LINK = re.compile(_HOST + "/files/")
_MESSAGE_LINK = re.compile(_HOST + r"/archives/(\w+)")


@dataclass(frozen=True, kw_only=True)
class _Overview:
    """What must be known about all of a workspace's messages before the first is reported."""

    latest: float
    host: str
    counts: Mapping[str, int]  # records in each folder
    authors: set[str]


class SlackExport:
    def __init__(self, path: Path) -> None:
        self._path = path

    def read(
        self, *, known: Mapping[str, str | None], cursor: str, depth: SyncDepth = "full"
    ) -> Iterator[ConnectorEvent]:
        with open_archive(self._path) as archive:
            position = archive.fingerprint and f"{archive.fingerprint}:{PERMISSIONS_VERSION}"
            if cursor and cursor == position:
                return
            unchanged = known if cursor and cursor.partition(":")[0] == archive.fingerprint else {}
            overviews = [(workspace, _overview(archive, workspace)) for workspace in workspaces(archive, self._path)]
            latest = max(overview.latest for _, overview in overviews)
            tenants = frozenset(workspace.directory.tenant_info for workspace, _ in overviews)
            yield SyncStarted(as_of=(latest, archive.modified), cursor=position, tenants=tenants)
            for workspace, overview in overviews:
                yield from workspace.accounts(overview.authors)
                yield from workspace.acls()
            for workspace, overview in overviews:
                for event in _read_workspace(archive, workspace, overview):
                    yield ItemUnchanged(key=event.key) if isinstance(event, Item) and event.key in unchanged else event


def _read_workspace(archive: Archive, workspace: ExportedWorkspace, overview: _Overview) -> Iterator[ConnectorEvent]:
    # A renamed channel may have a folder under its id as well as its name.
    folders: dict[Channel, dict[str, list[str]]] = {}
    directory, direct = workspace.directory, 0
    for folder, files in workspace.folders.items():
        path, count, channels = workspace.prefix + folder, overview.counts[folder], directory.channels_named(folder)
        if directory.is_direct(folder):
            direct += count
        elif path in archive.unreadable:
            acl = directory.acl_key(channels[0]) if len(channels) == 1 else None
            reason = "the folder cannot be read; check its permissions"
            yield Skipped(path=path, reason=reason, acl=acl, missed=True)
        elif len(channels) == 1:
            folders.setdefault(channels[0], {})[path] = files
        elif any(map(DAY_FILE.fullmatch, files)):
            listed = "several channels have" if channels else "no listed channel has"
            reason = f"{listed} this folder's name, so who may read it is unknown"
            yield Skipped(path=path, reason=reason, count=max(count, 1))
    if direct:
        yield Skipped(path="direct messages", reason="direct messages are never read", count=direct)
    for channel, own in folders.items():
        yield from _read_channel(archive, own, directory, channel, overview.host)


def _overview(archive: Archive, workspace: ExportedWorkspace) -> _Overview:
    latest, authors = workspace.directory.updated, set()
    hosts: Counter[str] = Counter()
    counts: Counter[str] = Counter()
    for folder, files in workspace.folders.items():
        for file in filter(DAY_FILE.fullmatch, files):
            with suppress(UnreadableError):  # reported with its channel
                for raw in records(archive.load(f"{workspace.prefix}{folder}/{file}")):
                    counts[folder] += 1
                    latest = max(latest, latest_time(raw))
                    hosts.update(_hosts(raw, workspace.directory))
                    authors.add(string(raw.get("user")))
    host = max(sorted(hosts), key=hosts.__getitem__, default="slack.com")
    return _Overview(latest=latest, host=host, counts=counts, authors=authors)


def _hosts(raw: Record, directory: Directory) -> Iterator[str]:
    """An export does not state its domain, but links to its own files and channels show it."""
    for file in (record(raw.get("file")), *records(raw.get("files"))):
        ours = string(file.get("user_team"), directory.tenant) == directory.tenant
        if ours and (link := _FILE_LINK.match(string(file.get("permalink")))):
            yield link[1]
    for host, channel in _MESSAGE_LINK.findall(string(raw.get("text"))):
        if channel in directory.channels:
            yield host


def _read_channel(
    archive: Archive, folders: Mapping[str, list[str]], directory: Directory, channel: Channel, host: str
) -> Iterator[ConnectorEvent]:
    history, acl = MessageHistory(), directory.acl_key(channel)
    skipped = partial(Skipped, acl=acl)
    complete: dict[str, bool] = {}
    for folder, files in folders.items():
        for file in files:
            path, day = f"{folder}/{file}", file.removesuffix(".json")
            if not DAY_FILE.fullmatch(file):
                if file.endswith(".json") and "canvas" not in file:
                    yield skipped(path=path, reason="not named like a day's messages (YYYY-MM-DD.json)")
                continue
            try:
                entries = archive.load(path)
            except UnreadableError as error:
                complete[day] = False
                yield skipped(path=path, reason=f"cannot be read: {error}")
                continue
            complete.setdefault(day, True)
            messages = (message for message in map(record, entries) if not directory.involves_our_bot(message))
            if unusable := sum(not history.add(message, day) for message in messages):
                yield skipped(path=path, reason="messages without a usable timestamp (ts)", count=unusable)

    for day, version in history.current():
        scope, ts = f"{acl}:{day}", version.message["ts"]
        try:
            yield message_item(
                version.message,
                directory=directory,
                channel=channel,
                host=host,
                scope=scope,
                edited_at=version.edited_at,
            )
        except RecursionError:
            yield skipped(path=f"{channel.name}/{day}.json", reason="a message is nested too deeply")
            yield ItemUnchanged(key=message_key(directory, channel, ts))
    yield from (ItemDeleted(key=message_key(directory, channel, ts)) for ts in sorted(history.deleted))
    # An export covers an unbroken run of dates, so a day between two files has no messages left.
    for read, run in groupby(sorted(complete), complete.__getitem__):
        days = list(run)
        if read:
            yield ScanFinished(scope=f"{acl}:{days[0]}", last_scope=f"{acl}:{days[-1]}")
