"""What happens to a live source's content while its permissions are not read."""

import pytest

from services.doctor import work
from store.acl import access
from store.sources import sources
from tests.support.live_sources import connect, readable, source, sync
from tests.support.reviewer import decide


def wait(bible, days):
    """Moves what is stored into the past, as if the days had gone by."""
    for table in ("sources", "groups"):
        columns = bible.sql(
            "SELECT column_name FROM information_schema.columns WHERE table_name = %s AND column_name LIKE %s",
            [table, "%trusted_until"],
        )
        for name in (row["column_name"] for row in columns):
            bible.sql(f"UPDATE {table} SET {name} = {name} - make_interval(days => %s)", [days])


@pytest.fixture
def chat(bible, slack):
    ada = slack.add_user("ada").id
    general = slack.add_channel("general", [ada]).id
    slack.attach(general, ada, "lunch.md", "# Lunch\n\nLunch is served at 12:30 on Fridays.")
    slack.post(slack.add_channel("vault", [ada], private=True).id, ada, "The zqmerger closes on 3 March.")
    connect(bible, "chat", slack.options(), slack.secrets())
    bible.build()


@pytest.mark.parametrize("trouble", ["paused", "failing"])
def test_company_wide_access_expires_after_14_days_with_a_warning_from_the_first(bible, slack, chat, trouble):
    decide(bible, "approve", "12:30")
    bible.build()
    history = bible.commits()
    if trouble == "paused":
        bible.admin("POST", "/sources/chat/pause")
    else:
        slack.fail("auth.test", "invalid_auth", times=None)
        sync(bible, "chat")
    wait(bible, 13)
    assert "12:30" in bible.found("lunch")
    assert "zqmerger" not in bible.found("zqmerger", "ada")
    wait(bible, 1)
    assert readable(bible, "ada@example.com") == set()
    assert "all of its content has been closed since" in source(bible, "chat").alerts[0]
    bible.build()
    assert "12:30" not in str(bible.files())

    slack.heal()
    bible.admin("POST", "/sources/chat/resume")
    bible.build()
    assert "12:30" in bible.page("lunch")
    assert source(bible, "chat").alerts == []
    assert set(history) < set(bible.commits())
    assert [row["state"] for row in bible.sql("SELECT state FROM claims WHERE state <> 'unreviewed'")] == ["approved"]


def test_a_failing_source_warns_of_both_deadlines_at_once(bible, slack, chat):
    slack.fail("auth.test", "invalid_auth", times=None)
    sync(bible, "chat")
    state = source(bible, "chat")
    assert (state.company_trusted_until - state.trusted_until).days == 13
    assert f"what all employees can read closes at {state.company_trusted_until:%Y-%m-%d}" in state.alerts[0]


def test_the_pause_message_and_doctor_name_the_day_on_which_everything_closes(bible, chat):
    day = f"what all employees can read closes at {source(bible, 'chat').company_trusted_until:%Y-%m-%d}"
    assert day in bible.shell("source pause chat")
    with bible.store.reading() as db:
        assert [finding for finding in work.syncs(db) if day in finding.text]


def test_the_limit_is_a_setting(bible, chat):
    sync(bible.using(company_trust_seconds=30 * 86_400), "chat", "sweep")
    wait(bible, 29)
    assert "12:30" in bible.found("lunch")
    wait(bible, 1)
    assert bible.found("lunch") == ""


def test_expired_access_can_be_told_from_revoked_access(bible, slack, chat):
    slack.set_group("deals", [key for key, user in slack.users.items() if user["name"] == "ada"])
    sync(bible, "chat")
    bible.admin("PUT", "/teams/deals", groups=["@deals"])
    bible.admin("POST", "/sources/chat/routes", place="*", team="deals")

    def shared(**how):
        with bible.store.reading() as db:
            team = sources.teams(db)["deals"]
            return access.shared_acls(db, team.id, team.members, **how)

    before = shared()
    wait(bible, 14)
    assert (len(before), shared(), shared(ignore_expiry=True)) == (2, [], before)
