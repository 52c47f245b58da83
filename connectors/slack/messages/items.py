"""Turns a Slack message into the item that is stored."""

import json
import re
from datetime import UTC, datetime

from connectors.slack.directory import Channel, Directory
from connectors.slack.fields import Record, one_line, record, records, string, timestamp
from connectors.slack.messages.forwards import without_copy
from connectors.slack.messages.mrkdwn import without_channel_labels
from schema.events import SLACK_MESSAGE, Item

# These change while the message does not, and each change would be a new revision.
_VOLATILE = frozenset(
    {
        "bot_profile",
        "comments_count",
        "is_locked",
        "is_starred",
        "last_read",
        "latest_reply",
        "num_stars",
        "pinned_info",
        "pinned_to",
        "reactions",
        "replies",
        "reply_count",
        "reply_users",
        "reply_users_count",
        "saved",
        "subscribed",
        "unread_count",
        "user_profile",
    }
)
# Copies of other text, which would outlive its deletion, and the other places where a file was shared.
_COPIED_ELSEWHERE = frozenset(
    {"channels", "groups", "ims", "original", "previous", "previous_message", "root", "shares"}
)
_LEFT_OUT = _VOLATILE | _COPIED_ELSEWHERE
# Other sites use `t` too, as for a place in a video.
_TOKEN = re.compile(
    r"(?:(https?://(?:[\w-]+\.)*slack(?:-files|-gov)?\.com/[^\s?|<>]*)\?t=|([?&])t=xox)[\w%.-]*(&(?:amp;)?)?"
)
_MENTION = re.compile(r'(?:<[@#]|"(?:user_id|channel_id)":")(\w+)')
_GROUP = re.compile(r"<!subteam\^(\w+)\|@?([\w.-]+)>")
_ENCODER = json.JSONEncoder(sort_keys=True, separators=(",", ":"))


def message_key(directory: Directory, channel: Channel, ts: str) -> str:
    return f"{directory.acl_key(channel)}:{ts}"


def message_item(
    message: Record, *, directory: Directory, channel: Channel, host: str, scope: str, edited_at: float
) -> Item:
    """`message["ts"]` must be a usable ts. `host` is where permalinks point."""
    ts, thread = message["ts"], timestamp(message.get("thread_ts"))
    url = f"https://{host}/archives/{channel.id}/p{ts.replace('.', '')}"
    details = {"ts": ts}
    if thread:
        details["thread"] = thread
        if thread != ts:
            url += f"?thread_ts={thread}&cid={channel.id}"
    author, is_bot = _author(message, directory)
    if is_bot:
        details["bot"] = "true"
    return Item(
        key=message_key(directory, channel, ts),
        kind="message",
        content=_content(message, directory, channel),
        media_type=SLACK_MESSAGE,
        origin=directory.acl_key(channel),
        path=channel.name,
        url=url,
        scope=scope,
        acl=directory.acl_key(channel),
        edited_at=edited_at,
        author=author or None,
        authored_at=datetime.fromtimestamp(float(ts), UTC),
        details=details,
        places=(channel.name, channel.id),
    )


def _author(message: Record, directory: Directory) -> tuple[str, bool]:
    user = string(message.get("user"), record(message.get("comment")).get("user"))
    # An app that posts in a person's name leaves a bot_id too.
    by_app = bool(message.get("bot_id")) and not directory.is_person(user)
    if by_app or message.get("subtype") == "bot_message" or directory.is_bot(user):
        profile = record(message.get("bot_profile"))
        return one_line(message.get("username"), profile.get("name"), directory.user_name(user)), True
    profile = record(message.get("user_profile"))
    names = profile.get("real_name"), profile.get("display_name"), profile.get("name")
    return one_line(directory.user_name(user), *names, user), False


def _content(message: Record, directory: Directory, channel: Channel) -> bytes:
    if "attachments" in message:
        message = {**message, "attachments": [*map(without_copy, records(message["attachments"]))]}
    stable = _stable(message)
    serialised = _ENCODER.encode(stable)
    # Of two names for one group, the later in the message counts.
    names = dict(_GROUP.findall(json.dumps(stable))) if "<!subteam^" in serialised else {}
    for key in _MENTION.findall(serialised):
        if name := directory.user_name(key):
            names[key] = name
        elif (mentioned := directory.channel(key)) and (not mentioned.private or mentioned.id == channel.id):
            names[key] = mentioned.name
    serialised = without_channel_labels(serialised, keep=names)
    # The store finds the names at the end, to take out a channel's when that is made private.
    return f'{{"message":{serialised},"names":{_ENCODER.encode(names)}}}'.encode()


def _stable(value: object) -> object:
    if isinstance(value, dict):
        return {key: _stable(child) for key, child in value.items() if key not in _LEFT_OUT}
    if isinstance(value, list):
        return [_stable(entry) for entry in value]
    if isinstance(value, str) and "t=" in value:
        return _TOKEN.sub(_without_token, value)
    return value


def _without_token(match: re.Match[str]) -> str:
    address, separator, more = match.groups()
    return (address or "") + ((separator or "?") if more else "")
