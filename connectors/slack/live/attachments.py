"""Turns a message's attached files into items."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from connectors.containers.members import type_from_name
from connectors.slack.fields import Record, flag, one_line, record, records, string
from connectors.slack.live.api.downloads import TOO_LARGE, download
from connectors.slack.live.api.retries import CallError
from connectors.slack.live.api.scopes import missing_scope
from connectors.slack.live.session import Session
from connectors.slack.live.sync.stamps import stamped
from parsers import limits
from parsers.media_types import media_type, type_from_content
from schema.events import ConnectorEvent, Item, ItemDeleted, ItemUnchanged, KnownItems, Skipped

# A snippet can be edited in place, which changes these fields.
_VERSION = ("id", "size", "timestamp", "updated")
_REFUSED = ("sign_in_page", "http_401", "http_403", "missing_scope")


def attached(message: Record) -> list[Record]:
    return records(message.get("files")) or records([message.get("file")])


class Attachments:
    def __init__(self, session: Session, known: KnownItems) -> None:
        self._session, self._known = session, known
        self.unsupported = 0

    def events(self, message: Item, files: list[Record]) -> Iterator[ConnectorEvent]:
        present = _present(message, files)
        stored = self._known.with_keys(list(present)) if present else {}
        for key, file in present.items():
            try:
                yield from self._file(message, key, file, stored)
            except CallError as error:
                if error.code == TOO_LARGE:
                    yield _skipped(message, key, file, limits.TOO_LARGE)
                    continue
                reason = f"the file cannot be fetched: {error}"
                if error.code in _REFUSED:
                    reason += f"; most likely {missing_scope('files:read')}"
                yield replace(_skipped(message, key, file, reason), missed=True)
                if key in stored:
                    yield ItemUnchanged(key=key, places=message.places)

    def removals(self, message: Item, files: list[Record]) -> Iterator[ConnectorEvent]:
        gone = self._known.with_prefix(f"{message.key}:").keys() - _present(message, files).keys()
        return (ItemDeleted(key=key) for key in sorted(gone))

    def _file(
        self, message: Item, key: str, file: Record, stored: Mapping[str, str | None]
    ) -> Iterator[ConnectorEvent]:
        if file.get("file_access") == "check_file_info":  # in Slack Connect, a message gives only the id
            file = record(self._session.client.call("files.info", file=file["id"]).get("file"))
        url = string(file.get("url_private"), file.get("url_private_download"))
        if file.get("mode") == "hidden_by_limit":
            if key in stored:
                yield ItemUnchanged(key=key, places=message.places)
            return
        if file.get("mode") == "external" or flag(file.get("is_external")) or not url:
            return
        if not (kind := media_type(name := _name(file)) or type_from_name(name)):
            self.unsupported += 1
            return
        item = replace(
            message,
            key=key,
            kind="file",
            content=b"",
            media_type=kind,
            origin=f"{message.origin}/{message.path}",
            path=name,
            url=string(file.get("permalink"), message.url),
            stamp=None,
            edited_at=0,
            details={},
        )
        item = stamped(item, message.details.get("thread", ""), [file.get(field) for field in _VERSION])
        if stored.get(key) == item.stamp or not self._known.can_store_files():
            yield ItemUnchanged(key=key)
        else:
            size = file["size"] if isinstance(file.get("size"), int) else None
            content = download(self._session.client, url, kind=kind, size=size)
            yield replace(item, content=content, media_type=type_from_content(content) or kind)


def _present(message: Item, files: list[Record]) -> dict[str, Record]:
    return {
        f"{message.key}:{key}": file
        for file in files
        if (key := string(file.get("id")))
        and file.get("mode") != "tombstone"
        and file.get("file_access") not in ("access_denied", "file_not_found", "not_visible")
    }


def _name(file: Record) -> str:
    return one_line(file.get("name"), file.get("title"), file.get("id")).replace("/", "_").replace("\\", "_")


def _skipped(message: Item, key: str, file: Record, reason: str) -> Skipped:
    return Skipped(path=f"#{message.path}/{_name(file)}", reason=reason, key=key, acl=message.acl)
