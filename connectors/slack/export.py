"""The connector for a Slack export."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path

from connectors.slack.archive import DAY_FILE, USER_FILES, Archive, is_export, open_archive
from connectors.slack.directory import Channel, Directory
from connectors.slack.fields import Record, record, records, string
from connectors.slack.history import History, latest_time
from connectors.slack.items import message_item, message_key
from schema.errors import SourceError, UnreadableError
from schema.events import Depth, Event, Kept, Listed, Removed, Skipped, Snapshot

__all__ = ["SlackExport", "is_export"]

_HOST = r"https://((?!files\.|app\.)[a-z0-9-]+(?:\.enterprise)?\.slack(?:-gov)?\.com)"
_FILE_LINK = re.compile(_HOST + "/files/")
_MESSAGE_LINK = re.compile(_HOST + r"/archives/(\w+)")


@dataclass(frozen=True, kw_only=True)
class _Overview:
    """What must be known about all the messages before the first is reported."""

    latest: float
    host: str
    counts: Mapping[str, int]  # records in each folder


class SlackExport:
    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self, *, known: Mapping[str, str | None], cursor: str, depth: Depth = "full") -> Iterator[Event]:
        with open_archive(self._path) as archive:
            if cursor and cursor == archive.fingerprint:
                return
            directory = self._directory(archive)
            overview = _overview(archive, directory)
            yield Snapshot(as_of=(overview.latest, archive.modified), cursor=archive.fingerprint)
            yield from directory.accounts()
            yield from map(directory.audience, directory.channels.values())

            # A renamed channel may have a folder under its id as well as its name.
            folders: dict[Channel, list[str]] = {}
            direct = 0
            for folder in archive.folders:
                count, channels = overview.counts[folder], directory.channels_named(folder)
                if directory.is_direct(folder):
                    direct += count
                elif folder in archive.unreadable:
                    audience = directory.audience_key(channels[0]) if len(channels) == 1 else None
                    reason = "the folder cannot be read; check its permissions"
                    yield Skipped(path=folder, reason=reason, audience=audience)
                elif len(channels) == 1:
                    folders.setdefault(channels[0], []).append(folder)
                else:
                    listed = "several channels have" if channels else "no listed channel has"
                    reason = f"{listed} this folder's name, so who may read it is unknown"
                    yield Skipped(path=folder, reason=reason, count=max(count, 1))
            if direct:
                yield Skipped(path="direct messages", reason="direct messages are never read", count=direct)
            for channel, names in folders.items():
                yield from _read_channel(archive, names, directory, channel, overview.host)

    def _directory(self, archive: Archive) -> Directory:
        for choices in (USER_FILES, ("groups.json", "channels.json")):
            if archive.names.isdisjoint(choices):
                raise SourceError(
                    f"The Slack export {self._path} has no {choices[-1]}, so who may read it is unknown. "
                    "Download it again, or stop reading it with `bible source remove`."
                )
        direct = []
        for name in archive.names & {"dms.json", "mpims.json"}:
            # Without these files, direct messages are in no listing, and so stay closed.
            with suppress(UnreadableError):
                direct += records(archive.load(name))
        return Directory(
            users=[user for name in USER_FILES for user in self._listing(archive, name)],
            channels=self._listing(archive, "channels.json"),
            groups=self._listing(archive, "groups.json"),
            direct=direct,
        )

    def _listing(self, archive: Archive, name: str) -> list[Record]:
        try:
            return records(archive.load(name)) if name in archive.names else []
        except UnreadableError as error:
            raise SourceError(
                f"{name} in the Slack export {self._path} cannot be read: {error}. "
                "Repair that file, or download the export again."
            ) from error


def _overview(archive: Archive, directory: Directory) -> _Overview:
    latest = directory.updated
    hosts: Counter[str] = Counter()
    counts: Counter[str] = Counter()
    for folder, files in archive.folders.items():
        for file in filter(DAY_FILE.fullmatch, files):
            with suppress(UnreadableError):  # reported with its channel
                for raw in records(archive.load(f"{folder}/{file}")):
                    counts[folder] += 1
                    latest = max(latest, latest_time(raw))
                    hosts.update(_hosts(raw, directory))
    return _Overview(latest=latest, host=max(sorted(hosts), key=hosts.__getitem__, default="slack.com"), counts=counts)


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
    archive: Archive, folders: list[str], directory: Directory, channel: Channel, host: str
) -> Iterator[Event]:
    history, audience = History(), directory.audience_key(channel)
    skipped = partial(Skipped, audience=audience)
    whole: dict[str, bool] = {}
    for folder in folders:
        for file in archive.folders[folder]:
            path, day = f"{folder}/{file}", file.removesuffix(".json")
            if not DAY_FILE.fullmatch(file):
                if file.endswith(".json") and "canvas" not in file:
                    yield skipped(path=path, reason="not named like a day's messages (YYYY-MM-DD.json)")
                continue
            try:
                entries = archive.load(path)
            except UnreadableError as error:
                whole[day] = False
                yield skipped(path=path, reason=f"cannot be read: {error}")
                continue
            whole.setdefault(day, True)
            spoken = (each for each in map(record, entries) if not directory.involves_our_bot(each))
            if unusable := sum(not history.add(each, day) for each in spoken):
                yield skipped(path=path, reason="messages without a usable timestamp (ts)", count=unusable)

    for day, version in history.current():
        scope, ts = f"{audience}:{day}", version.message["ts"]
        try:
            yield message_item(
                version.message, directory=directory, channel=channel, host=host, scope=scope, edited=version.edited
            )
        except RecursionError:
            yield skipped(path=f"{channel.name}/{day}.json", reason="a message is nested too deeply")
            yield Kept(key=message_key(directory, channel, ts))
    yield from (Removed(key=message_key(directory, channel, ts)) for ts in sorted(history.deleted))
    # An export covers an unbroken run of dates, so a day between two files has no messages left.
    for read, run in groupby(sorted(whole), whole.__getitem__):
        days = list(run)
        if read:
            yield Listed(scope=f"{audience}:{days[0]}", through=f"{audience}:{days[-1]}")
