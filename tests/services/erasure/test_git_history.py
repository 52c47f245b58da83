"""What leaves a repo's history, and what stays in it."""

import subprocess

import pytest

from compiler.git import repository
from jobs.tasks import Tasks
from schema.progress import SILENT
from schema.settings import Settings
from services.backup import restore_backup
from services.build import full_build
from services.integrity import verify
from services.people import teams
from services.sources import hide_items
from store.db.database import advisory_lock, open_store
from store.db.migrations import BACKUP
from store.raw.revisions import public_id
from tests.fakes.slack.chats import chat
from tests.support.erasure import erase
from tests.support.installation import Installation, git, write
from tests.support.live_sources import Killed, connect
from tests.support.releases import RELEASES
from tests.support.reviewer import staff

LEAVE = "# Leave\n\nStaff get {} days of leave."
FALCON = "# Falcon\n\nFalcon is our billing service.\n\nIts owner is named in [the plan](deals/zqfile.md)."
SECRET = "# Zqtitle\n\nThe service is sold to Zqbuyer in 2030, as [Falcon](../falcon.md) explains."
PAY = "# Pay\n\nPay day is the 25th of each month.\n\n{}"
BY_HAND = ("-c", "user.name=Ada", "-c", "user.email=ada@example.com")


def objects(repo):
    """Every object, reachable or not, and the notes that git keeps beside them."""
    found = subprocess.run(
        ["git", "cat-file", "--batch-all-objects", "--batch"], cwd=repo, capture_output=True, check=True
    )
    notes = (path for path in (repo / ".git").rglob("*") if path.is_file() and "objects" not in path.parts)
    return b"\n".join([found.stdout, *(path.read_bytes() for path in notes)]).lower()


def has_secret(repo):
    return any(marker in objects(repo) for marker in (b"zqtitle", b"zqbuyer", b"zqfile"))


def log(repo, path=".", ref="main"):
    return git(repo, "log", "--format=%ct %s", ref, "--", path).splitlines()


def with_remote(bible, tmp_path, team="company"):
    git(tmp_path, "init", "--bare", "--initial-branch=main", "far.git")
    bible.shell(f"team remote {team} {tmp_path / 'far.git'} --yes")
    return bible.settings.wiki(team), tmp_path / "far.git"


def hide(bible, docs, name="deals/zqfile.md"):
    with bible.store.pool.connection() as db:
        hide_items.hide(db, "test", public_id(f"file:{docs}:{name}"))
    return full_build.compile_now(bible.store)


def set_members(bible, *names):
    with bible.store.pool.connection() as db:
        teams.set_members(db, "test", "people", frozenset(f"email:{name}@example.com" for name in names))
    full_build.compile_now(bible.store)


@pytest.fixture
def docs(bible, tmp_path):
    """Three commits. The secret comes with the second, and reaches Falcon's page only through links."""
    bible.build(docs := write(tmp_path / "docs", {"leave.md": LEAVE.format(20), "falcon.md": FALCON}), everyone=True)
    bible.build(write(docs, {"leave.md": LEAVE.format(21), "deals/zqfile.md": SECRET}))
    bible.build(write(docs, {"leave.md": LEAVE.format(22)}))
    assert "Zqtitle" in bible.page("falcon")
    return docs


@pytest.mark.parametrize("how", ["erased", "hidden", "deleted", "narrowed", "moved"])
def test_what_is_taken_away_leaves_every_object_and_other_pages_keep_their_history(bible, docs, tmp_path, how):
    repo, remote = with_remote(bible, tmp_path)
    leave, first = log(repo, "pages/leave.md"), bible.commits()[-1]
    assert has_secret(remote)
    if how == "erased":
        (rewrite,) = erase(bible, mentions=["Zqbuyer"]).repos
        assert (rewrite.commits, rewrite.versions) == (3, 6)
    elif how == "hidden":
        hide(bible, docs)
    elif how == "deleted":
        (docs / "deals/zqfile.md").unlink()
        bible.build()
    else:
        bible.build(docs / "deals", readers=["ada"], team="deals" if how == "moved" else None)
    assert not has_secret(repo) and not has_secret(remote)
    assert (log(repo, "pages/leave.md"), bible.commits()[-1], len(bible.commits())) == (leave, first, 4)
    assert "21 days" in git(repo, "show", "main~2:pages/leave.md")
    assert git(remote, "rev-list", "main").split() == bible.commits()
    assert (git(repo, "status", "--porcelain"), git(repo, "fsck"), verify(bible.store).damage) == ("", "", [])
    after = bible.commits()
    bible.build()
    assert bible.commits() == after


def test_a_removed_source_leaves_at_once_with_its_channels_and_the_names_that_only_it_used(bible, docs, tmp_path):
    said = ["ada: Our billing runs on Zqtopic since 2024.", "bo: We pay $900 a month for Zqtopic."]
    said += ["cy: Falcon sends 40 invoices a day through Zqtopic.", "di: The admin of Zqtopic is in Finance."]
    export = chat(tmp_path / "chat", *((f"2026-03-0{day}", line) for day, line in enumerate(said, 1)))
    bible.build(export)
    repo = bible.settings.wiki("company")
    assert "zqtopic" in bible.slugs() and b"#general" in objects(repo)
    bible.remove(export)
    assert b"zqtopic" not in objects(repo) and b"#general" not in objects(repo)
    assert len(log(repo, "pages/leave.md")) == 3


def test_no_object_holds_a_path_of_the_server(bible, docs):
    assert str(docs).lower().encode() not in objects(bible.settings.wiki("company"))
    assert '[^1]: "Staff get 22 days of leave." leave.md' in bible.page("leave")


def test_under_serve_a_deleted_file_leaves_the_history_at_night(bible, docs):
    repo, before = bible.settings.wiki("company"), bible.commits()
    (docs / "deals/zqfile.md").unlink()
    full_build.ingest(bible.store, "test")
    (tasks := Tasks(bible.store, SILENT)).compile()
    assert ("zqtitle" in bible.slugs(), bible.commits()[1:]) == (False, before)
    tasks.expire()
    tasks.compile()
    assert not has_secret(repo)


def test_a_folder_that_becomes_a_closed_source_does_not_wait_for_the_night(bible, docs):
    full_build.ingest(bible.store, "test", [docs / "deals"], readers=frozenset(["email:ada@example.com"]))
    full_build.compile_now(bible.store)
    assert not has_secret(bible.settings.wiki("company"))


def test_a_file_that_is_held_back_for_an_edit_keeps_its_earlier_history(bible, tmp_path):
    bible.build(docs := write(tmp_path / "docs", {"pay.md": PAY.format("")}))
    before = bible.commits()
    bible.build(write(docs, {"pay.md": PAY.format("Ada Park's salary is $90,000 a year.")}))
    assert (bible.slugs(), bible.commits()[1:]) == (set(), before)


def test_an_ordinary_edit_rewrites_nothing(bible, docs):
    before = bible.commits()
    bible.build(write(docs, {"deals/zqfile.md": "# Plan\n\nNothing is sold in 2030."}))
    assert bible.commits()[1:] == before


def test_hand_edits_tags_and_stashes_lose_only_the_files_that_held_the_text(bible, docs, capsys):
    repo = bible.settings.wiki("company")
    git(repo, *BY_HAND, "tag", "-a", "v1", "-m", "Before the audit")
    git(repo, *BY_HAND, "tag", "-a", "v2", "-m", "With the Zqbuyer deal")
    git(repo, "tag", "one-page", "main:pages/zqtitle.md")
    git(repo, "checkout", "-b", "mine")
    write(repo, {'my "notes" é.md': "Ask about lunch.", "copy.md": "They say it is sold to Zqbuyer."})
    git(repo, "add", ".")
    git(repo, *BY_HAND, "commit", "-m", "Add notes")
    git(repo, "checkout", "main")
    for slug in ("leave", "zqtitle"):
        write(repo, {f"pages/{slug}.md": bible.page(slug) + "Stashed.\n"})
        git(repo, *BY_HAND, "stash")
    write(repo, {"pages/leave.md": bible.page("leave") + "A note by hand.\n"})

    (rewrite,) = erase(bible, mentions=["Zqbuyer"]).repos
    assert not has_secret(repo)
    assert (rewrite.hand_edits, rewrite.refs) == (["refs/heads/mine", "refs/stash"], ["refs/tags/one-page"])
    (kept,) = git(repo, "branch", "--list", "hand-edits/*").split()
    assert git(repo, "show", f"{kept}:pages/leave.md").endswith("A note by hand.\n")
    assert git(repo, "show", 'mine:my "notes" é.md') == "Ask about lunch."
    assert git(repo, "log", "-1", "--format=%an: %s", "mine") == "Ada: Add notes\n"
    assert "Before the audit" in git(repo, "tag", "-n1") and "22 days" in git(repo, "show", "v2:pages/leave.md")
    git(repo, "stash", "apply", "stash@{1}")
    assert bible.page("leave").endswith("Stashed.\n") and git(repo, "fsck", "--no-dangling") == ""


def test_branches_and_tags_that_people_pushed_to_the_remote_are_rewritten_too(bible, docs, tmp_path):
    _, remote = with_remote(bible, tmp_path)
    git(tmp_path, "clone", str(remote), "clone")
    clone = write(tmp_path / "clone", {"notes.md": "Ask about lunch."})
    git(clone, "add", ".")
    git(clone, *BY_HAND, "commit", "-m", "Add notes")
    git(clone, "push", "origin", "main:notes", "main~:refs/tags/v1")
    hide(bible, docs)
    assert not has_secret(remote) and not has_secret(bible.settings.wiki("company"))
    assert git(remote, "show", "notes:notes.md") == "Ask about lunch."
    assert git(remote, "rev-parse", "notes~", "v1").split() == [bible.commits()[1]] * 2


def test_the_admin_is_told_when_a_hand_edit_has_to_go(bible, docs):
    write(bible.settings.wiki("company"), {"pages/zqtitle.md": bible.page("zqtitle") + "A note by hand."})
    told = []
    with bible.store.pool.connection() as db:
        hide_items.hide(db, "test", public_id(f"file:{docs}:deals/zqfile.md"))
    full_build.compile_now(bible.store, type("Listening", (type(SILENT),), {"announce": staticmethod(told.append)})())
    assert "changed by hand held withdrawn text, and were removed from refs/heads/hand-edits/" in told[-1]
    assert not has_secret(bible.settings.wiki("company"))


def test_a_new_member_gets_no_text_that_was_edited_out_and_a_leaver_changes_nothing(bible, tmp_path):
    hr = write(tmp_path / "hr", {"pay.md": PAY.format("The Zqbuyer bonus is $9,000."), "leave.md": LEAVE.format(20)})
    write(hr, {"guide.md": "# Guide\n\nNew staff must read [Pay](pay.md) in week 1."})
    bible.build(hr, team="people", readers=["ada", "bo"])
    grown = {"leave.md": LEAVE.format(20) + " Up to 5 days carry over.", "pay.md": PAY.format("")}
    bible.build(
        write(hr, grown | {"guide.md": "# Guide\n\nNew staff must read [Pay](pay.md) in week 1. It has 2 parts."})
    )
    repo, remote = with_remote(bible, tmp_path, "people")
    before = bible.commits("people")
    set_members(bible, "ada")
    assert bible.commits("people") == before and has_secret(repo)

    set_members(bible, "ada", "cy")
    assert not has_secret(repo) and not has_secret(remote)
    assert git(repo, "ls-tree", "--name-only", "main~:pages").split() == ["guide.md", "leave.md"]
    assert "25th" in bible.page("pay", "people")

    bible.build(write(hr, {"leave.md": LEAVE.format(30)}))
    set_members(bible, "ada", "cy", "di")
    assert b"20 days" not in objects(repo)


def test_a_new_member_gets_nothing_of_a_file_that_was_deleted_that_day(bible, tmp_path):
    hr = write(tmp_path / "hr", {"zqfile.md": SECRET, "leave.md": LEAVE.format(20)})
    bible.build(hr, team="people", readers=["ada"])
    (hr / "zqfile.md").unlink()
    full_build.ingest(bible.store, "test")
    full_build.compile_now(bible.store)
    assert has_secret(repo := bible.settings.wiki("people"))
    set_members(bible, "ada", "bo")
    assert not has_secret(repo)


def test_a_member_who_cannot_read_a_folder_closes_its_history(bible, tmp_path):
    bible.build(write(tmp_path / "hr", {"leave.md": LEAVE.format(20)}), team="people", readers=["ada"])
    bible.build(write(tmp_path / "deals", {"zqfile.md": SECRET}), team="people", readers=["ada"])
    assert has_secret(repo := bible.settings.wiki("people"))
    set_members(bible, "ada", "bo")
    assert not has_secret(repo) and len(bible.commits("people")) == 3


def test_a_purge_removes_what_was_edited_out_of_a_live_file(bible, docs):
    bible.build(write(docs, {"deals/zqfile.md": SECRET.replace("Zqbuyer", "nobody")}))
    repo, item = bible.settings.wiki("company"), public_id(f"file:{docs}:deals/zqfile.md")
    falcon = log(repo, "pages/falcon.md")
    assert "Repo company" in bible.shell(f"purge --item {item} --reason Mistake --yes")
    assert b"zqbuyer" not in objects(repo) and "sold to nobody" in bible.page("zqtitle")
    assert (len(log(repo, "pages/leave.md")), log(repo, "pages/falcon.md")) == (3, falcon)


def test_a_legal_hold_defers_the_rewrite_and_status_says_so(bible, docs):
    target = {"mentions": ["Zqbuyer"]}
    hold = staff(bible, "POST", "/holds", target=target, reason="Case 7").json()["id"]
    (docs / "deals/zqfile.md").unlink()
    bible.build()
    assert has_secret(repo := bible.settings.wiki("company")) and "zqtitle" not in bible.slugs()
    assert "A legal hold keeps 1 withdrawn item in its git history" in bible.shell("status")
    staff(bible, "DELETE", f"/holds/{hold}").raise_for_status()
    full_build.compile_now(bible.store)
    assert not has_secret(repo) and bible.status().teams[0].held_in_history == 0


def test_expired_permissions_hide_pages_and_rewrite_nothing(bible, google):
    google.share(google.add_doc("Leave", "Staff get 20 days of leave."), "ada@example.com")
    bible.admin("PUT", "/teams/people", readers=["ada@example.com"]).raise_for_status()
    connect(bible, "files", google.options(), google.secrets, team="people")
    bible.build()
    before = bible.commits("people")
    bible.sql("UPDATE sources SET trusted_until = now(), paused = true")
    bible.build()
    assert (bible.slugs("people"), bible.commits("people")[1:]) == (set(), before)
    assert b"20 days" in objects(bible.settings.wiki("people"))


def test_a_saved_answer_and_a_models_prose_leave_with_their_source(llm_bible, tmp_path):
    docs = write(tmp_path / "docs", {"falcon.md": "# Falcon\n\nFalcon is our billing service."})
    llm_bible.build(write(docs, {"zqfile.md": "# Falcon\n\nFalcon is sold to Zqbuyer in 2030."}), everyone=True)
    answer = llm_bible.ask("To whom is Falcon sold in 2030?", "ada")["id"]
    llm_bible.browser("ada").submit(f"/answers/{answer}/save").raise_for_status()
    llm_bible.build()
    assert any("--answer-" in slug for slug in llm_bible.slugs()) and "Zqbuyer" in llm_bible.page("falcon")
    hide(llm_bible, docs, "zqfile.md")
    repo = llm_bible.settings.wiki("company")
    assert not has_secret(repo) and b"to-whom" not in objects(repo)


def test_an_alias_from_a_stub_and_the_redirect_of_a_merged_page_leave_with_their_items(bible, docs):
    bible.build(write(docs, {"old.md": "---\ntitle: Zqalias\nredirect_to: leave.md\n---\nMoved."}))
    staff(bible, "POST", "/merges", team="company", page="zqtitle", into="falcon").raise_for_status()
    bible.build()
    assert "Zqalias" in bible.page("leave") and "merged into" in bible.page("zqtitle")
    repo = bible.settings.wiki("company")
    hide(bible, docs, "old.md")
    assert b"zqalias" not in objects(repo) and has_secret(repo)
    hide(bible, docs)
    assert not has_secret(repo)


def test_an_area_loses_only_its_own_versions(bible, docs):
    write(docs, {"shop/kiln.md": "# Kiln\n\nThe kiln fires at 900 degrees."})
    for days in (23, 24):
        bible.build(write(docs, {"shop/rota.md": f"# Rota\n\nThe rota has {days} days."}))
    repo = bible.settings.wiki("company")
    before = log(repo, "index/folders/docs/shop.md")
    assert "Zqtitle" in bible.files()["company/index.md"] and len(before) == 2
    hide(bible, docs)
    assert not has_secret(repo) and log(repo, "index/folders/docs/shop.md") == before


@pytest.mark.parametrize("step", ["rev-list", "update-ref", "gc"])
def test_a_rewrite_that_was_cut_short_is_finished_and_nothing_is_pushed_meanwhile(
    bible, docs, tmp_path, monkeypatch, step
):
    repo, remote = with_remote(bible, tmp_path)
    write(repo, {"pages/leave.md": "Stashed."})
    git(repo, *BY_HAND, "stash")
    run, pushed = repository.Repo.run, git(remote, "rev-parse", "main")

    def dying(own, *arguments, **options):
        printed = run(own, *arguments, **options)
        if arguments[0] == step and not own.has_had(bible.sql("TABLE teams")[0]["rewritten"]):
            raise Killed
        return printed

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(repository.Repo, "run", dying)
        hide(bible, docs)
    Tasks(bible.store, SILENT).push()
    assert git(remote, "rev-parse", "main") == pushed
    full_build.compile_now(bible.store)
    assert not has_secret(repo) and not has_secret(remote)
    assert (len(log(repo, "pages/leave.md")), len(git(repo, "stash", "list").splitlines())) == (3, 1)
    assert bible.sql("SELECT path FROM file_versions WHERE path LIKE '%%zq%%'") == []


def test_a_rewrite_waits_for_a_backup(bible, docs):
    before = bible.commits()
    with bible.store.pool.connection() as db, advisory_lock(db, BACKUP):
        hide(bible, docs)
    assert (bible.commits()[1:], "zqtitle" in bible.slugs()) == (before, False)
    full_build.compile_now(bible.store)
    assert not has_secret(bible.settings.wiki("company"))


def test_a_repo_of_the_first_release_keeps_the_history_that_is_safe(new_database, tmp_path):
    """Its three commits edit Leave, and add and delete the secret. It has chat, a tag, a hand edit and a password."""
    settings = Settings(home=tmp_path / "home", database_url=new_database())
    restore_backup.restore(settings, "test", RELEASES / "history" / "0.1.0.zip")
    repo = settings.wiki("company")
    assert not has_secret(repo) and b"/acme/" not in objects(repo) and b"zqpass" not in objects(repo)
    # The kiln's page gains a notice, because its file is marked as old.
    assert [len(log(repo, f"pages/{slug}.md")) for slug in ("leave", "kiln", "ledgerly")] == [3, 2, 1]
    assert git(repo, "show", "v1:pages/leave.md").endswith('"Staff get 21 days of leave." leave.md\n')
    assert {"index.md", "log.md"} < set(git(repo, "ls-tree", "--name-only", "v1~").split())
    (edits,) = git(repo, "branch", "--list", "hand-edits/*").split()
    assert git(repo, "show", f"{edits}:pages/leave.md").endswith("leave.md\nA note by hand.\n")

    with open_store(settings) as store:
        bible = Installation(store)
        hide(bible, "/tmp/acme/docs", "kiln (old).md")
        assert b"kiln" not in objects(repo) and len(log(repo, "pages/leave.md")) == 3
        assert verify(store).damage == []
