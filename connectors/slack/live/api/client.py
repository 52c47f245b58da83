"""Calls Slack's Web API, with retries and paging."""

import logging
import re
from collections.abc import Callable, Iterator
from http.client import HTTPException
from urllib.parse import urlsplit

from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError, SlackClientError

from connectors.slack.fields import Record, record, string
from connectors.slack.live.api.retries import CallError, http_error, retrying
from schema.errors import SourceError

PAGE_SIZE = 200
RESTARTS = 5  # of one listing, when its cursor expires

# The SDK logs whole replies and events. This logger is outside the hierarchy, so no configuration turns it on.
SILENT = logging.Logger("slack_sdk")
SILENT.disabled = True

_BAD_TOKEN = frozenset(
    {
        "account_inactive",
        "http_401",
        "invalid_auth",
        "not_authed",
        "token_expired",
        "token_revoked",
        "two_factor_setup_required",
    }
)
_OUTAGE_CALLS = 3  # calls in a row that reached nobody
_CODE = re.compile(r"[a-z_]{1,60}")
_SCOPES = re.compile(r"[a-z_.:, ]{1,200}")


class SlackClient:
    def __init__(
        self, api_url: str | None, token: str, sleep: Callable[[float], None], name: str = "bot token"
    ) -> None:
        self.url = _base_url(api_url)
        self.token, self.sleep, self._name = token.strip(), sleep, name
        self.sdk = WebClient(token=self.token, base_url=self.url, logger=SILENT, retry_handlers=[])
        self.scopes: frozenset[str] | None = None  # from the last reply that listed them
        self._unanswered = 0

    def call(self, method: str, **arguments: str | int) -> Record:
        """Calls a method. Raises CallError, or SourceError if no other call could succeed either."""
        if not re.fullmatch(r"[!-~]+", self.token):
            raise SourceError(f"The Slack {self._name} holds characters that no token has. Copy it again.")
        try:
            reply = retrying(lambda: self._attempt(method, arguments), self.sleep)
        except CallError as error:
            self._unanswered = self._unanswered + 1 if error.code == "unreachable" else 0
            if error.code in _BAD_TOKEN:
                raise SourceError(
                    f"Slack refused the {self._name} ({error.code}): it is wrong, revoked or expired. "
                    "Copy a current one from the app's settings, and give it to the source."
                ) from None
            if self._unanswered >= _OUTAGE_CALLS:
                raise self.failure(error) from None
            raise
        self._unanswered = 0
        return reply

    def pages(self, method: str, *, restart: bool = True, **arguments: str | int) -> Iterator[Record]:
        """Yields a listing's pages. An expired cursor restarts the listing, so entries may repeat."""
        cursor, restarts = "", RESTARTS if restart else 0
        while True:
            try:
                page = self.call(method, limit=PAGE_SIZE, **arguments, **({"cursor": cursor} if cursor else {}))
            except CallError as error:
                if error.code != "invalid_cursor" or not restarts:
                    raise
                cursor, restarts = "", restarts - 1
                continue
            yield page
            previous, cursor = cursor, string(record(page.get("response_metadata")).get("next_cursor"))
            if not cursor:
                return
            if cursor == previous:
                raise CallError(method, "repeated_cursor")

    def failure(self, error: CallError) -> SourceError:
        """The error that ends a sync, for a failed call without which nothing can be read."""
        if error.code == "missing_scope":
            return SourceError(f"{error}. Add it under OAuth & Permissions, and reinstall the app.")
        host = urlsplit(self.url).hostname
        return SourceError(f"Slack at {host} cannot be read: {error}. Check the network and the API URL, or try later.")

    def _attempt(self, method: str, arguments: dict[str, str | int]) -> Record:
        # The SDK's errors quote requests and replies, so none is passed on, even as a cause.
        try:
            response = self.sdk.api_call(method, params=dict(arguments))
        except SlackApiError as error:
            response = error.response
        except (OSError, HTTPException):
            raise CallError(method, "unreachable") from None
        except (SlackClientError, ValueError, AttributeError, LookupError, RecursionError):
            raise CallError(method, "unreadable_reply") from None
        headers = {name.lower(): str(value) for name, value in response.headers.items()}
        reply = record(response.data)
        if response.status_code != 200:
            raise http_error(method, response.status_code, headers.get("retry-after"))
        if not reply.get("ok"):
            code, needed = string(reply.get("error")), string(reply.get("needed"))
            raise CallError(
                method,
                code if _CODE.fullmatch(code) else "unreadable_reply",
                needed=needed if _SCOPES.fullmatch(needed) else "",
                retry_after=headers.get("retry-after"),
            )
        if "x-oauth-scopes" in headers:
            self.scopes = frozenset(headers["x-oauth-scopes"].replace(",", " ").split())
        return reply


def listed(page: Record, field: str, method: str) -> list[object]:
    """A page's entries. A reply without them must not count as an empty listing, which deletes items."""
    if not isinstance(entries := page.get(field), list):
        raise CallError(method, "unreadable_reply")
    return entries


def _base_url(api_url: str | None) -> str:
    url = (api_url or WebClient.BASE_URL).rstrip("/")
    return f"{url}/" if url.count("/") > 2 else f"{url}/api/"
