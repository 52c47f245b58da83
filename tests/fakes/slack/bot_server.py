"""The stand-in for Slack, with what a bot needs: it enforces Block Kit's limits, and records who can see what."""

import hashlib
import hmac
import json
import time
from dataclasses import dataclass, replace
from urllib.parse import urlencode

from tests.fakes.slack.methods import Refusal
from tests.fakes.slack.slack_server import SIGNING_SECRET, SlackServer
from tests.fakes.slack.workspace import BOT_USER


@dataclass(frozen=True, kw_only=True)
class BotMessage:
    """One message of the bot's. An ephemeral one is for `only` one user."""

    channel: str
    sent: dict
    blocks: list
    ts: str = ""
    only: str = ""
    event: dict | None = None  # what Slack would send the bot about it

    @property
    def text(self):
        return "\n".join([self.sent["text"], *(text["text"] for text in texts(self.blocks))])

    @property
    def buttons(self):
        rows = [block["elements"] for block in self.blocks if block["type"] == "actions"]
        return {element["text"]["text"]: element for row in rows for element in row}


def texts(value):
    """Every text object and piece of rich text in some blocks."""
    return of_type(value, "plain_text", "mrkdwn", "raw_text", "text", "link")


def of_type(value, *types):
    if isinstance(value, dict) and value.get("type") in types:
        yield value
    elif isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from of_type(child, *types)


class BotServer(SlackServer):
    def __init__(self):
        super().__init__()
        self.scopes |= {"app_mentions:read", "chat:write", "commands", "im:history"}
        self.said, self.forms = [], []
        self.withdrawn = []  # what it said, and then changed or deleted
        self.facts = {}  # further fields of conversations.info, by channel
        self._responses, self._triggers = {}, {}

    def seen_by(self, user):
        address = self.users[user]["profile"].get("email")
        posts = [*self.withdrawn, *self.said]
        return [post for post in posts if (post.only == user if post.only else address in self.readers(post.channel))]

    # What people do. Each gives the payloads that Slack would send.

    def direct_channel(self, user):
        found = (key for key, room in self.rooms.items() if room.direct == "im" and user in room.members)
        return next(found, None) or self.add_channel("dm", [user], direct="im").id

    def write(self, user, text, **fields):
        self.need("im:history")
        return self.post(self.direct_channel(user), user, text, **fields)

    def mention(self, channel, user, text, **fields):
        """A mention comes twice: as a message, and as itself."""
        self.need("app_mentions:read")
        posted = self.post(channel, user, f"<@{BOT_USER}> {text}", **fields)
        event = {name: value for name, value in posted["event"].items() if name not in ("channel_type", "event_ts")}
        return posted, self._event(posted.id, **event | {"type": "app_mention"})

    def command(self, channel, user, text):
        self.need("commands")
        where = {"team_id": self.team, "channel_id": channel, "user_id": user}
        return {"command": "/bible", "text": text, **where, **self._handles(channel, user)}

    def click(self, said, user, label):
        pressed = {name: said.buttons[label][name] for name in ("type", "action_id", "value")}
        return self._interaction("block_actions", user, actions=[pressed], **self._handles(said.channel, user))

    def submit(self, user, text):
        view = next(view for owner, view in reversed(self.forms) if owner == user)
        (field,) = (block for block in view["blocks"] if block["type"] == "input")
        state = {"values": {field["block_id"]: {field["element"]["action_id"]: {"value": text}}}}
        return self._interaction("view_submission", user, view={**view, "state": state})

    def sign_form(self, payload, *, secret=SIGNING_SECRET):
        body = urlencode(payload if "command" in payload else {"payload": json.dumps(payload)}).encode()
        moment = str(int(time.time()))
        digest = hmac.new(secret.encode(), f"v0:{moment}:".encode() + body, hashlib.sha256).hexdigest()
        signed = {"X-Slack-Request-Timestamp": moment, "X-Slack-Signature": f"v0={digest}"}
        return body, {"Content-Type": "application/x-www-form-urlencoded", **signed}

    def _interaction(self, kind, user, **fields):
        person = {"id": user, "team_id": self.users[user]["team_id"]}
        return {"type": kind, "team": {"id": self.team}, "user": person, **fields}

    def _handles(self, channel, user):
        hook, trigger = self._id("respond-"), self._id("trigger")
        self._responses[hook], self._triggers[trigger] = [(channel, user)] * 5, user
        return {"response_url": f"{self.url}/api/{hook}", "trigger_id": trigger}

    # What the bot does

    def api_conversations_info(self, query):
        return {"channel": super().api_conversations_info(query)["channel"] | self.facts.get(query["channel"], {})}

    def api_chat_postMessage(self, query):
        self.need("chat:write")
        channel = self.direct_channel(query["channel"]) if query["channel"] in self.users else query["channel"]
        if channel not in self.rooms or BOT_USER not in self.rooms[channel].members:
            raise Refusal("not_in_channel" if channel in self.rooms else "channel_not_found")
        blocks = checked(json.loads(query["blocks"]))
        thread = {"thread_ts": query["thread_ts"]} if "thread_ts" in query else {}
        event = self.post(channel, BOT_USER, query["text"], blocks=blocks, **thread)
        self.said.append(BotMessage(channel=channel, sent=query, blocks=blocks, ts=event.id, event=event))
        return {"channel": channel, "ts": event.id}

    def api_chat_update(self, query):
        blocks = checked(json.loads(query["blocks"]))
        if len(query["text"]) > 4000:
            raise Refusal("msg_too_long")
        old = self._withdraw(query)
        self.change(old.channel, old.ts, text=query["text"], blocks=blocks)
        self.said.append(replace(old, sent=old.sent | query, blocks=blocks))
        return {"channel": old.channel, "ts": old.ts}

    def api_chat_delete(self, query):
        old = self._withdraw(query)
        self.delete(old.channel, old.ts)
        return {"channel": old.channel, "ts": old.ts}

    def _withdraw(self, query):
        """Only the bot's own messages can be changed, and a user's id does not stand for their DM here."""
        self.need("chat:write")
        if query["channel"] not in self.rooms:
            raise Refusal("channel_not_found")
        old = next((post for post in self.said if (post.channel, post.ts) == (query["channel"], query["ts"])), None)
        if old is None:
            raise Refusal("message_not_found")
        self.said.remove(old)
        self.withdrawn.append(old)
        return old

    def api_views_open(self, query):
        view = json.loads(query["view"])
        if query["trigger_id"] not in self._triggers:
            raise Refusal("invalid_trigger_id")
        if len(view["title"]["text"]) > 24:
            raise Refusal("invalid_arguments")
        checked(view["blocks"])
        self.forms.append((self._triggers.pop(query["trigger_id"]), {**view, "id": self._id("V")}))
        return {}

    def _api(self, call):
        if call.method not in self._responses:
            return super()._api(call)
        try:
            (channel, user), blocks = self._responses[call.method].pop(), checked(call.query["blocks"])
        except (IndexError, Refusal):
            return 404, {}, b"used_url"
        # Unless told otherwise, the response to a click replaces the message, for all who can see that.
        private = call.query.get("response_type") == "ephemeral" and call.query.get("replace_original") is False
        self.said.append(BotMessage(channel=channel, sent=call.query, blocks=blocks, only=user if private else ""))
        return 200, {}, b"ok"


def checked(blocks):
    if len(json.dumps(blocks, ensure_ascii=False)) > 13_200:
        raise Refusal("msg_blocks_too_long")
    fitting = [0 < len(blocks) <= 50, len([*of_type(blocks, "table")]) <= 1]
    for block in blocks:
        most = 150 if block["type"] == "header" else 3000
        fitting += [0 < len(text["text"]) <= most for text in of_type(block, "plain_text", "mrkdwn")]
        fitting += [bool(text["text"]) for text in texts(block)]
        fitting += [bool(section["elements"]) for section in of_type(block, "rich_text_section")]
        fitting += map(_list_fits, of_type(block, "rich_text_list"))
        fitting.append(block["type"] != "table" or _table_fits(block))
        fitting.append(block["type"] != "context" or 0 < len(block["elements"]) <= 10)
    if not all(fitting):
        raise Refusal("invalid_blocks")
    return blocks


def _list_fits(element):
    """A list holds only sections, so a nested one is the next list with a greater indent."""
    flat = {item["type"] for item in element["elements"]} == {"rich_text_section"}
    placed = 0 <= element.get("indent", 0) <= 8 and element.get("offset", 0) >= 0
    return flat and placed and element["style"] in ("bullet", "ordered")


def _table_fits(block):
    rows = block["rows"]
    return (
        0 < len(rows) <= 100
        and all(0 < len(row) <= 20 for row in rows)
        and all(cell["type"] in ("raw_text", "raw_number", "rich_text") for row in rows for cell in row)
        and len(block.get("column_settings", [])) <= 20
        and sum(len(text["text"]) for text in texts(rows)) <= 10_000
    )
