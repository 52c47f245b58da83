"""Slack sends a payload over any one of an app's connections, or to its one URL. Here it is always the first's."""

import threading
from contextlib import ExitStack

import pytest

from api.slack_bot.bots import THREADS
from services.sync.slack_listeners import Listeners
from store.sources import sources
from tests.fakes.slack.bot_server import BotServer
from tests.fakes.slack.two_workspaces import OtherWorkspace, kind_of, share_channel
from tests.support.live_sources import connect, follow, held, readable, source, sync

QUESTION = "When does the merger close?"


class Company:
    def __init__(self, bible, acme, labs, **labs_secrets):
        self.bible, self.acme, self.labs, self.listeners = bible, acme, labs, None
        self.ada = acme.add_user("ada").id
        self.general = acme.add_channel("general", [self.ada]).id
        self.lee, self.max = (labs.add_user(name).id for name in ("lee", "max"))
        self.vault = labs.add_channel("vault", [self.lee, self.max], private=True).id
        self.secret = labs.post(self.vault, self.lee, "The merger with zqsecret closes on 3 March.", ago=2).id
        connect(bible, "acme", acme.options(), acme.secrets())
        connect(bible, "labs", labs.options(), labs.secrets(**labs_secrets))
        self.sync()
        self.bots = bible.client.app.state.bots

    def sync(self):
        for name in ("acme", "labs"):
            sync(self.bible, name)

    def listen(self, factory):
        self.listeners = Listeners(self.bible.store, factory)
        with self.bible.store.reading() as db:
            active = sources.active(db)
        self.listeners.keep(active)

    def post(self, payload):
        body, headers = (self.acme.sign if "event" in payload else self.acme.sign_form)(payload)
        return self.bible.client.post("/slack/events/acme", content=body, headers=headers)

    def send(self, *payloads):
        """Returns what the second workspace's bot says in return."""
        before = len(self.labs.said)
        for payload in payloads:
            if self.listeners:
                self.acme.push(payload, kind=kind_of(payload))
            else:
                self.post(payload).raise_for_status()
        for pool in (self.bots.answering, self.bots.clicking):
            idle = threading.Barrier(THREADS, timeout=90)
            for waiting in [pool.submit(idle.wait) for _ in range(THREADS)]:
                waiting.result()
        return self.labs.said[before:]


@pytest.fixture
def company(bible):
    with ExitStack() as stack:

        def create(way="http", **labs_secrets):
            servers = stack.enter_context(BotServer()), stack.enter_context(OtherWorkspace())
            made = Company(bible, *servers, **labs_secrets)
            if way != "http":
                made.listen(made.bots.listener if way == "socket" else None)
                stack.callback(made.listeners.keep, [])
            return made

        yield create


@pytest.mark.parametrize("way", ["http", "socket", "socket without a bot"])
def test_events_and_revocations_reach_their_own_workspace_even_while_it_is_paused(bible, company, way):
    both = company(way)
    labs, key = both.labs, both.labs.key(both.vault, both.secret)
    posted = labs.post(both.vault, both.lee, "The price is agreed.")
    both.send(posted)
    assert [row["source_id"] for row in bible.sql("TABLE inbox")] == [source(bible, "labs").id]
    follow(bible, "labs")
    assert held(bible)[labs.key(both.vault, posted.id)] == "The price is agreed."
    assert key in readable(bible, "max@example.com")
    bible.shell("source pause labs")
    both.send(labs.leave(both.vault, both.max))
    assert readable(bible, "max@example.com") == set() and key in readable(bible, "lee@example.com")


@pytest.mark.parametrize("way", ["http", "socket"])
def test_questions_commands_and_clicks_are_taken_by_their_own_workspace(company, way):
    both = company(way)
    labs = both.labs
    *_, direct = both.send(labs.write(both.lee, QUESTION))
    (whispered,) = both.send(labs.command(both.vault, both.lee, QUESTION))
    (aloud,) = both.send(*labs.mention(both.vault, both.lee, QUESTION))
    assert all("zqsecret" in said.text for said in (direct, whispered, aloud))
    both.send(labs.click(direct, both.lee, "Wrong"))
    submitted = labs.submit(both.lee, "It closes on 4 March.")
    # A form that was opened from a shared channel names the installation in the view.
    submitted |= {"team": {"id": "T0PARTNER"}, "view": submitted["view"] | {"app_installed_team_id": labs.team}}
    assert both.send(submitted) and len(both.bible.sql("TABLE corrections")) == 1
    assert both.acme.said == []


def test_an_event_of_a_shared_channel_comes_once_and_counts_in_both_workspaces(bible, company):
    both = company("socket")
    share_channel(both.labs, both.acme, both.vault)
    both.sync()
    keys = {workspace.key(both.vault, both.secret) for workspace in (both.acme, both.labs)}
    assert keys <= held(bible).keys()
    both.send(both.labs.delete(both.vault, both.secret))
    for name in ("acme", "labs"):
        follow(bible, name)
    assert keys.isdisjoint(held(bible))


def test_on_grid_one_installation_stands_for_all_that_know_the_person(bible, company):
    both = company()
    listed = {"team_id": both.acme.team, "enterprise_id": "E0ACME", "user_id": "UBOT", "is_bot": True}
    via_acme = {"team_id": both.acme.team, "authorizations": [listed]}
    assert "zqsecret" in both.send(both.labs.write(both.lee, QUESTION) | via_acme)[-1].text

    def deleted(teams):
        return both.labs.change_user(both.max, deleted=True, enterprise_user={"id": both.max, "teams": teams})

    both.send(deleted([both.labs.team]) | via_acme)
    assert bible.sql("SELECT standing FROM accounts WHERE principal = %s", [both.labs.key(both.max)]) == [
        {"standing": "employee"}
    ]
    both.send(deleted([]) | via_acme)
    assert readable(bible, "max@example.com") == set()


def test_a_signature_speaks_only_for_the_workspaces_of_its_own_app(bible, company):
    both = company(signing_secret="another-apps-secret", app_token=None)
    for payload in (both.labs.leave(both.vault, both.max), both.labs.command(both.vault, both.lee, QUESTION)):
        assert both.post(payload).status_code == 401
    assert both.send() == [] and readable(bible, "max@example.com")
    assert "give this source that app's signing secret" in " ".join(source(bible, "labs").alerts)
