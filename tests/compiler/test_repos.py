"""Remotes, lost repos, and workers that each have a copy."""

import shutil

import pytest

from compiler.git import local_copy
from compiler.git.transport import RemoteError, Transport
from schema.errors import BibleError, UsageError
from services.integrity import verify
from store.db.database import LEADER, advisory_lock
from tests.fakes import git_remote
from tests.support.erasure import erase, traces
from tests.support.installation import git, write

LEAVE, SECRET = "# Leave\n\nStaff get {} days of leave.", "# Zqtitle\n\nFalcon is sold to Zqbuyer in 2030."


@pytest.fixture
def docs(bible, tmp_path):
    for days in (20, 21):
        bible.build(docs := write(tmp_path / "docs", {"leave.md": LEAVE.format(days)}))
    return docs


@pytest.fixture
def remote(tmp_path):
    git(tmp_path, "init", "--bare", "--initial-branch=main", "far.git")
    return tmp_path / "far.git"


def history(remote):
    return git(remote, "rev-list", "main").split()


def edit(bible, docs, days):
    bible.build(write(docs, {"leave.md": LEAVE.format(days)}))


def elsewhere(bible, tmp_path):
    (tmp_path / "other" / "wiki").mkdir(parents=True)
    return bible.using(home=tmp_path / "other")


def test_each_commit_is_pushed_with_a_token_that_is_stored_encrypted(bible, docs, remote, monkeypatch):
    with git_remote.serving(remote.parent, "x-access-token:zqword") as address:
        line = f"team remote company {address}/far.git --token-env FAR"
        monkeypatch.setenv("FAR", "wrong")
        with pytest.raises(BibleError, match="add --yes"):
            bible.shell(line)
        with pytest.raises(BibleError, match="403"):
            bible.shell(f"{line} --yes")
        monkeypatch.setenv("FAR", "zqword")
        assert "The team's members are: all employees" in bible.shell(f"{line} --yes")
        edit(bible, docs, 22)
    assert (history(remote), traces(bible)) == (bible.commits(), set())
    edit(bible, docs, 23)
    assert "22 days" not in bible.page("leave")
    assert "git ls-remote failed" in bible.shell("status")
    bible.shell("team remote company --remove")
    assert bible.status().teams[0].remote is None


@pytest.mark.parametrize(
    "url", ["https://ada:zqword@git.example/a", "ext::sh -c id", "http://git.example/a", "ssh://-oX/a", "a.git"]
)
def test_an_address_with_credentials_or_a_command_is_refused(bible, url):
    with pytest.raises(UsageError, match="A remote is") as caught:
        bible.shell(f"team remote company '{url}' --yes")
    assert "zqword" not in str(caught.value)


def test_peoples_commits_on_a_remote_are_overwritten_only_on_an_admins_word(bible, docs, remote, tmp_path):
    bible.shell(f"team remote company {remote} --yes")
    theirs = git(remote, "-c", "user.name=x", "-c", "user.email=x@y", "commit-tree", "main:", "-p", "main", "-m", "x")
    git(remote, "update-ref", "refs/heads/main", theirs.strip())
    edit(bible, docs, 22)
    assert history(remote)[0] == theirs.strip()
    assert "--replace" in bible.status().teams[0].remote.error
    with pytest.raises(UsageError, match="--replace"):
        bible.shell(f"team remote company {remote} --yes")
    bible.shell(f"team remote company {remote} --yes --replace")
    assert history(remote) == bible.commits()


def test_a_lost_repo_is_written_again_and_gets_its_history_back_once_its_remote_answers(bible, docs, remote):
    bible.shell(f"team remote company {remote} --yes")
    files, commits = bible.files(), bible.commits()
    shutil.rmtree(bible.settings.home / "wiki")
    away = remote.rename(remote.with_name("away"))
    bible.build()
    assert (bible.files(), len(bible.commits()), verify(bible.store).damage) == (files, 1, [])
    away.rename(remote)
    edit(bible, docs, 22)
    assert bible.commits()[1:] == commits
    assert history(remote) == bible.commits()


def test_an_erasure_rewrites_the_remote_and_a_lost_repo_does_not_bring_it_back(bible, docs, remote):
    bible.shell(f"team remote company {remote} --yes")
    bible.build(write(docs, {"zqname.md": SECRET}))
    away = remote.rename(remote.with_name("away"))
    erase(bible, mentions=["Zqbuyer"])
    away.rename(remote)
    assert "Zqbuyer" in git(remote, "log", "--patch", "main")
    shutil.rmtree(bible.settings.wiki("company"))
    bible.build()
    assert (traces(bible), history(remote)) == (set(), bible.commits())
    assert "20 days" in git(remote, "log", "--patch", "main")


@pytest.mark.parametrize("compiles", [True, False])
def test_another_workers_copy_loses_what_was_erased(bible, docs, tmp_path, compiles):
    other = elsewhere(bible, tmp_path).using(blobs=str(bible.settings.blob_folder))
    bible.build(write(docs, {"zqname.md": SECRET}))
    other.build()
    assert other.files() == bible.files()
    erase(bible, mentions=["Zqbuyer"])
    assert traces(other)
    kept = bible.commits()
    with bible.store.pool.connection() as db:
        local_copy.drop_outdated(db, bible.settings)
        other.build() if compiles else local_copy.drop_outdated(db, other.settings)
    assert (traces(other), other.page("leave"), bible.commits()) == (set(), bible.page("leave"), kept)
    assert (other.files() == bible.files(), len(other.commits())) == (compiles, 1 + compiles)


def test_a_process_with_another_volume_stores_no_file(bible, docs, tmp_path):
    other = elsewhere(bible, tmp_path)
    edit(other, docs, 22)
    assert "the same BIBLE_BLOBS" in other.status().sources[0].error
    assert "21 days" in bible.found("leave")
    bible.build()
    assert ("22 days" in bible.found("leave"), verify(bible.store).damage) == (True, [])


def test_an_erasure_reaches_a_branch_on_abandoned_history_and_a_push_whose_end_was_not_heard(
    bible, docs, remote, monkeypatch
):
    bible.build(write(docs, {"zqname.md": SECRET}))
    bible.shell(f"team remote company {remote} --yes")
    shutil.rmtree(repo := bible.settings.wiki("company"))
    away, push = remote.rename(remote.with_name("away")), Transport.push
    bible.build()
    write(repo, {"pages/leave.md": "Mine."})
    away.rename(remote)

    def unheard(*arguments):
        push(*arguments)
        raise RemoteError("The connection was reset.")

    with monkeypatch.context() as patch:
        patch.setattr(Transport, "push", unheard)
        edit(bible, docs, 22)
    git(repo, "repack", "-d")
    next(repo.glob(".git/objects/pack/*.pack")).with_suffix(".keep").touch()
    erase(bible, mentions=["Zqbuyer"])
    assert (traces(bible), history(remote)) == (set(), bible.commits())


def test_an_erasure_in_a_home_without_the_repos_leaves_them_to_the_workers(bible, docs, tmp_path):
    clean = bible.commits()
    bible.build(write(docs, {"zqname.md": SECRET}))
    other = elsewhere(bible, tmp_path).using(blobs=str(bible.settings.blob_folder))
    with bible.store.pool.connection() as db, advisory_lock(db, LEADER):
        assert erase(other, mentions=["Zqbuyer"]).finished_at is None
    bible.build()
    assert (traces(bible), bible.commits()[2:]) == (set(), clean)
