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
from schema.events import account_principal
from schema.source_options import SlackOptions, SlackSecrets

MAX_RESPONSES = 5  # that Slack accepts on one response_url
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
            posted = self.client.call(
                "chat.postMessage",
                channel=channel,
                text=part["text"],
                blocks=json.dumps(part["blocks"]),
                parse="none",
                unfurl_links="false",
                unfurl_media="false",
                **({"thread_ts": thread} if thread else {}),
            )
            channel, thread = string(posted.get("channel"), channel), thread or string(posted.get("ts"))
        return channel, thread

    def reply_privately(self, user: str, url: str, message: BotMessage) -> None:
        """Replies to one user only: in place if the response URL allows it, and otherwise by DM."""
        parts = message.parts()
        if not (self._is_slacks(url) and len(parts) <= MAX_RESPONSES and all(_respond(url, part) for part in parts)):
            self.post(user, message)

    def _is_slacks(self, url: str) -> bool:
        try:
            target, api = urlsplit(url), urlsplit(self.client.url)
        except ValueError:
            return False
        own = target.scheme == "https" and "@" not in target.netloc and target.netloc.endswith(_OWN_HOSTS)
        return own or target[:2] == api[:2]


def _respond(url: str, part: Record) -> bool:
    options = {"response_type": "ephemeral", "replace_original": False, "unfurl_links": False, "unfurl_media": False}
    try:
        return WebhookClient(url, logger=SILENT, retry_handlers=[]).send_dict(part | options).status_code == 200
    except (OSError, HTTPException, SlackClientError, ValueError):
        return False
