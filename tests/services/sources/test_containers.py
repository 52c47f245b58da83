import base64
import shutil

import pytest

from connectors.files import stamps
from schema.api.erasure import NewHold, Target
from schema.errors import BibleError
from services.erasure import legal_holds
from store.raw.revisions import public_id
from tests.fakes.drive.workspace import DOMAIN
from tests.support.containers import mail, mailbox, zipped
from tests.support.erasure import erase, traces
from tests.support.installation import write
from tests.support.live_sources import connect, deliver, follow, held, readable, source, sync

ADA, BO = f"ada@{DOMAIN}", f"bo@{DOMAIN}"
CELLAR, DESKS = "The bicycle cellar closes at 21:30.", "Desks are booked on Mondays."


def stored(bible):
    """The live items' public ids and links, by path."""
    query = "SELECT public_id, about FROM items JOIN revision_contents ON revision_id = head_id WHERE live"
    return {row["about"]["path"]: (row["public_id"], row["about"]["url"]) for row in bible.sql(query)}


def skips(bible):
    return [skip.path for entry in bible.status().sources for skip in entry.skipped]


def test_the_members_of_a_zip_in_a_folder_are_protected_like_files(bible, tmp_path, monkeypatch):
    monkeypatch.setattr(stamps, "TIME_RESOLUTION_SECONDS", 0)
    files = {
        "in.zip": zipped({"cellar.md": CELLAR, "Inbox.mbox": mailbox(mail("Kickoff", "The kickoff is in Porto."))}),
        "wifi.md": "The guest network is Lobby.\n\npassword: Tr0ub4dor&3x",
        "pay.csv": "Name,Salary,SSN\nAda Park,91000,536-22-8147\nBo Lind,88000,514-31-7702\n",
        "zqname.md": "The zqword deal closes in May.",
        "desks.md": DESKS,
        "tool.exe": "MZ",
    }
    bible.build(write(tmp_path, {"Papers.zip": zipped(files)}))
    cited = bible.ask("When does the bicycle cellar close?")["citations"][0]
    assert stored(bible)["Papers.zip/in.zip/cellar.md"][0] in cited["source"]["url"]
    assert "Porto" in bible.found("kickoff") and "91000" not in bible.found("Ada Park salary")
    before = stored(bible)
    assert bible.get(f"/v1/items/{before['Papers.zip/desks.md'][0]}/original").text == DESKS
    assert "Tr0ub" not in bible.get(f"/v1/items/{before['Papers.zip/wifi.md'][0]}/original").raise_for_status().text
    assert not bible.build().changes and "Papers.zip/tool.exe" in skips(bible)

    bible.shell(f"item hide {before['Papers.zip/desks.md'][0]}")
    with bible.store.pool.connection() as db:
        hold = legal_holds.place(
            db, "t", NewHold(target=Target(items=[(tmp_path / "Papers.zip").as_uri()]), reason="A")
        )
        with pytest.raises(BibleError, match="hold"):
            erase(bible, items=[before["Papers.zip/zqname.md"][1]])
        legal_holds.release(db, "t", hold.id)
    erase(bible, items=[before["Papers.zip/zqname.md"][1]])

    (tmp_path / "Papers.zip").unlink()
    del files["wifi.md"]
    bible.build(write(tmp_path, {"Renamed.zip": zipped(files), "Second.zip": zipped({"other.md": DESKS})}))
    after = stored(bible)
    assert len(after) == 2 and after["Renamed.zip/in.zip/cellar.md"][0] == before["Papers.zip/in.zip/cellar.md"][0]
    assert traces(bible) == set() and "Lobby" not in str(bible.files())


def test_a_copy_of_a_member_is_another_item_and_a_moved_folder_keeps_its_readers(bible, tmp_path):
    hr = write(tmp_path / "hr", {"a.zip": zipped({"cellar.md": CELLAR})})
    bible.build(hr, readers=["ada"], team="people")
    first = stored(bible)
    moved = shutil.move(shutil.copytree(hr, tmp_path / "copy"), tmp_path / "people")
    shutil.rmtree(hr)
    bible.build(write(moved, {"a/cellar.md": CELLAR}))
    assert stored(bible)["a.zip/cellar.md"][0] == first["a.zip/cellar.md"][0] != stored(bible)["a/cellar.md"][0]
    assert "21:30" in bible.found("cellar", "ada") and not bible.found("cellar", "eve")


def test_a_zip_as_a_source_of_its_own(bible, tmp_path, monkeypatch):
    monkeypatch.setattr(stamps, "TIME_RESOLUTION_SECONDS", 0)
    bible.build(write(tmp_path, {"a.zip": zipped({"cellar.md": CELLAR, "desks.md": DESKS})}) / "a.zip")
    assert stored(bible).keys() == {"a.zip/cellar.md", "a.zip/desks.md"} and not bible.build().changes
    write(tmp_path, {"a.zip": zipped({"desks.md": DESKS})})
    assert dict(bible.build().changes) == {("removed", "file"): 1}


def test_members_follow_their_zip_in_drive(bible, google):
    for email in {ADA, BO} - google.users.keys():
        google.add_user(email)
    file = google.add_file("a.zip", zipped({"cellar.md": CELLAR, "desks.md": DESKS, "tool.exe": "MZ"}))
    google.share(file, ADA)
    connect(bible, "files", google.options(), google.secrets)
    sync(bible, "files")
    assert (len(readable(bible, ADA)), readable(bible, BO)) == (2, set())

    google.unshare(file, ADA)
    google.share(file, BO)
    for depth in ("changes", "full"):
        assert not sync(bible, "files", depth)["removed", "file"]
        assert (readable(bible, ADA), len(readable(bible, BO))) == (set(), 2)
        assert skips(bible) == ["a.zip/tool.exe"]
    assert bible.sql("SELECT count(stamp) AS n FROM holdings") == [{"n": 2}]

    google.edit(file, zipped({"desks.md": DESKS, "other.exe": "MZ"}))
    sync(bible, "files", "changes")
    assert ([*stored(bible)], skips(bible)) == (["a.zip/desks.md"], ["a.zip/other.exe"])
    google.trash(file)
    sync(bible, "files", "changes")
    assert (stored(bible), skips(bible)) == ({}, [])


def test_members_follow_their_message_in_slack(bible, slack):
    ada, _ = slack.add_user("ada").id, slack.add_user("bo")
    vault = slack.add_channel("vault", [ada], private=True).id
    kept = slack.attach(vault, ada, "a.zip", zipped({"zqname.md": "The zqword deal closes in May."}), text="One").id
    gone = slack.attach(vault, ada, "b.zip", zipped({"desks.md": DESKS}), text="Two").id
    connect(bible, "chat", slack.options(), slack.secrets())
    sync(bible, "chat")
    assert "Mondays" in bible.found("desks", "ada") and not bible.found("desks", "bo")
    slack.calls.clear()
    slack.edit(vault, kept, "Edited")
    sync(bible, "chat")
    assert len(held(bible)) == 4 and not slack.called("download") and source(bible, "chat").state == "ok"

    deliver(bible, slack, slack.delete(vault, gone))
    follow(bible)
    assert len(held(bible)) == 2
    erase(bible, items=[public_id(slack.key(vault, kept))])
    sync(bible, "chat")
    assert held(bible) == {} and traces(bible) == set()


def test_an_uploaded_zip_is_replaced_hidden_and_removed_as_a_whole(bible):
    def send(content, **more):
        body = {"name": "a.zip", "base64": base64.b64encode(content).decode(), **more}
        return bible.client.post("/v1/documents", headers=bible.headers("ada"), json=body)

    first = send(zipped({"cellar.md": CELLAR, "desks.md": DESKS, "tool.exe": "MZ"}), readers=["bo@example.com"]).json()
    assert [skip["path"] for skip in first["skipped"]] == ["a.zip/tool.exe"]
    assert "21:30" in bible.found("cellar", "bo") and not bible.found("cellar", "eve")
    assert bible.get(f"/v1/items/{first['id']}/original", "ada").status_code == 404
    refused = send(zipped({"a.md": "A"})[:-30])
    assert refused.status_code == 422 and "damaged" in refused.text and len(stored(bible)) == 2

    erase(bible, items=[first["members"][0]["id"]])
    second = send(zipped({"moved.md": CELLAR, "new.md": "Lunch is at noon.", "other.exe": "MZ"}))
    assert (second.status_code, [*stored(bible)]) == (200, ["a.zip/new.md"])
    assert "noon" in bible.found("lunch", "bo") and "a.zip/tool.exe" not in skips(bible)
    bible.shell(f"item hide {first['id']}")
    assert stored(bible) == {}
    bible.shell(f"item unhide {first['id']}")
    assert bible.client.delete(f"/v1/documents/{first['id']}", headers=bible.headers("bo")).status_code == 404
    bible.client.delete(f"/v1/documents/{first['id']}", headers=bible.headers("ada")).raise_for_status()
    assert stored(bible) == {} and "a.zip/other.exe" not in skips(bible)
