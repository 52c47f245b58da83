import threading

import pytest

from connectors.files.watcher import (
    BULK_QUIET_SECONDS,
    EVERYTHING,
    MAX_BULK_SECONDS,
    MAX_SINGLE_CHANGES,
    QUIET_SECONDS,
    ChangeBatch,
)
from jobs.tasks import Tasks
from schema.progress import SILENT
from services.sources import folders
from services.sync import folder_watchers
from services.sync.sync_source import lock_name
from store.db.database import EMBED, advisory_lock
from tests.support.erasure import erase
from tests.support.installation import git, write
from tests.support.live_sources import connect, eventually, sync, working

LEAVE = "# Leave\n\nStaff get {} days of leave."


@pytest.fixture
def docs(bible, tmp_path):
    files = {"hr/leave.md": LEAVE.format(20), "kiln.md": "# Kiln\n\nIt is hot.", ".bibleignore": "drafts/"}
    bible.build(write(tmp_path / "docs", files))
    return tmp_path / "docs"


def notice(bible, docs, *paths):
    """The jobs that it queues."""
    with bible.store.reading() as db:
        source = folders.find(db, str(docs))
    folder_watchers.store_saved_files(bible.store, source.id, frozenset(paths))
    return [row["task_name"] for row in bible.sql("DELETE FROM procrastinate_jobs RETURNING task_name")]


def committed(bible):
    return git(bible.settings.wiki("company"), "log", "--patch", "--", "pages")


def test_changes_are_committed_with_no_poll_and_no_pause_while_embedding_is_held_up(bible, docs):
    bible = bible.using(sync_seconds=3000, compile_seconds=3000)
    with bible.store.pool.connection() as db, advisory_lock(db, EMBED), working(bible.store):
        eventually(lambda: bible.sql("SELECT 1 FROM syncs WHERE depth = 'changes' AND finished_at IS NOT NULL"))
        write(docs, {"hr/leave.md": LEAVE.format(25)})
        eventually(lambda: "25 days" in committed(bible))
        write(docs, {"new/deep/oven.md": "# Oven\n\nThe oven has 3 racks."})
        eventually(lambda: "3 racks" in committed(bible))
        write(docs, {"new/deep/.oven.tmp": "# Oven\n\nThe oven has 4 racks."})
        (docs / "new/deep/.oven.tmp").replace(docs / "new/deep/oven.md")
        eventually(lambda: "4 racks" in committed(bible))
        (docs / "kiln.md").unlink()
        eventually(lambda: "kiln" not in bible.slugs())
        write(docs, {".bibleignore": "hr/"})
        eventually(lambda: "leave" not in bible.slugs())
    assert not [thread for thread in threading.enumerate() if thread.name == "watcher"]


def test_a_single_file_is_watched_too(bible, tmp_path):
    bible.build(write(tmp_path, {"leave.md": LEAVE.format(20)}) / "leave.md")
    with working(bible.using(sync_seconds=3000, compile_seconds=3000).store):
        eventually(lambda: bible.sql("SELECT 1 FROM syncs WHERE depth = 'changes' AND finished_at IS NOT NULL"))
        write(tmp_path, {"leave.md": LEAVE.format(25)})
        eventually(lambda: "25 days" in committed(bible))


def test_a_hint_reads_only_what_a_walk_would(bible, docs, tmp_path):
    bible.build(write(docs / "board", {"plan.md": "# Plan\n\nWe grow."}), readers=["ada"])
    secret = "# Secret\n\nThe zqmerger closes on 3 March."
    left_out = dict.fromkeys(["drafts/a.md", ".hidden/a.md", "board/a.md", "a.md~", "a.unknown"], secret)
    write(docs, left_out)
    (docs / "link.md").symlink_to(write(tmp_path, {"outside/a.md": secret}) / "outside/a.md")
    (docs / "linked").symlink_to(tmp_path / "outside")
    assert notice(bible, docs, *left_out, "link.md", "linked/a.md", "never-was.md", "kiln.md") == []
    assert not bible.sql("SELECT 1 FROM items WHERE pending")
    write(docs, {"hr/leave.md": LEAVE.format(25), "kiln.md": "# Kiln\n\nIt is cold."})
    assert notice(bible, docs, "hr/leave.md") == ["commit"]
    assert len(bible.sql("SELECT 1 FROM items WHERE pending")) == 1


def test_a_walk_that_may_hold_an_older_reading_is_followed_by_another(bible, docs):
    write(docs, {"hr/leave.md": LEAVE.format(25)})
    with bible.store.pool.connection() as db, advisory_lock(db, lock_name(folders.find(db, str(docs)), "changes")):
        assert sorted(notice(bible, docs, "hr/leave.md")) == ["commit", "walk"]


def test_a_hint_deletes_nothing_and_trusts_no_other_folder_in_the_same_place(bible, docs, tmp_path):
    (docs / "kiln.md").unlink()
    assert notice(bible, docs, "kiln.md") == ["walk"]
    docs.rename(tmp_path / "moved")
    write(docs, {"hr/leave.md": LEAVE.format(25)})
    assert notice(bible, docs, "hr/leave.md") == ["walk"]
    assert not bible.sql("SELECT 1 FROM items WHERE pending")


def test_chat_still_waits_to_be_committed_together(bible, slack):
    ada = slack.add_user("ada").id
    general = slack.add_channel("general", [ada]).id
    added = connect(bible, "chat", slack.options(), slack.secrets())
    sync(bible, "chat")
    slack.post(general, ada, "The kiln fires at 900 degrees.")
    bible.sql("DELETE FROM procrastinate_jobs; UPDATE sources SET requested_at = now()")
    Tasks(bible.store, SILENT).sync(added.id, "full")
    jobs = bible.sql("SELECT task_name, scheduled_at IS NOT NULL AS waits FROM procrastinate_jobs")
    assert {(row["task_name"], row["waits"]) for row in jobs} == {("index", False), ("compile", True)}


def test_each_file_is_read_once_it_rests_and_a_bulk_change_once_all_of_it_does():
    burst = ChangeBatch()
    burst.add(["saved.md", "growing.pdf"], 0)
    assert not burst.take(QUIET_SECONDS / 2)
    burst.add(["growing.pdf"], QUIET_SECONDS)
    assert burst.take(QUIET_SECONDS) == {"saved.md"}
    burst.add([f"{n}.md" for n in range(MAX_SINGLE_CHANGES)], 10)
    burst.add([".bibleignore"], 10 + BULK_QUIET_SECONDS / 2)
    assert not burst.take(10 + BULK_QUIET_SECONDS)
    assert (burst.take(20), burst.take(21)) == (EVERYTHING, set())


def test_a_file_that_never_rests_does_not_prolong_a_bulk_change_for_good():
    burst = ChangeBatch()
    burst.add(EVERYTHING, 0)
    burst.add(["log.txt"], MAX_BULK_SECONDS + BULK_QUIET_SECONDS)
    assert burst.take(MAX_BULK_SECONDS + BULK_QUIET_SECONDS) == EVERYTHING


def test_a_file_that_is_saved_without_end_is_left_to_the_poll():
    limiter = folder_watchers.ReadLimiter()
    assert all(limiter.take(["log.txt"], 1) for _ in range(folder_watchers.MAX_READS_PER_HOUR))
    assert limiter.take(["log.txt", "other.md"], 2) == {"other.md"}
    assert limiter.take(["log.txt"], 2 + folder_watchers.HOUR)


def test_packing_keeps_the_history_and_erasure_still_destroys_it(bible, docs):
    write(docs, {"hr/leave.md": LEAVE.format(25)})
    bible.build()
    before, path = committed(bible), bible.settings.wiki("company")
    Tasks(bible.store, SILENT).pack()
    assert committed(bible) == before
    assert git(path, "count-objects").startswith("0 objects")
    erase(bible, mentions=["20 days"])
    assert "20 days" not in committed(bible)
    assert git(path, "fsck", "--unreachable", "--no-reflogs") == ""
