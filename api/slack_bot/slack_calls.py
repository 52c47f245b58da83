"""The bot's calls to Slack."""

import json
from collections.abc import Callable
from functools import cached_property
from http.client import HTTPException
from urllib.parse import urlsplit

from slack_sdk.errors import SlackClientError
from slack_sdk.webhook import WebhookClient

from api.slack_bot.block_kit import BotMessage
from connectors.slack.directory import PROVIDER
from connectors.slack.fields import Record, record, string
from connectors.slack.live.api.client import SILENT, SlackClient
from connectors.slack.live.api.identity import TokenIdentity, identify
from connectors.slack.live.api.retries import CallError
from schema.events import account_principal
from schema.source_options import SlackOptions, SlackSecrets

MAX_RESPONSES = 5  # that Slack accepts on one response_url
_REFUSED_BLOCKS = ("invalid_blocks", "invalid_attachments", "msg_blocks_too_long")
_OWN_HOSTS = (".slack.com", ".slack-gov.com")


class BotClient:
    """A Slack client for the bot. Its methods raise CallError, or SourceError if no call can succeed."""

    def __init__(self, options: SlackOptions, secrets: SlackSecrets, sleep: Callable[[float], None]) -> None:
        self.client = SlackClient(options.api_url, secrets.token, sleep)

    @cached_property
    def identity(self) -> TokenIdentity:
        return identify(self.client)

    def principal(self, user: str) -> str:
        return account_principal(PROVIDER, self.identity.tenant, user)

    def user(self, user: str) -> Record:
        return record(self.client.call("users.info", user=user).get("user"))

    def post(self, channel: str, message: BotMessage, thread: str = "") -> tuple[str, str]:
        """Posts to a channel, or by DM if given a user's id. Returns the channel and thread of the message."""
        for part in message.parts():
            try:
                channel, ts = self.post_part(channel, part, thread)
            except CallError as error:
                if message.fallback and error.code in _REFUSED_BLOCKS:
                    return self.post(channel, message.fallback, thread)
                raise
            thread = thread or ts
        return channel, thread

    def post_part(self, channel: str, part: Record, thread: str) -> tuple[str, str]:
        """Posts one message, and returns its channel and timestamp."""
        posted = self.client.call(
            "chat.postMessage",
            channel=channel,
            **_content(part),
            unfurl_links="false",
            unfurl_media="false",
            **({"thread_ts": thread} if thread else {}),
        )
        return string(posted.get("channel"), channel), string(posted.get("ts"))

    def update(self, channel: str, ts: str, part: Record) -> None:
        self.client.call("chat.update", channel=channel, ts=ts, **_content(part))

    def delete(self, channel: str, ts: str) -> None:
        self.client.call("chat.delete", channel=channel, ts=ts)

    def reply_privately(self, user: str, url: str, message: BotMessage, *, used: int = 0) -> tuple[str, str] | None:
        """Replies to one user only: in place if the response URL allows it, and otherwise by DM, as `post` does."""
        return None if self.respond(url, message, used=used) else self.post(user, message)

    def respond(self, url: str, message: BotMessage, *, used: int = 0) -> bool:
        """Whether the message could be shown through a response URL that has been `used` so many times."""
        parts = message.parts()
        return (
            self._is_slacks(url) and used + len(parts) <= MAX_RESPONSES and all(_respond(url, part) for part in parts)
        )

    def _is_slacks(self, url: str) -> bool:
        try:
            target, api = urlsplit(url), urlsplit(self.client.url)
        except ValueError:
            return False
        own = target.scheme == "https" and "@" not in target.netloc and target.netloc.endswith(_OWN_HOSTS)
        return own or target[:2] == api[:2]


def _content(part: Record) -> dict[str, str]:
    return {"text": part["text"], "blocks": json.dumps(part["blocks"]), "parse": "none"}


def _respond(url: str, part: Record) -> bool:
    options = {"response_type": "ephemeral", "replace_original": False, "unfurl_links": False, "unfurl_media": False}
    try:
        return WebhookClient(url, logger=SILENT, retry_handlers=[]).send_dict(part | options).status_code == 200
    except (OSError, HTTPException, SlackClientError, ValueError):
        return False
