import re
from contextlib import contextmanager

import pytest

from schema.errors import StorageError
from tests.fakes.drive.workspace import DOMAIN
from tests.support.erasure import erase, traces
from tests.support.installation import git, write
from tests.support.live_sources import connect, deliver, follow, held, readable, source, sync

ADA, BO = f"ada@{DOMAIN}", f"bo@{DOMAIN}"


@contextmanager
def broken(bible, how="unmounted"):
    folder = bible.settings.blob_folder
    if how == "unmounted":
        aside = folder.rename(folder.with_name("aside"))
        yield
        aside.rename(folder)
    else:  # it can be read, but each new file's place is taken
        taken = [path for number in range(256) if not (path := folder / f"{number:02x}").exists()]
        for path in taken:
            path.symlink_to("nowhere")
        yield
        for path in taken:
            path.unlink()


@pytest.mark.parametrize(("depth", "how"), [("changes", "unmounted"), ("sweep", "unwritable")])
def test_drive_revokes_and_deletes_while_no_file_can_be_stored(bible, google, depth, how):
    for email in (ADA, BO):
        google.add_user(email)
    plan, memo, rota = (
        google.add_file(f"{name}.md", f"The {name} is due in May.") for name in ("plan", "memo", "rota")
    )
    for file in (plan, memo, rota):
        google.share(file, ADA)
    connect(bible, "files", google.options(), google.secrets)
    sync(bible, "files")
    google.unshare(plan, ADA)
    google.delete(memo)
    google.edit(rota, "The rota is due in June.")
    google.share(rota, BO)
    new = [google.add_file(f"{number}.md", f"Room {number} is free.") for number in range(30)]
    with broken(bible, how):
        sync(bible, "files", depth)
        assert (readable(bible, ADA), readable(bible, BO)) == ({f"drive:{rota}"}, set())
        assert "originals" in source(bible, "files").error
        assert source(bible, "files").items == 2
    sync(bible, "files", "changes")
    assert held(bible).keys() == {f"drive:{file}" for file in (plan, rota, *new)}
    assert "June" in bible.found("rota", BO)


def test_a_folder_loses_a_deleted_file_while_a_new_one_cannot_be_stored(bible, tmp_path):
    docs = write(tmp_path / "docs", {"a.md": "The zqold fee is $5.", "b.md": "The zqkept fee is $6."})
    bible.build(docs, everyone=True)
    (docs / "a.md").unlink()
    write(docs, {"b.md": "The zqedited fee is $7.", "c.md": "The zqnew fee is $8."})
    with broken(bible):
        bible.build()
        assert re.findall(r"zq\w+", bible.found("fee")) == ["zqkept"]
        assert "zqold" not in str(bible.files())
    bible.build()
    assert sorted(re.findall(r"zq\w+", bible.found("fee"))) == ["zqedited", "zqnew"]


@pytest.mark.parametrize("by_event", [True, False])
def test_slack_deletes_messages_while_an_attachment_cannot_be_stored(bible, slack, by_event):
    ada = slack.add_user("ada").id
    first, second = (slack.add_channel(name, [ada]).id for name in ("first", "second"))
    slack.attach(first, ada, "a.md", "The rota is due in May.")
    secret = slack.post(second, ada, "The zqbonus is $9,000.").id
    connect(bible, "chat", slack.options(), slack.secrets())
    sync(bible, "chat")
    payloads = [slack.attach(first, ada, "b.md", "The zqplan is due in June.", ago=0 if by_event else 9)]
    payloads.append(slack.delete(second, secret))
    with broken(bible):
        if by_event:
            for payload in payloads:
                deliver(bible, slack, payload)
            follow(bible)
        else:
            sync(bible, "chat")
        assert "zqbonus" not in bible.found("zqbonus", "ada")
    sync(bible, "chat", "changes" if by_event else "full")
    assert "zqplan" in bible.found("zqplan", "ada")


def test_an_erasure_reaches_the_repos_while_its_original_cannot_be_deleted(bible, tmp_path):
    bible.build(write(tmp_path / "docs", {"a.md": "The Zqbuyer pays $5.", "b.md": "Lunch is at noon."}), everyone=True)
    with broken(bible):
        with pytest.raises(StorageError):
            erase(bible, mentions=["Zqbuyer"])
        assert "Zqbuyer" not in git(bible.settings.wiki("company"), "log", "--all", "-p")
    bible.build()
    assert traces(bible) == set()
