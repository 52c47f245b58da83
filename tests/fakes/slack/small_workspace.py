"""A small workspace on the stand-in, with its connector and an in-memory store, for the connector's tests."""

import json

from connectors.slack.live.connector import SlackWorkspace
from schema.events import EMPLOYEES, Item, ItemDeleted, account_principal
from tests.support.memory_store import Mirror


class MemoryStore(Mirror):
    """Like the real one, it keeps the later edit, revives no deleted message, and must not be loaded whole."""

    def __init__(self):
        super().__init__()
        self.deleted = set()

    def __iter__(self):
        raise AssertionError("the connector loaded every stamp")

    def _apply(self, event, seen):
        if isinstance(event, ItemDeleted):
            self.deleted.add(event.key)
        if isinstance(event, Item) and event.kind == "message":
            seen.add(event.key)
            if event.key in self.deleted or self.held.get(event.key, event).edited_at > event.edited_at:
                return
        super()._apply(event, seen)


class SmallWorkspace:
    def __init__(self, slack):
        self.slack, self.store, self.waits = slack, MemoryStore(), []
        self.ada, self.bo = slack.add_user("ada").id, slack.add_user("bo").id
        self.gus = slack.add_user("gus", guest=True).id
        self.general = slack.add_channel("general", [self.ada]).id
        self.vault = slack.add_channel("vault", [self.ada, self.gus], private=True).id
        self.connect()

    def connect(self, secrets=None, **options):
        self.workspace = SlackWorkspace(
            self.slack.options(**options), secrets or self.slack.secrets(), sleep=self.waits.append
        )
        return self

    def say(self, text, channel=None, **fields):
        return self.slack.post(channel or self.general, self.ada, text, **fields).id

    def sync(self, depth="full"):
        self.slack.calls.clear()
        return self.store.sync(self.workspace, depth)

    def follow(self, *payloads):
        self.slack.calls.clear()
        return self.store.apply(self.workspace.follow(payloads, known=self.store, cursor=self.store.cursor))

    def item(self, *parts, channel=None):
        return self.store.held[self.slack.key(channel or self.general, *parts)]

    def principal(self, user):
        return account_principal("slack", self.slack.team, user)

    @property
    def messages(self):
        held = self.store.held.items()
        return {
            key: json.loads(item.content)["message"].get("text", "") for key, item in held if item.kind == "message"
        }

    @property
    def texts(self):
        return sorted(self.messages.values())

    @property
    def files(self):
        return {key: stored.content for key, stored in self.store.held.items() if stored.kind == "file"}

    @property
    def missed(self):
        return [skip for skip in self.store.skipped if skip.missed]

    def readers(self, channel):
        acl = self.store.acls.get(self.slack.key(channel))
        principals = acl.principals if acl else ()
        return {
            account.email
            for key, account in self.store.accounts.items()
            if account.status != "deactivated"
            if key in principals or (account.status == "employee" and EMPLOYEES in principals)
        }

    def assert_mirrored(self):
        assert self.messages == self.slack.expected_messages()
        assert self.files == self.slack.expected_files()
        for channel in self.slack.read_channels():
            assert self.readers(channel) == self.slack.readers(channel)
