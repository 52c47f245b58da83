"""Restoring an older backup, with the ledger and without it."""

import json
import shutil
from functools import partial

import pytest

from schema.errors import BibleError, ForbiddenError, UsageError
from schema.settings import Settings
from services.erasure import erasures, git_history
from services.integrity import verify
from store.db.database import open_store
from store.ledger import file as ledger_file
from tests.fakes.slack.chats import chat
from tests.services.test_doctor import faults
from tests.support.erasure import erase, traces
from tests.support.installation import Installation, git, write
from tests.support.releases import RELEASES
from tests.support.restore import restored_copy
from tests.support.reviewer import decide

ADA, BO = "ada@example.com", "bo@example.com"
FERRY = ("2020-03-01", "ada: The ferry leaves at six.")
FILES = {
    "zqname.md": "# Zqtitle\n\nFalcon is sold to Zqbuyer in 2030.",
    "kiln.md": "# Kiln\n\nThe kiln fires at 900 degrees.\n\nTaxis need a receipt.",
    "zebra.md": "# Zebras\n\nZebras graze in the Müller  paddock.",
}


def item(bible, words, who="eve"):
    return bible.search(words, who)[0]["sources"][0]["id"]


def ledger_of(bible):
    return bible.settings.home / "ledger.jsonl"


def works(bible, token):
    return bible.client.get("/v1/teams", headers={"Authorization": f"Bearer {token.strip()}"}).is_success


def upload(bible, name, text, **readers):
    sent = bible.client.post("/v1/documents", headers=bible.headers("ada"), json={"name": name, "text": text} | readers)
    return sent.raise_for_status().json()["id"]


@pytest.fixture
def docs(bible, tmp_path):
    folder = write(tmp_path / "docs", FILES)
    bible.build(folder, everyone=True)
    return folder


@pytest.fixture
def restore(install, tmp_path):
    return partial(restored_copy, install, archive=tmp_path / "old.zip")


def back_up(bible, tmp_path, name="old.zip"):
    return bible.shell(f"backup {tmp_path / name}")


def test_what_was_erased_hidden_or_revoked_since_the_backup_stays_so(bible, docs, tmp_path, restore):
    kept, revoked, of_leaver = (bible.shell(f"token create {name}@example.com") for name in ("cy", "dee", "bo"))
    browser = bible.browser("ada")
    bible.ask("Is ZQWORD  Smith leaving?", "ada")
    assert str(ledger_of(bible)) in back_up(bible, tmp_path)

    # These take serial numbers that the restored copy gives to other things.
    bible.build(write(docs, {"zqfile.md": "# Later\n\nZqbuyer pays in cash."}))
    bible.build(write(docs, {"tram.md": "# Tram\n\nThe tram is gratis."}))
    for words in ("zebras", "tram"):
        bible.shell(f"item hide {item(bible, words)}")
    erase(bible, mentions=["Zqbuyer", "Zqword Smith"])
    decide(bible, "reject", "Taxis")
    bible.shell("token revoke 2")
    browser.submit("/logout")
    for email in (BO, "stranger@example.com"):
        bible.shell(f"person disable {email} --unknown")

    text = ledger_of(bible).read_text().lower()
    installation = str(bible.sql("SELECT id FROM installation")[0]["id"])
    assert not [word for word in ("zq", "example", "taxis", "zebra", str(tmp_path), installation) if word in text]

    copy = restore(f"--ledger {ledger_of(bible)}")
    assert "erasure (1)" in copy.said and "may have come back" not in copy.said
    assert (traces(copy), verify(copy.store).damage) == (set(), [])
    assert [works(copy, token) for token in (kept, revoked, of_leaver)] == [True, False, False]
    assert copy.sql("SELECT id FROM tokens WHERE kind <> 'api' AND revoked_at IS NULL") == []
    with pytest.raises(ForbiddenError, match="is disabled"):
        copy.shell("login stranger@example.com")
    (docs / "moved").mkdir()
    for name in ("zqname.md", "zqfile.md", "zebra.md", "tram.md"):
        (docs / name).rename(docs / "moved" / name)
    copy.build()
    everything = str(copy.files()) + copy.found("Falcon cash zebras taxis tram kiln")
    assert [word for word in ("Zqbuyer", "graze", "gratis", "Taxis", "900") if word in everything] == ["900"]

    # The copy's own ledger serves for the same backup.
    assert traces(restore(f"--ledger {ledger_of(copy)}")) == set()


def test_without_a_ledger_restore_says_what_came_back_and_it_can_be_replayed_later(bible, docs, tmp_path, restore):
    stale = shutil.copy(ledger_of(bible), tmp_path / "stale")
    back_up(bible, tmp_path)
    erase(bible, mentions=["Zqbuyer"])
    bible.shell(f"person disable {BO} --unknown")
    assert "ends before the backup" in restore(f"--ledger {stale}").said

    copy = restore()
    assert "No ledger was given" in copy.said and "may have come back" in copy.said and traces(copy)
    copy.build(write(docs, {"pets.md": "# Pets\n\nDogs may visit on Fridays."}))
    copy.shell(f"person disable {BO} --unknown")
    copy.shell(f"person enable {BO}")
    copy.shell(f"replay {ledger_of(bible)}")
    assert (traces(copy), verify(copy.store).damage) == (set(), [])
    assert "Fridays" in copy.found("dogs", "bo")
    assert "Replayed: nothing" in copy.shell(f"replay {ledger_of(bible)}")


def test_holds_come_back_and_cover_what_the_backup_never_saw(bible, docs, tmp_path, restore):
    bible.build(chat(tmp_path / "chat", ("2020-03-01", "ada: The ferry leaves at six.", "bo: The tram is free.")))
    bible.shell(f"hold place --item {item(bible, 'Falcon')} --reason Over")
    back_up(bible, tmp_path)
    bible.shell("hold release 1")
    bible.build(write(docs, {"new.md": "# New\n\nProject Osprey starts in May."}), write(tmp_path / "more", FILES))
    for target in (
        f"--item {docs.as_uri()}/kiln.md",
        "--author 'Ada Park'",
        "--mention 'MÜLLER paddock' --mention osprey",
        "--source more",
    ):
        bible.shell(f"hold place {target} --reason 'Case Kestrel'")
    text = ledger_of(bible).read_text().lower()
    assert not [word for word in ("park", "paddock", "osprey", "kestrel", "more", "kiln") if word in text]

    copy = restore(f"--ledger {ledger_of(bible)}")
    assert "Müller paddock" in copy.shell("hold list")
    erase(copy, mentions=["Zqbuyer"])
    erase(copy, mentions=["tram"])
    copy.build(write(tmp_path / "more", {"own.md": "# Own\n\nThe canteen shuts at two."}))
    for words in ("kiln", "ferry", "graze", "starts in May", "canteen"):
        with pytest.raises(ForbiddenError, match="legal hold"):
            erase(copy, mentions=[words])


def test_what_took_access_away_is_replayed_and_what_gave_it_is_named(bible, docs, tmp_path, restore):
    write(docs, {"pay/day.md": "# Pay day\n\nPay day is the 25th."})
    bible.build(
        write(tmp_path / "law", {"law.md": "# Law\n\nThe lawsuit ends in June."}), readers=["ada", "bo"], team="law"
    )
    bible.build(write(tmp_path / "old", {"old.md": "# Old\n\nThe ferry leaves at six."}), everyone=True)
    bible.build(write(tmp_path / "own", {"own.md": "# Own\n\nThe safe opens at noon."}), readers=["ada"])
    withdrawn = upload(bible, "a.md", "The tram is free.", everyone=True)
    upload(bible, "b.md", "The canteen shuts at two.", everyone=True)
    bible.shell(f"token create {BO} --role admin")
    bible.shell(f"item hide {item(bible, 'zebras')}")
    hidden = bible.sql("TABLE hidden")[0]["public_id"]
    back_up(bible, tmp_path)

    bible.build(docs / "pay", readers=["ada"], never_send=True)
    bible.shell(f"team set law --readers {ADA},cy@example.com --yes")
    bible.remove(tmp_path / "old")
    bible.build(write(tmp_path / "own", {"own.md": "# Own\n\nNothing is here."}), everyone=True)
    bible.client.delete(f"/v1/documents/{withdrawn}", headers=bible.headers("ada")).raise_for_status()
    upload(bible, "b.md", "The canteen shuts at two.", readers=[ADA])
    bible.shell(f"login {BO} --role employee")
    bible.build(write(docs, {"zebra.md": "# Zebras\n\nZebras sleep."}))
    bible.shell(f"item unhide {hidden}")

    copy = restore(f"--ledger {ledger_of(bible)}")

    def readable(who):
        found = copy.found("pay day lawsuit ferry safe tram canteen zebras kiln", who)
        return {word for word in ("25th", "June", "six", "noon", "free", "two", "graze", "900") if word in found}

    assert readable("bo") == readable("cy") == {"900"}
    assert not [word for word in ("25th", "ferry", "tram", "canteen") if word in str(copy.files())]
    assert copy.admin("GET", "/teams", who="bo").status_code == 403
    not_replayed = next(line for line in copy.said.splitlines() if line.startswith("Not replayed"))
    assert all(action in not_replayed for action in ("item.show", "source.readers", "team.members", "document.put"))
    copy.build()
    assert (readable("ada"), readable("bo")) == ({"25th", "June", "two", "900"}, {"900"})
    assert [source.name for source in copy.status().sources if source.never_send] == ["pay"]
    assert verify(copy.store).damage == []


def readers(bible, word):
    return {who for who in ("ada", "bo", "eve") if word in bible.found(word, who)}


@pytest.mark.parametrize(
    ("before", "after", "left"),
    [
        ({"readers": ["ada"]}, {"readers": ["bo"]}, set()),
        ({"readers": ["ada"]}, {"everyone": True}, {"ada"}),
        ({}, {"readers": ["ada"]}, {"ada"}),
        ({}, {"readers": ["ada"], "team": "new"}, set()),
    ],
)
@pytest.mark.long
def test_a_replay_limits_an_export_and_never_opens_it(bible, tmp_path, restore, before, after, left):
    bible.build(export := chat(tmp_path / "chat", FERRY), **before)
    back_up(bible, tmp_path)
    bible.build(export, **after)
    copy = restore(f"--ledger {ledger_of(bible)}")
    copy.build(export)
    assert readers(copy, "ferry") == left
    assert left or "nobody" in copy.shell("status")


@pytest.mark.parametrize("removed", ["before the backup", "after the backup"])
def test_a_replay_does_not_lift_the_limit_that_another_export_put_on_a_channel(bible, tmp_path, restore, removed):
    bible.build(first := chat(tmp_path / "first", FERRY), readers=["ada"])
    bible.build(second := chat(tmp_path / "second", FERRY))
    if removed == "before the backup":
        bible.remove(first)
    back_up(bible, tmp_path)
    bible.build(second, readers=["ada", "bo"])
    if removed == "after the backup":
        bible.remove(first)
    assert readers(bible, "ferry") == {"ada", "bo"}
    assert readers(restore(f"--ledger {ledger_of(bible)}"), "ferry") == {"ada"}


@pytest.mark.parametrize("backup_first", [True, False])
def test_a_moved_source_is_told_from_what_took_its_old_path(bible, tmp_path, restore, backup_first):
    bible.build(old := write(tmp_path / "old", {"law.md": "The lawsuit ends in June."}), readers=["ada", "bo"])
    if backup_first:
        back_up(bible, tmp_path)
    new = old.rename(tmp_path / "new")
    bible.build(new, write(old, {"tram.md": "The tram is free."}))
    if not backup_first:
        back_up(bible, tmp_path)
    bible.build(old, readers=["bo"])
    bible.build(new, readers=["ada"])
    copy = restore(f"--ledger {ledger_of(bible)}")
    copy.build()
    assert (readers(copy, "lawsuit"), readers(copy, "tram")) == ({"ada"}, {"bo"})
    bible.remove(old)
    copy.shell(f"replay {ledger_of(bible)}")
    assert (readers(copy, "lawsuit"), readers(copy, "tram")) == ({"ada"}, set())


@pytest.mark.parametrize("case", ["renamed", "made later", "renamed unseen", "in a renamed folder", "away"])
@pytest.mark.long
def test_a_subfolder_that_was_closed_and_moved_after_the_backup_stays_closed(bible, docs, tmp_path, restore, case):
    secret = {"pay/day.md": "Pay day is the 25th."}
    if case in ("renamed", "away"):
        bible.build(write(docs, secret))
    back_up(bible, tmp_path)
    bible.build(write(docs, secret) / "pay", readers=["ada"], never_send=True)
    if case == "in a renamed folder":
        bible.build(pay := docs.rename(tmp_path / "handbook"))
        pay /= "pay"
    else:
        pay = (docs / "pay").rename(tmp_path / "away" if case == "away" else docs / "wages")
    if case in ("renamed", "made later"):
        bible.build()
    copy = restore(f"--ledger {ledger_of(bible)}")
    if case == "away":
        pay.rename(docs / "wages")
    said = copy.shell("build")
    assert readers(copy, "25th") == set() and "25th" not in str(copy.files())
    if case != "away":
        assert all(f"bible build {pay} --readers" in text for text in (copy.said, said))
        copy.build(pay, readers=["ada"])
        assert readers(copy, "25th") == {"ada"}
        assert [source.location for source in copy.status().sources if source.never_send] == [str(pay)]


@pytest.mark.parametrize("case", ["edited", "renamed", "from a later source", "replayed late"])
@pytest.mark.long
def test_a_file_that_was_held_back_after_the_backup_still_is(bible, docs, tmp_path, restore, case):
    hr = write(tmp_path / "hr", {"plan.md": "The plan has 2 parts."})
    if case != "from a later source":
        bible.build(hr, readers=["ada"])
    back_up(bible, tmp_path)
    bible.build(write(hr, {"merger.md": "The merger closes in May."}), readers=["ada"])
    moved = (hr / "merger.md").rename(docs / "merger.md")
    bible.build()
    assert "merger" not in ledger_of(bible).read_text()
    if case == "renamed":
        moved = moved.rename(docs / "deal.md")
    else:
        moved.write_text("The merger closes in June.")

    copy = restore("" if case == "replayed late" else f"--ledger {ledger_of(bible)}")
    copy.build()
    if case == "replayed late":
        copy.shell(f"replay {ledger_of(bible)}")
    assert readers(copy, "merger") == set() and "closes" not in str(copy.files())
    (held,) = (skip for source in copy.status().sources for skip in source.skipped if skip.held_back)
    copy.shell(f"item unhide {held.item}")
    copy.build(write(docs, {moved.name: "The merger closes in July."}))
    assert readers(copy, "July") == {"ada", "bo", "eve"}


@pytest.mark.parametrize("through", ["shell", "api"])
def test_a_standby_catches_up_when_it_is_activated(bible, docs, tmp_path, restore, through):
    token = bible.shell(f"token create {BO}")
    back_up(bible, tmp_path)
    copy = restore(f"--ledger {ledger_of(bible)}")
    erase(bible, mentions=["Zqbuyer"])
    bible.shell(f"person disable {BO} --unknown")
    if through == "shell":
        assert "erasure (1)" in copy.shell("activate") and traces(copy) == set()
    else:
        assert copy.admin("POST", "/activate").raise_for_status().json()["replayed"]["erasure"] == 1
    assert not works(copy, token) and "Zqbuyer" not in copy.found("Falcon") and not copy.status().restored_copy


def test_a_standby_whose_ledger_is_gone_is_activated_only_if_the_admin_insists(bible, docs, tmp_path, restore):
    back_up(bible, tmp_path)
    copy = restore(f"--ledger {ledger_of(bible)}")
    ledger_of(bible).unlink()
    with pytest.raises(UsageError, match="--without-ledger"):
        copy.shell("activate")
    assert copy.admin("POST", "/activate").is_client_error and copy.status().restored_copy
    assert "may have come back" in copy.shell("activate --without-ledger") and not copy.status().restored_copy


def test_a_restore_that_fails_after_its_commit_tells_its_outcome(bible, docs, tmp_path, install, monkeypatch):
    def fail(*_):
        raise BibleError("Git failed.")

    back_up(bible, tmp_path)
    erase(bible, mentions=["Zqbuyer"])
    copy = install()
    with monkeypatch.context() as patch:
        patch.setattr(git_history, "publish_and_clean", fail)
        said = copy.shell(f"restore {tmp_path}/old.zip --ledger {ledger_of(bible)}", status=1)
    assert all(words in said for words in ("Restored", "erasure (1)", "`bible build` finishes"))
    copy.build()
    assert (traces(copy), verify(copy.store).damage) == (set(), [])


def test_a_purge_is_repeated_or_named_if_its_text_is_still_current(bible, docs, tmp_path, restore):
    bible.build(write(docs, {"zqname.md": "# Sale\n\nFalcon is for sale."}))
    back_up(bible, tmp_path)
    bible.build(write(docs, {"kiln.md": "# Kiln\n\nThe kiln is cold."}))
    for words in ("Falcon", "kiln"):
        bible.shell(f"purge --item {item(bible, words)} --reason Edited --yes")
    copy = restore(f"--ledger {ledger_of(bible)}")
    assert "Zqbuyer" not in git(copy.settings.wiki("company"), "log", "--all", "--patch")
    assert "Replayed: purge (1)" in copy.said and "only in part: purge (1)" in copy.said


def test_a_persons_own_questions_are_erased_again(bible, docs, tmp_path, restore):
    bible.ask("Who is Zqfirst?", "ada")
    bible.ask("Which planet has the most moons?", "bo")
    back_up(bible, tmp_path)
    erase(bible, author=ADA)
    copy = restore(f"--ledger {ledger_of(bible)}")
    texts = str([copy.sql(f"TABLE {table}") for table in ("audit_texts", "gaps", "turns")])
    assert ("Zqfirst" in texts, "moons" in texts, verify(copy.store).damage) == (False, True, [])


def test_a_wrong_ledger_is_refused_before_anything_is_restored(bible, install, docs, tmp_path):
    back_up(bible, tmp_path)
    other, copy = install(), install()
    other.sql("UPDATE installation SET salt = sha256('other')")  # the tests' databases are copies of one
    other.shell(f"person disable {BO} --unknown")
    damaged = ledger_of(bible).read_bytes().replace(b'"action"', b"action", 1)
    write(tmp_path, {"damaged": damaged, "empty": ""})
    for path, cause in [
        (ledger_of(other), "another installation"),
        (tmp_path / "none", "Cannot read"),
        (tmp_path / "empty", "not a ledger"),
        (tmp_path / "old.zip", "not a ledger"),
        (tmp_path / "damaged", "is damaged"),
    ]:
        with pytest.raises(UsageError, match=cause):
            copy.shell(f"restore {tmp_path}/old.zip --ledger {path}")
        assert copy.status().sources == []
    assert "Restored" in copy.shell(f"restore {tmp_path}/old.zip --ledger {ledger_of(bible)}")


def test_no_entry_is_lost_to_a_crash_and_none_is_made_by_a_rollback(bible, docs, monkeypatch):
    def actions():
        return [entry.action for entry in ledger_file.read(ledger_of(bible))[1]]

    before = actions()
    with bible.store.pool.connection() as db, db.transaction(force_rollback=True):
        erasures.repeat(db, "test", "erasure", [1], "Never committed.", [], [])
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(ledger_file, "write", lambda *_: 1 / 0)
        erase(bible, mentions=["Zqbuyer"])
    with ledger_of(bible).open("a") as file:
        file.write('{"id": "cut sho')
    assert actions() == before
    bible.shell("status")
    assert actions().count("erasure") == 1
    whole = ledger_of(bible).read_bytes()
    ledger_of(bible).unlink()
    bible.shell("status")
    assert ledger_of(bible).read_bytes() == whole


def test_processes_share_a_ledger_that_a_trial_copy_leaves_alone(bible, docs, tmp_path, install, monkeypatch):
    shared = tmp_path / "volume" / "ledger"
    monkeypatch.setenv("BIBLE_LEDGER", str(shared))
    monkeypatch.setenv("BIBLE_HOME", str(bible.settings.home))
    monkeypatch.setenv("BIBLE_DATABASE_URL", bible.settings.database_url)
    assert "Disabled" in bible.shell(f"person disable {BO} --unknown")
    assert any(fault.startswith("ledger failure") for fault in faults())
    shared.parent.mkdir()
    back_up(bible, tmp_path)
    with open_store(Settings(home=tmp_path / "worker")) as store:
        erase(Installation(store), finish=False, mentions=["Zqbuyer"])
    lines = shared.read_text().splitlines()
    assert len(lines) == len(set(lines)) and {"person.disable", "erasure"} < {
        json.loads(x).get("action") for x in lines
    }

    copy = install()
    assert "erasure (1)" in copy.shell(f"restore {tmp_path}/old.zip")
    copy.shell(f"person disable {ADA} --unknown")
    assert shared.read_text().splitlines() == lines
    copy.shell("activate")
    assert shared.read_text().count("person.disable") == 2


def test_a_home_of_the_first_release_gets_a_ledger_of_what_it_had_done(restore):
    home = restore(archive=RELEASES / "0.1.0.zip")
    entries = {entry.action: entry for entry in ledger_file.read(ledger_of(home))[1]}
    assert entries["erasure"].barred == [row["public_id"] for row in home.sql("TABLE barred")] != []
    assert entries["review.reject"].phrases
    erase(home, mentions=["hotel limit"])
    copy = restore(f"--ledger {ledger_of(home)}", archive=RELEASES / "0.1.0.zip")
    assert "erasure (1)" in copy.said and "$180" not in str(copy.files()) and verify(copy.store).damage == []
