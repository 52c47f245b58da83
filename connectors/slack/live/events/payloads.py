"""Events API payloads: whether they are Slack's, whether they matter, and what access they take away."""

from collections.abc import Mapping
from typing import Any

from slack_sdk.signature import SignatureVerifier

from connectors.slack.directory import acl_key
from connectors.slack.fields import Record, array, flag, record, records, string, timestamp
from connectors.slack.live.people import account, group_key, principals
from connectors.slack.live.sync.cursor import SlackCursor
from connectors.slack.messages.edits import MessageHistory
from schema.events import EMPLOYEES, AccessRevoked, Acl, AclFrozen, ConnectorEvent

Payload = Mapping[str, Any]

USER_EVENTS = frozenset({"team_join", "user_change"})
GROUP_EVENTS = frozenset({"subteam_created", "subteam_members_changed", "subteam_updated"})
CHANNEL_EVENTS = frozenset(
    {
        "channel_created",
        "channel_deleted",
        "channel_id_changed",
        "channel_left",
        "channel_rename",
        "group_archive",
        "group_deleted",
        "group_left",
        "group_rename",
        "member_joined_channel",
        "member_left_channel",
    }
)
# These come as messages.
NOTICES = frozenset({"channel_archive", "channel_convert_to_private", "channel_convert_to_public", "group_archive"})


def is_signed(signing_secret: str, body: bytes, headers: Mapping[str, str]) -> bool:
    try:
        return SignatureVerifier(signing_secret).is_valid_request(body, headers)
    except (ValueError, TypeError, OverflowError):
        return False


def matters(payload: Payload) -> bool:
    event = event_of(payload)
    kind = kind_of(event)
    if kind in USER_EVENTS:
        return bool(user_of(event))
    if kind in GROUP_EVENTS:
        return True
    channels = channels_of(event)
    if not channels or channels[0].startswith("D") or event.get("channel_type") in ("im", "mpim", "app_home"):
        return False
    if kind != "message":
        return kind in CHANNEL_EVENTS | NOTICES
    bots = [grant.get("user_id") for grant in records(payload.get("authorizations")) if flag(grant.get("is_bot"))]
    if (author := string(message_of(event).get("user"))) and author in bots:
        return False
    history = MessageHistory()
    # An edit matters even when it leaves nothing.
    return history.add(event, "-") and bool(history.deleted or is_edit(event) or any(history.current()))


def revocations(payload: Payload, cursor: str) -> list[ConnectorEvent]:
    """The access that the payload takes away. That is safe to apply without asking Slack."""
    return revoked(payload, tenant) if (tenant := SlackCursor.parse(cursor).tenant) else []


def revoked(payload: Payload, tenant: str) -> list[ConnectorEvent]:
    if not matters(payload) or not is_for(payload, tenant):
        return []
    event = event_of(payload)
    kind, subteam = kind_of(event), record(event.get("subteam"))
    if kind == "user_change":
        # A foreign team id alone is no sign of a guest: on Enterprise Grid, employees have one too.
        found = account({**record(event.get("user")), "team_id": tenant}, tenant)
        return [found] if found and found.status != "employee" else []
    if kind in ("channel_deleted", "group_deleted"):
        channel = channels_of(event)[0]
        return [Acl(key=acl_key(tenant, channel), label=f"#{channel}", principals=frozenset())]
    if kind in ("channel_archive", "group_archive"):
        return [AclFrozen(key=acl_key(tenant, channels_of(event)[0]))]
    if kind == "member_left_channel":
        key, gone = acl_key(tenant, channels_of(event)[0]), principals(tenant, [user_of(event)])
    elif kind == "channel_convert_to_private":
        key, gone = acl_key(tenant, channels_of(event)[0]), frozenset({EMPLOYEES})
    elif kind == "subteam_members_changed":
        key, gone = (
            group_key(tenant, string(event.get("subteam_id"))),
            principals(tenant, array(event.get("removed_users"))),
        )
    elif kind == "subteam_updated" and flag(subteam.get("date_delete")):
        key, gone = group_key(tenant, string(subteam.get("id"))), principals(tenant, array(subteam.get("users")))
    else:
        return []
    return [AccessRevoked(key=key, principals=gone)] if gone else []


def is_for(payload: Payload, tenant: str) -> bool:
    """An app that is installed in several workspaces gets the events of all."""
    teams = [payload.get("team_id"), payload.get("context_team_id")]
    teams += [grant.get("team_id") for grant in records(payload.get("authorizations"))]
    return tenant in teams or not any(teams)


def event_of(payload: Payload) -> Record:
    return record(payload.get("event")) if payload.get("type", "event_callback") == "event_callback" else {}


def kind_of(event: Record) -> str:
    return subtype if (subtype := string(event.get("subtype"))) in NOTICES else string(event.get("type"))


def is_edit(event: Record) -> bool:
    return event.get("subtype") == "message_changed"


def message_of(event: Record) -> Record:
    """The message as it is after the event. A deleted one is a tombstone."""
    if event.get("subtype") == "message_deleted":
        ts = timestamp(event.get("deleted_ts")) or timestamp(record(event.get("previous_message")).get("ts"))
        return {"subtype": "tombstone", "ts": ts}
    message = record(event.get("message")) if is_edit(event) else event
    return {**message, "ts": timestamp(message.get("ts"))}


def user_of(event: Record) -> str:
    return _id(event.get("user"))


def channels_of(event: Record) -> list[str]:
    return [key for name in ("channel", "old_channel_id", "new_channel_id") if (key := _id(event.get(name)))]


def _id(value: object) -> str:
    """Some events give an id, and others the whole object."""
    return string(value, record(value).get("id"))
