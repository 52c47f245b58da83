"""The Web API's methods over the fake workspace, each as strict as Slack's."""

import itertools
from bisect import bisect_left, bisect_right

from tests.fakes.slack.workspace import BOT_ID, BOT_USER, FakeSlackWorkspace

SCOPES = frozenset(
    {f"{kind}:{what}" for kind in ("channels", "groups") for what in ("read", "history")}
    | {"channels:join", "files:read", "usergroups:read", "users:read", "users:read.email"}
)


class Refusal(Exception):
    def __init__(self, error, **more):
        self.reply = {"ok": False, "error": error, **more}


class FakeSlackApi(FakeSlackWorkspace):
    def __init__(self, page_size):
        super().__init__()
        self.scopes, self.used_scopes = set(SCOPES), set()
        self.page_size = page_size  # the most that a page holds, whatever was asked for
        self.empty_pages = False  # whether every other page is empty
        self.ignore_bounds = False  # whether history disregards oldest and latest
        self._cursors, self._serial = {}, itertools.count()

    def expire_cursors(self):
        self._cursors.clear()

    def need(self, scope):
        self.used_scopes.add(scope)
        if scope not in self.scopes:
            raise Refusal("missing_scope", needed=scope, provided=",".join(sorted(self.scopes)))

    def api_auth_test(self, _):
        return {
            "url": "https://acme.slack.com/",
            "team": "Acme",
            "team_id": self.team,
            "user_id": BOT_USER,
            "bot_id": BOT_ID,
            **({"enterprise_id": self.organisation} if self.organisation else {}),
        }

    def api_users_list(self, query):
        self.need("users:read")
        listed = (key for key, user in self.users.items() if key == BOT_USER or self.belongs(user))
        keys, more = self._page(query, sorted(listed))
        return {"members": [self._user(key) for key in keys], **more}

    def api_users_info(self, query):
        self.need("users:read")
        if query.get("user") not in self.users:
            raise Refusal("user_not_found")
        return {"user": self._user(query["user"])}

    def api_users_lookupByEmail(self, query):
        self.need("users:read.email")
        for key, user in self.users.items():
            if user["profile"].get("email") == query.get("email") and not user["deleted"]:
                return {"user": self._user(key)}
        raise Refusal("users_not_found")

    def api_usergroups_list(self, query):
        self.need("usergroups:read")
        groups = [
            group for group in self.groups.values() if not group["date_delete"] or _is_on(query, "include_disabled")
        ]
        hidden = () if _is_on(query, "include_users") else ("users",)
        return {"usergroups": [{name: group[name] for name in group if name not in hidden} for group in groups]}

    def api_conversations_list(self, query):
        types = query.get("types", "public_channel").split(",")
        for kind in types:
            self.need({"public_channel": "channels:read", "private_channel": "groups:read"}.get(kind, f"{kind}:read"))
        keys = [
            key
            for key, room in sorted(self.rooms.items())
            if (room.direct or ("private_channel" if room.private else "public_channel")) in types
            if (BOT_USER in room.members or not room.private)
            and not (room.archived and _is_on(query, "exclude_archived"))
        ]
        keys, more = self._page(query, keys)
        return {"channels": [_described(self.rooms[key]) for key in keys], **more}

    def api_conversations_info(self, query):
        return {"channel": _described(self._room(query, "read"))}

    def api_conversations_members(self, query):
        keys, more = self._page(query, sorted(self._room(query, "read").members))
        return {"members": keys, **more}

    def api_conversations_join(self, query):
        self.need("channels:join")
        room = self._room(query, "read")
        if room.private or room.archived:
            raise Refusal("is_archived" if room.archived else "method_not_supported_for_channel_type")
        self.invite_bot(room.id)
        return {"channel": _described(room)}

    def api_conversations_history(self, query):
        room = self._room(query, "history")
        low, high = self._bounds({} if self.ignore_bounds else query, room.timeline)
        visible = bisect_left(room.timeline, self.hidden_before, key=float)
        keys, more = self._page(query, room.timeline, max(low, visible), high, backwards=True)
        limited = {"is_limited": True} if visible > low and not more["has_more"] else {}
        return {"messages": [self.shown(room, ts) for ts in keys], **more, **limited}

    def api_conversations_replies(self, query):
        room, thread = self._room(query, "history"), query.get("ts")
        if thread not in room.messages or float(thread) < self.hidden_before:
            raise Refusal("thread_not_found")
        replies = room.threads.get(thread, [])
        keys, more = self._page(query, replies, *self._bounds(query, replies))
        return {"messages": [self.shown(room, ts) for ts in (thread, *keys)], **more}

    def api_files_info(self, query):
        self.need("files:read")
        for room in self.rooms.values():
            for file in (file for message in room.messages.values() for file in message.get("files", ())):
                if file["id"] == query.get("file") and file["id"] in self.files:
                    return {"file": {**file, "file_access": "visible"}}
        raise Refusal("file_not_found")

    def _user(self, key):
        user = self.users[key]
        self.used_scopes.add("users:read.email")
        if "users:read.email" in self.scopes:
            return user
        return {**user, "profile": {name: value for name, value in user["profile"].items() if name != "email"}}

    def _room(self, query, what):
        room = self.rooms.get(query.get("channel"))
        if not room or (room.private and BOT_USER not in room.members):
            raise Refusal("channel_not_found")
        self.need(f"{room.direct or ('groups' if room.private else 'channels')}:{what}")
        if what == "history" and BOT_USER not in room.members:
            raise Refusal("not_in_channel")
        return room

    def _bounds(self, query, stamps):
        after, before = (bisect_left, bisect_right) if _is_on(query, "inclusive") else (bisect_right, bisect_left)
        low = after(stamps, float(query.get("oldest") or 0), key=float)
        return low, before(stamps, float(query.get("latest") or "inf"), key=float)

    def _page(self, query, keys, low=0, high=None, *, backwards=False):
        """A page of the sorted keys[low:high]. A cursor holds the last key given, so changes shift nothing."""
        high, last, was_empty = len(keys) if high is None else high, None, False
        if cursor := query.get("cursor"):
            if cursor not in self._cursors:
                raise Refusal("invalid_cursor")
            last, was_empty = self._cursors[cursor]
        if last and backwards:
            high = min(high, bisect_left(keys, last))
        elif last:
            low = max(low, bisect_right(keys, last))
        size = 0 if self.empty_pages and not was_empty else min(int(query.get("limit") or 100), self.page_size, 999)
        page = keys[max(low, high - size) : high][::-1] if backwards else keys[low : min(high, low + size)]
        following = f"cursor{next(self._serial)}=" if len(page) < high - low else ""
        if following:
            self._cursors[following] = (page[-1] if page else last, not page)
        return page, {"has_more": bool(following), "response_metadata": {"next_cursor": following}}


def _is_on(query, name):
    return query.get(name) in ("1", "true")


def _described(room):
    return {
        "id": room.id,
        "name": room.name,
        "is_private": room.private,
        "is_member": BOT_USER in room.members,
        "is_archived": room.archived,
        "is_ext_shared": room.shared,
        "is_im": room.direct == "im",
        "is_mpim": room.direct == "mpim",
    }
