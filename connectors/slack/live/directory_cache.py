"""People and channels, looked up when a message needs them and remembered briefly."""

import re
from collections.abc import Iterable
from contextlib import suppress
from time import monotonic

from connectors.slack.directory import Channel, Directory
from connectors.slack.fields import Record, record, records, string
from connectors.slack.live.api.client import SlackClient, listed
from connectors.slack.live.api.retries import CallError
from connectors.slack.live.channels import Conversation, conversation

USER_SECONDS = 900
CHANNEL_SECONDS = 60

_USER_ID = re.compile(r"[UW]\w+")
_CHANNEL_ID = re.compile(r"[CG]\w+")


class DirectoryCache(Directory):
    def __init__(self, client: SlackClient, tenant: str) -> None:
        super().__init__(users=(), channels=(), tenant=tenant)
        self._client = client
        self._people: dict[str, tuple[float, Record]] = {}
        self._seen: dict[str, tuple[float, Conversation | None]] = {}
        self._listed = -float("inf")
        self._began = monotonic()
        self._bulk = False
        self._failed: set[str] = set()
        self.error: CallError | None = None  # a lookup that failed since `begin`, so that a name is missing

    def begin(self, *, bulk: bool) -> None:
        """Starts a sync or a batch of events. In `bulk`, listing everybody is cheaper than asking for each."""
        self._began, self._bulk, self._failed, self.error = monotonic(), bulk, set(), None

    def list_users(self, found: dict[str, Record]) -> None:
        """Lists all users into `found`. After a CallError, it holds those that were listed until then."""
        self._listed = monotonic()
        for page in self._client.pages("users.list"):
            for user in records(listed(page, "members", "users.list")):
                if key := string(user.get("id")):
                    found[key] = user
                    self._people[key] = (monotonic(), user)

    def fetch_user(self, key: str) -> Record:
        """Looks up a user. Empty if Slack refuses. Raises CallError if the failure is transient."""
        try:
            user = record(self._client.call("users.info", user=key).get("user"))
        except CallError as error:
            if error.transient:
                raise
            user = {}
        self._people[key] = (monotonic(), user)
        return user

    def fetch_conversation(self, key: str) -> Conversation | None:
        """Looks up a channel. None if the token cannot see it. Raises CallError if that is not certain."""
        try:
            entry = record(self._client.call("conversations.info", channel=key).get("channel"))
        except CallError as error:
            if error.code != "channel_not_found":
                self._seen.pop(key, None)
                raise
            entry = {}
        found = conversation(entry) if entry.get("id") == key else None
        self._seen[key] = (monotonic(), found)
        return found

    def remember(self, conversations: Iterable[Conversation]) -> None:
        self._seen |= {found.channel.id: (monotonic(), found) for found in conversations}

    def cached(self, key: str) -> Conversation | None:
        at, found = self._seen.get(key, (0, None))
        return found if monotonic() - at < CHANNEL_SECONDS else None

    def user(self, key: str) -> Record:
        if not _USER_ID.fullmatch(key):
            return self._people.get(key, (0, {}))[1]
        if not self._knows(key) and self._bulk and monotonic() - self._listed > USER_SECONDS:
            with suppress(CallError):  # each is then asked for by itself
                self.list_users({})
        if not self._knows(key) and key not in self._failed:
            try:
                self.fetch_user(key)
            except CallError as error:
                self._fail(key, error)
        return self._people.get(key, (0, {}))[1]

    def channel(self, key: str) -> Channel | None:
        """Looks up a mentioned channel. Its name is shown only if Slack has just said that it is public."""
        if not _CHANNEL_ID.fullmatch(key) or key in self._failed:
            return None
        at, found = self._seen.get(key, (-float("inf"), None))
        if at < max(self._began, monotonic() - CHANNEL_SECONDS):
            try:
                found = self.fetch_conversation(key)
            except CallError as error:
                self._fail(key, error)
                return None
        return found.channel if found else None

    def _knows(self, key: str) -> bool:
        return key in self._people and monotonic() - self._people[key][0] < USER_SECONDS

    def _fail(self, key: str, error: CallError) -> None:
        self._failed.add(key)
        if error.transient:
            self.error = error
