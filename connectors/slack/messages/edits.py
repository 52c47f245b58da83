"""Applies a channel's records (messages, copies, edits, deletions) to find each message's current version."""

from collections.abc import Iterator
from dataclasses import dataclass

from connectors.slack.fields import Record, record, seconds, string, timestamp

_NOISE = frozenset(
    {
        "app_conversation_join",
        "app_conversation_leave",
        "bot_add",
        "bot_disable",
        "bot_enable",
        "bot_remove",
        "ekm_access_denied",
        "huddle_thread",
        "joiner_notification",
        "joiner_notification_for_inviter",
        "message_replied",
        "pinned_item",
        "reminder_add",
        "reminder_delete",
        "sh_room_created",
        "sh_room_shared",
        "tabbed_canvas_updated",
        "unpinned_item",
    }
)
_BODY = ("text", "blocks", "attachments", "files", "file", "comment", "topic", "purpose")


@dataclass(frozen=True, kw_only=True)
class MessageVersion:
    message: Record
    edited_at: float
    partial: bool = False  # an edit record that holds the new text, and little else


class MessageHistory:
    """The result does not depend on whether an edit or a deletion comes before its message."""

    def __init__(self) -> None:
        self.deleted: set[str] = set()
        self._versions: dict[str, list[MessageVersion]] = {}
        self._posted: dict[str, str] = {}
        self._changed: dict[str, str] = {}

    def add(self, raw: Record, day: str) -> bool:
        """Adds a record from the file of `day`. Returns False if it lacks a usable ts."""
        subtype = string(raw.get("subtype"))
        if subtype == "message_deleted":
            ts = _target(raw) or timestamp(raw.get("ts"))
            version = MessageVersion(message={"subtype": "tombstone"}, edited_at=0)
        elif subtype == "message_changed":
            ts, version = _target(raw) or timestamp(raw.get("ts")), _edit(raw)
        elif _is_noise(raw):
            return True
        else:
            ts, version = timestamp(raw.get("ts")), MessageVersion(message=raw, edited_at=_edited(raw))
        if not ts:
            return False
        if version.message.get("subtype") == "tombstone":
            self.deleted.add(ts)
        else:
            self._versions.setdefault(ts, []).append(version)
            (self._changed if subtype == "message_changed" else self._posted).setdefault(ts, day)
        return True

    def current(self) -> Iterator[tuple[str, MessageVersion]]:
        """Each message in order of time, with the day whose file holds it."""
        threads = {
            timestamp(version.message.get("thread_ts")) for versions in self._versions.values() for version in versions
        }
        for ts in sorted(self._versions.keys() - self.deleted, key=lambda ts: (float(ts), ts)):
            versions = sorted(self._versions[ts], key=lambda version: version.edited_at)
            latest = versions[-1]
            message = {**latest.message, "ts": ts}
            if latest.partial:
                whole = next((version.message for version in reversed(versions) if not version.partial), {})
                message = {key: whole[key] for key in whole if key not in ("text", "blocks")} | message
            if ts in threads:
                message.setdefault("thread_ts", ts)
            if not _is_noise(message) and not _is_empty(message):
                yield (
                    self._posted.get(ts) or self._changed[ts],
                    MessageVersion(message=message, edited_at=latest.edited_at),
                )


def latest_time(raw: Record) -> float:
    """The last moment at which the workspace is known to have held this record."""
    return max(seconds(timestamp(raw.get("ts"))), _edited(raw), _edited(record(raw.get("message"))))


def _target(raw: Record) -> str:
    """The message that an edit or a deletion is about. Events and exports name it differently."""
    nested = (record(raw.get(key)).get("ts") for key in ("message", "previous_message", "original"))
    return next(filter(None, map(timestamp, (raw.get("deleted_ts"), raw.get("original_ts"), *nested))), "")


def _edit(raw: Record) -> MessageVersion:
    when = seconds(timestamp(raw.get("ts")))
    if message := record(raw.get("message")):
        return MessageVersion(message=message, edited_at=_edited(message) or when)
    message = {key: raw[key] for key in (*_BODY, "user", "bot_id", "username") if key in raw}
    if timestamp(raw.get("thread_ts")):
        message["thread_ts"] = raw["thread_ts"]
    return MessageVersion(message=message, edited_at=_edited(raw) or when, partial=True)


def _edited(message: Record) -> float:
    return seconds(record(message.get("edited")).get("ts"))


def _is_noise(message: Record) -> bool:
    subtype = string(message.get("subtype"))
    if subtype.startswith(("channel_", "group_")):
        return not subtype.endswith(("_topic", "_purpose"))
    return subtype in _NOISE


def _is_empty(message: Record) -> bool:
    return not any(string(value) if isinstance(value, str) else value for value in map(message.get, _BODY))
