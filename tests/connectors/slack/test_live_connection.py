import traceback

import pytest
import yaml

from connectors.slack.live.api.scopes import SCOPES
from connectors.slack.live.connector import SlackWorkspace
from connectors.slack.live.events import payloads
from connectors.slack.live.manifest import manifest
from schema.errors import SourceError
from tests.fakes.slack.slack_server import TOKEN
from tests.fakes.slack.small_workspace import SmallWorkspace


@pytest.fixture
def office(slack):
    made = SmallWorkspace(slack)
    made.say("zqwords")
    return made


def problems(office):
    return [(finding.level, finding.text) for finding in office.workspace.check() if finding.level != "ok"]


def test_the_manifest_lists_exactly_the_scopes_and_events_that_are_used(slack, office):
    slack.attach(slack.add_channel("plans", bot=False).id, office.ada, "notes.md", "Notes")
    office.sync()
    app = yaml.safe_load(manifest())
    assert app["oauth_config"]["scopes"] == {"bot": sorted(slack.used_scopes)} == {"bot": sorted(SCOPES)}
    handled = (
        payloads.USER_EVENTS | payloads.GROUP_EVENTS | payloads.CHANNEL_EVENTS | {"message.channels", "message.groups"}
    )
    assert set(app["settings"]["event_subscriptions"]["bot_events"]) == handled
    assert app["settings"]["socket_mode_enabled"]


@pytest.mark.parametrize("path", ["", "/", "/api", "/api/"])
def test_the_api_url_may_lack_its_path_or_slash(slack, office, path):
    office.connect(api_url=slack.url + path).sync()
    assert office.texts == ["zqwords"]


def test_retry_after_is_honoured_many_times_over(slack, office):
    slack.retry_after = 17
    slack.fail("conversations.history", 429, times=25)
    office.sync()
    assert (office.waits, office.texts) == ([17] * 25, ["zqwords"])


@pytest.mark.parametrize("fault", [500, "drop", "cut", "html", "internal_error"])
def test_passing_faults_are_retried_briefly(slack, office, fault):
    slack.fail("auth.test", fault, times=3)
    office.sync()
    assert (office.texts, office.missed) == (["zqwords"], [])
    office.waits.clear()
    slack.fail("auth.test", fault, times=None)
    with pytest.raises(SourceError, match=r"auth\.test failed"):
        office.sync()
    assert 0 < sum(office.waits) < 10


def test_an_outage_ends_the_read_instead_of_waiting_for_each_channel(slack, office):
    for number in range(9):
        slack.add_channel(f"room-{number}")
    slack.fail("conversations.history", "drop", times=None)
    with pytest.raises(SourceError, match="unreachable"):
        office.sync()
    assert len({query["channel"] for query in slack.called("conversations.history")}) == 3


@pytest.mark.parametrize("method", ["conversations.history", "download"])
def test_what_sleep_raises_passes_through(slack, office, method):
    def stop(_):
        raise InterruptedError

    slack.attach(office.general, office.ada, "notes.md", "Notes")
    slack.fail(method, 429)
    with pytest.raises(InterruptedError):
        office.store.sync(SlackWorkspace(slack.options(), slack.secrets(), sleep=stop))


@pytest.mark.parametrize("answer", ["unknown_method", 404])
def test_a_server_without_user_groups_or_the_scopes_header_is_no_failure(slack, office, answer):
    slack.states_scopes = False
    slack.fail("usergroups.list", answer, times=None)
    assert (office.sync().skipped, office.texts, problems(office), office.waits) == ([], ["zqwords"], [], [])


@pytest.mark.parametrize("scope", ["channels:read", "channels:history"])
def test_a_read_fails_without_a_scope_for_public_channels(slack, office, scope):
    slack.scopes.remove(scope)
    with pytest.raises(SourceError, match=scope):
        office.sync()


@pytest.mark.parametrize(
    "scope", ["groups:read", "groups:history", "users:read", "users:read.email", "usergroups:read"]
)
def test_a_read_names_any_other_missing_scope_and_deletes_nothing(slack, office, scope):
    office.say("Secret", office.vault)
    office.sync()
    slack.scopes.remove(scope)
    (skipped,) = office.sync().skipped
    assert f"scope {scope}:" in skipped.reason
    assert office.texts == ["Secret", "zqwords"]


def test_a_token_of_another_workspace_is_refused_before_any_event(slack, office):
    office.sync()
    slack.team = "T0OTHER"
    with pytest.raises(SourceError, match=r"T0OTHER.*T0ACME"):
        office.sync()
    assert office.store.events == []


def test_a_token_that_is_revoked_during_a_read_ends_it(slack, office):
    slack.fail("conversations.history", "token_revoked")
    with pytest.raises(SourceError, match="token_revoked"):
        office.sync()


@pytest.mark.parametrize("token", ["xoxb-zqwrong", "xoxb-zq\nwrong", "xoxb-zq’"])
def test_a_bad_token_is_a_failure_that_does_not_quote_it(slack, office, token):
    office.connect(slack.secrets(token=token))
    with pytest.raises(SourceError, match="bot token") as raised:
        office.sync()
    assert "xoxb-zq" not in "".join(traceback.format_exception(raised.value))
    assert problems(office) == [("failure", str(raised.value))]


def test_nothing_that_is_logged_holds_a_token_or_a_message(office, caplog):
    caplog.set_level("DEBUG")
    caplog.set_level("DEBUG", "slack_sdk")
    office.sync()
    assert office.texts == ["zqwords"]
    assert "zqwords" not in caplog.text and TOKEN not in caplog.text


@pytest.mark.parametrize("states_scopes", [True, False])
def test_the_check_warns_of_each_missing_scope(slack, office, states_scopes):
    slack.states_scopes = states_scopes
    assert problems(office) == []
    # Without the header, only joining a channel would show whether that is allowed.
    for scope in SCOPES.keys() - (set() if states_scopes else {"channels:join"}):
        slack.scopes = set(SCOPES) - {scope}
        ((level, text),) = problems(office)
        assert level == "warning" and f"{scope}: {SCOPES[scope]}" in text


def test_the_check_names_a_user_token_no_channel_and_a_bad_app_token_and_joins_nothing(slack, office):
    slack.add_channel("plans", bot=False)
    assert (problems(office), slack.called("conversations.join")) == ([], [])
    slack.token = "xoxp-personal"
    found = problems(office.connect(slack.secrets(token=slack.token, app_token="xapp-wrong"), include=("nowhere",)))
    assert [level for level, _ in found] == ["warning"] * 4
    for words, (_, text) in zip(("user token", "nowhere", "no channel to read", "app-level token"), found, strict=True):
        assert words in text


def test_the_check_fails_when_slack_is_unreachable(slack, office):
    slack.fail("*", "drop", times=None)
    ((level, text),) = problems(office)
    assert level == "failure" and "unreachable" in text
