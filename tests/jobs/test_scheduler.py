from contextlib import ExitStack

import pytest

from jobs.scheduler import Scheduler
from services.sources import folders
from services.sync import sync_schedule
from store.db.database import advisory_lock
from tests.support.installation import git, write
from tests.support.live_sources import connect, eventually, readable, source, sync, working


@pytest.fixture
def quick(bible, monkeypatch):
    monkeypatch.setattr("jobs.scheduler.TICK_SECONDS", 0.2)
    return bible.using(sync_seconds=0.2, compile_seconds=0.2)


def due(bible, name, *, after=0):
    """`after` so many more seconds."""
    shift = "make_interval(secs => %(s)s)"
    bible.sql(f"UPDATE syncs SET started_at = started_at - {shift}, finished_at = finished_at - {shift}", {"s": after})
    bible.sql(f"UPDATE sources SET requested_at = requested_at - {shift}", {"s": after})
    with bible.store.reading() as db:
        return sync_schedule.due(db, bible.settings, folders.find(db, name))


def test_what_is_due_when(bible, slack):
    connect(bible, "chat", slack.options(), slack.secrets())
    assert due(bible, "chat") == ["full"]
    sync(bible, "chat")
    assert due(bible, "chat") == []
    assert due(bible, "chat", after=301) == ["changes"]
    assert due(bible, "chat", after=3600) == ["sweep", "changes"]
    assert due(bible, "chat", after=86_400) == ["full", "sweep"]
    slack.fail("auth.test", "token_revoked")
    sync(bible, "chat")
    assert (due(bible, "chat"), due(bible, "chat", after=301)) == ([], ["full"])
    sync(bible, "chat")
    assert bible.admin("POST", "/sources/chat/sync").status_code == 202
    assert due(bible, "chat") == ["full"]
    bible.admin("POST", "/sources/chat/pause")
    assert due(bible, "chat", after=10**6) == []


def test_one_schedule_leads_and_another_takes_over(bible):
    first, second = Scheduler(bible.store), Scheduler(bible.store)
    with ExitStack() as stack:
        stack.callback(first.stop)
        stack.callback(second.stop)
        assert (first.leads(), second.leads(), first.leads(), bible.status().scheduled) == (True, False, True, True)
        bible.sql("SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory'")
        eventually(second.leads)
        assert not first.leads()


def test_two_workers_keep_the_wiki_up_with_a_folder_a_drive_and_slack(quick, slack, google, tmp_path):
    docs = write(tmp_path / "docs", {"leave.md": "# Leave\n\nStaff get 20 days of leave."})
    quick.build(docs)
    ada = slack.add_user("ada").id
    vault = slack.add_channel("vault", [ada], private=True).id
    connect(quick, "chat", slack.options(), slack.secrets())
    connect(quick, "files", google.options(), google.secrets)
    with working(quick.store), working(quick.store):
        eventually(lambda: all(state.state == "ok" for state in quick.status().sources))
        write(docs, {"leave.md": "# Leave\n\nStaff get 25 days of leave."})
        google.share(google.add_doc("Kiln", "The kiln fires at 900 degrees."), "acme.test")
        # From git, since the files change while the workers run.
        wiki = quick.settings.wiki("company")
        eventually(lambda: "kiln" in quick.slugs() and "25 days" in git(wiki, "log", "-p", "--", "pages/leave.md"))

        # A long compile holds up no event.
        with quick.store.building():
            slack.push(slack.post(vault, ada, "The zqmerger closes on 3 March."))
            eventually(lambda: "3 March" in quick.found("zqmerger", "ada"))
            slack.push(slack.leave(vault, ada))
            assert "zq" not in quick.found("zqmerger", "ada")
    assert "25 days" in quick.page("leave")
    assert len(slack.called("apps.connections.open")) == len(slack.called("users.list")) + 1
    assert not quick.status().scheduled


def test_a_sweep_does_not_wait_for_a_backfill_and_stopping_does_not_wait_for_slack(quick, slack):
    ada = slack.add_user("ada").id
    vault = slack.add_channel("vault", [ada], private=True).id
    slack.post(vault, ada, "The zqmerger closes on 3 March.")
    added = connect(quick, "chat", slack.options(), slack.secrets(app_token=None))
    sync(quick, "chat")
    quick = quick.using(sweep_seconds=0.2)
    with working(quick.store), quick.store.pool.connection() as db, advisory_lock(db, f"sync:{added.id}"):
        slack.leave(vault, ada)
        eventually(lambda: not readable(quick, "ada@example.com"))
        slack.retry_after = 3000
        slack.fail("users.list", 429, times=None)
        before = len(slack.called("users.list"))
        eventually(lambda: len(slack.called("users.list")) > before)
    assert source(quick, "chat").error is None
