"""A Slack workspace in memory: its mutators, the events that they cause, and what ought to be stored of it.

See tests/fakes/slack/slack_server.py for usage. Nothing here is shared with the connector.
"""

import itertools
import threading
import time
from bisect import insort
from dataclasses import dataclass, field
from functools import wraps

TEAM, BOT_USER, BOT_ID = "T0ACME", "UBOT", "B0BIBLE"
READABLE = (".md", ".markdown", ".txt", ".text", ".html", ".htm", ".csv", ".tsv", ".pdf", ".docx", ".pptx", ".xlsx")


@dataclass(kw_only=True)
class FakeChannel:
    id: str
    name: str
    private: bool
    members: set
    archived: bool = False
    shared: bool = False
    direct: str = ""  # im or mpim
    messages: dict = field(default_factory=dict)  # by ts
    timeline: list = field(default_factory=list)  # the ts of what history shows, in order
    threads: dict = field(default_factory=dict)  # the replies' ts, by the parent's


class Payload(dict):
    """An Events API envelope. `id` is what the mutator made or changed: a user, channel or group id, or a ts."""

    id = ""


def mutator(method):
    @wraps(method)
    def locked(self, *arguments, **options):
        with self.lock:
            return method(self, *arguments, **options)

    return locked


class FakeSlackWorkspace:
    url = ""

    def __init__(self):
        self.lock = threading.RLock()
        self.team = TEAM
        self.organisation = ""  # on Enterprise Grid
        self.users = {BOT_USER: {"id": BOT_USER, "team_id": TEAM, "name": "bible", "is_bot": True, "profile": {}}}
        self.rooms, self.groups, self.files = {}, {}, {}
        self.hidden_before = 0  # the free plan's limit, as a time
        self._numbers, self._clock = itertools.count(1), 0

    # People

    @mutator
    def add_user(self, name, *, guest=False, outsider=False, teams=None):
        """Their address is name@example.com, or name@partner.example for a Slack Connect outsider.

        On Enterprise Grid, `teams` are the workspaces that they belong to, their first one first.
        """
        key, domain = self._id("U"), "partner.example" if outsider else "example.com"
        profile = {"real_name": name.title(), "email": f"{name}@{domain}"}
        team = "T0PARTNER" if outsider else teams[0] if teams else self.team
        self.users[key] = {
            "id": key,
            "team_id": team,
            "name": name,
            "deleted": False,
            "is_restricted": guest,
            "profile": profile,
        }
        if self.organisation and not outsider:
            self.users[key]["enterprise_user"] = {
                "id": key,
                "enterprise_id": self.organisation,
                "teams": teams or [team],
            }
        return self._event(key, type="user_change" if outsider else "team_join", user=self.users[key])

    @mutator
    def change_user(self, user, **fields):
        self.users[user] = {**self.users[user], **fields}
        return self._event(user, type="user_change", user=self.users[user])

    def deactivate(self, user):
        return self.change_user(user, deleted=True)

    def reactivate(self, user):
        return self.change_user(user, deleted=False)

    def make_guest(self, user, guest=True):
        return self.change_user(user, is_restricted=guest)

    def rename_user(self, user, name):
        return self.change_user(user, profile={**self.users[user]["profile"], "real_name": name})

    @mutator
    def set_group(self, handle, members):
        old = self.groups.get(handle)
        key = old["id"] if old else self._id("S")
        self.groups[handle] = group = {"id": key, "handle": handle, "date_delete": 0, "users": sorted(members)}
        if not old or old["date_delete"]:
            return self._event(key, type="subteam_updated" if old else "subteam_created", subteam=group)
        added, removed = sorted({*members} - {*old["users"]}), sorted({*old["users"]} - {*members})
        return self._event(
            key, type="subteam_members_changed", subteam_id=key, added_users=added, removed_users=removed
        )

    @mutator
    def disable_group(self, handle):
        self.groups[handle] = group = {**self.groups[handle], "date_delete": int(time.time())}
        return self._event(group["id"], type="subteam_updated", subteam=group)

    # Channels

    @mutator
    def add_channel(self, name, members=(), *, private=False, bot=True, shared=False, direct=""):
        key = self._id("D" if direct == "im" else "C")
        inside = {*members, BOT_USER} if bot else {*members}
        self.rooms[key] = FakeChannel(
            id=key, name=name, private=private or bool(direct), members=inside, shared=shared, direct=direct
        )
        if self.rooms[key].private:
            return self._membership("member_joined_channel", key, BOT_USER, key)
        return self._event(key, type="channel_created", channel={"id": key, "name": name})

    @mutator
    def join(self, channel, user):
        self.rooms[channel].members.add(user)
        self._add(channel, {"subtype": "channel_join", "user": user, "text": f"<@{user}> has joined the channel"})
        return self._membership("member_joined_channel", channel, user, user)

    @mutator
    def leave(self, channel, user):
        self.rooms[channel].members.discard(user)
        return self._membership("member_left_channel", channel, user, user)

    def invite_bot(self, channel):
        return self.join(channel, BOT_USER)

    @mutator
    def kick_bot(self, channel):
        self.rooms[channel].members.discard(BOT_USER)
        return self._event(channel, type=self._about(channel, "left"), channel=channel)

    @mutator
    def rename(self, channel, name):
        self.rooms[channel].name = name
        return self._event(channel, type=self._about(channel, "rename"), channel={"id": channel, "name": name})

    @mutator
    def make_private(self, channel, private=True):
        self.rooms[channel].private = private
        subtype = "channel_convert_to_private" if private else "channel_convert_to_public"
        return self._posted(channel, self._add(channel, {"subtype": subtype, "text": "changed this channel's privacy"}))

    @mutator
    def archive(self, channel):
        """The bot is removed. So is everyone else from a public channel, while a private one keeps its people."""
        room = self.rooms[channel]
        room.archived, room.members = True, room.members - {BOT_USER} if room.private else set()
        return self._event(channel, type=self._about(channel, "archive"), channel=channel)

    @mutator
    def unarchive(self, channel):
        self.rooms[channel].archived = False
        return self._event(channel, type=self._about(channel, "unarchive"), channel=channel)

    @mutator
    def delete_channel(self, channel):
        kind = self._about(channel, "deleted")
        del self.rooms[channel]
        return self._event(channel, type=kind, channel=channel)

    @mutator
    def change_id(self, channel):
        room = self.rooms.pop(channel)
        room.id = self._id("C")
        self.rooms[room.id] = room
        return self._event(room.id, type="channel_id_changed", old_channel_id=channel, new_channel_id=room.id)

    # Messages

    @mutator
    def post(self, channel, user, text, *, ago=0, **fields):
        """`ago` is in days. Without a user, it is a webhook's message."""
        author = {"user": user, "team": self.team} if user else {"subtype": "bot_message", "bot_id": "B0HOOK"}
        if user == BOT_USER:
            author["bot_id"] = BOT_ID
        return self._posted(channel, self._add(channel, {**author, "text": text, **fields}, ago))

    def reply(self, channel, thread, user, text, *, broadcast=False, **fields):
        return self.post(
            channel, user, text, thread_ts=thread, **fields, **({"subtype": "thread_broadcast"} if broadcast else {})
        )

    @mutator
    def attach(self, channel, user, name, content, *, text="", file=None, **fields):
        """Posts a message with one file. `file` overrides fields of the file's record."""
        key = self._id("F")
        self.files[key] = content.encode() if isinstance(content, str) else content
        described = {
            "id": key,
            "name": name,
            "title": name,
            "mode": "hosted",
            "file_access": "visible",
            "size": len(self.files[key]),
            "url_private": f"{self.url}/files-pri/{key}/download",
            "permalink": f"https://acme.slack.com/files/{user}/{key}",
        }
        return self.post(channel, user, text, files=[described | (file or {})], **fields)

    @mutator
    def edit(self, channel, ts, text):
        return self.change(channel, ts, text=text, edited={"user": "U0", "ts": self._ts()})

    @mutator
    def delete_file(self, channel, ts):
        files = self.rooms[channel].messages[ts].get("files", [])
        for file in files:
            self.files.pop(file["id"], None)
        return self.change(channel, ts, files=[{"id": file["id"], "mode": "tombstone"} for file in files])

    @mutator
    def change(self, channel, ts, **fields):
        """Changes a message without marking it as edited, as an unfurl does."""
        room = self.rooms[channel]
        previous = self.shown(room, ts)
        room.messages[ts] = {**room.messages[ts], **fields}
        return self._changed(room, ts, previous)

    @mutator
    def delete(self, channel, ts):
        """A parent with replies leaves a tombstone."""
        room = self.rooms[channel]
        previous = self.shown(room, ts)
        if room.threads.get(ts):
            room.messages[ts] = {
                "type": "message",
                "subtype": "tombstone",
                "ts": ts,
                "user": "USLACKBOT",
                "text": "This message was deleted.",
            }
            return self._changed(room, ts, previous)
        thread = room.messages.pop(ts).get("thread_ts")
        if ts in room.timeline:
            room.timeline.remove(ts)
        if thread:
            room.threads[thread].remove(ts)
            if not room.threads[thread] and room.messages[thread].get("subtype") == "tombstone":
                self.delete(channel, thread)
        return self._message_event(
            room, ts, subtype="message_deleted", ts=self._ts(), deleted_ts=ts, previous_message=previous
        )

    @mutator
    def fill(self, channel, user, count):
        """Many messages at once, a minute apart and older than any other."""
        room = self.rooms[channel]
        first = int(float(room.timeline[0]) if room.timeline else time.time()) - 60 * (count + 1)
        stamps = [f"{first + 60 * number}.000100" for number in range(count)]
        room.messages |= {ts: {"type": "message", "ts": ts, "user": user, "text": f"Note {ts}"} for ts in stamps}
        room.timeline[:0] = stamps

    def shown(self, room, ts):
        """A message as the Web API gives it."""
        message = room.messages[ts]
        if replies := room.threads.get(ts):
            authors = sorted({room.messages[reply].get("user", "") for reply in replies})
            return {
                **message,
                "thread_ts": ts,
                "reply_count": len(replies),
                "latest_reply": replies[-1],
                "reply_users": authors,
            }
        if thread := message.get("thread_ts"):
            return {**message, "parent_user_id": room.messages[thread].get("user")}
        return message

    # Oracles. They take the channels that the bot is in, so after a sync they count those that it joined.

    def read_channels(self):
        return [key for key, room in self.rooms.items() if BOT_USER in room.members and not room.direct]

    def key(self, channel, *more):
        """The key of a channel's ACL; with a ts, of a message; with a file id too, of a file."""
        return ":".join(("slack", self.team, channel, *more))

    def expected_messages(self):
        """The text of each message that ought to be stored, by key."""
        return {self.key(channel, posted["ts"]): posted["text"] for channel, posted in self._content()}

    def expected_files(self):
        """The bytes of each file that ought to be stored, by key."""
        return {
            self.key(channel, posted["ts"], file["id"]): self.files[file["id"]]
            for channel, posted in self._content()
            for file in posted.get("files", ())
            if file["mode"] == "hosted" and file["name"].lower().endswith(READABLE)
        }

    def readers(self, channel):
        """The addresses of those whom Slack lets read a channel."""
        room = self.rooms[channel]
        return {
            user["profile"]["email"]
            for key, user in self.users.items()
            if not user.get("is_bot") and not user["deleted"]
            if key in room.members or not (room.private or user["is_restricted"] or not self.belongs(user))
        }

    def belongs(self, user):
        return self.team in user.get("enterprise_user", {}).get("teams", [user["team_id"]])

    def _content(self):
        for channel in self.read_channels():
            for posted in self.rooms[channel].messages.values():
                said = posted.get("subtype") in (None, "bot_message", "thread_broadcast", "me_message")
                if (
                    said
                    and posted.get("user") != BOT_USER
                    and (posted["text"] or posted.get("files") or posted.get("attachments"))
                ):
                    yield channel, posted

    def _id(self, prefix):
        return f"{prefix}{next(self._numbers):06}"

    def _ts(self, ago=0):
        self._clock = max(self._clock + 1, time.time_ns() // 1000)
        whole, micro = divmod(self._clock - int(ago * 86400) * 10**6, 10**6)
        return f"{whole}.{micro:06}"

    def _add(self, channel, fields, ago=0):
        room, ts = self.rooms[channel], self._ts(ago)
        room.messages[ts] = {"type": "message", "ts": ts, **fields}
        if thread := fields.get("thread_ts"):
            insort(room.threads.setdefault(thread, []), ts)
        if not thread or fields.get("subtype") == "thread_broadcast":
            insort(room.timeline, ts)
        return ts

    def _about(self, channel, what):
        return f"{'group' if self.rooms[channel].private else 'channel'}_{what}"

    def _membership(self, kind, channel, user, subject):
        return self._event(
            subject, type=kind, channel=channel, user=user, channel_type="G" if self.rooms[channel].private else "C"
        )

    def _posted(self, channel, ts):
        message = self.rooms[channel].messages[ts]
        return self._message_event(
            self.rooms[channel], ts, **({"subtype": "file_share"} if "files" in message else {}) | message
        )

    def _changed(self, room, ts, previous):
        message = {**self.shown(room, ts), "source_team": self.team, "user_team": self.team}
        return self._message_event(
            room, ts, subtype="message_changed", ts=self._ts(), hidden=True, message=message, previous_message=previous
        )

    def _message_event(self, room, subject, **fields):
        kind = room.direct or ("group" if room.private else "channel")
        return self._event(subject, **{"type": "message", **fields}, channel=room.id, channel_type=kind)

    def _event(self, subject, **event):
        payload = Payload(
            type="event_callback",
            team_id=self.team,
            event_id=self._id("Ev"),
            event_time=int(time.time()),
            authorizations=[{"team_id": self.team, "user_id": BOT_USER, "is_bot": True}],
            event={**event, "event_ts": self._ts()},
        )
        payload.id = subject
        return payload
