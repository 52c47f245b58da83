"""Backing up, restoring and rebuilding."""

import json
import shutil
import zipfile
from contextlib import ExitStack

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from schema.api.audit import Checkpoint
from schema.errors import BibleError, UsageError
from schema.settings import Settings
from services.backup import create_backup, restore_backup
from services.build import full_build, reread
from services.build.rebuild import rebuild
from services.erasure import erasures
from services.integrity import verify
from store.backup import dumps
from store.db import migrations
from store.db.database import open_store
from store.originals import blobs
from tests.fakes.slack.chats import chat
from tests.support.erasure import erase, traces
from tests.support.installation import Installation, git, write
from tests.support.releases import RELEASES, migration_hashes
from tests.support.reviewer import decide, staff

TRAVEL = "---\ndate: {}\n---\n# Travel\n\nThe hotel limit is ${} per night.\n\nTaxis need a receipt from Falcon."
FALCON = "# Falcon\n\nFalcon is our billing service.\n\nFalcon keeps logs\tfor 30 days, \\N or not.\n"
KILN = "# Kiln\n\nThe kiln fires at 900 degrees."
ASKED = ("What is our billing service?", "At how many degrees does the kiln fire?")
SAID = ("2020-03-01", "ada: Falcon keeps logs for 90 days now.", "bo: We decided to move Falcon to Oslo.")
SECRET = "# Zqtitle\n\nFalcon is sold to Zqbuyer in 2030."


def populate(bible, folder):
    """Two teams, chat, an edit, a hand edit, and each kind of decision."""
    docs = write(folder / "docs", {"travel.md": TRAVEL.format("2020-01-10", 150), "falcon.md": FALCON})
    bible.build(docs, chat(folder / "chat", SAID))
    bible.build(write(folder / "pay", {"pay.md": "# Pay\n\nPay day is the 25th."}), team="hr", readers=["ada"])
    bible.build(write(docs, {"kiln.md": KILN, "oven.md": "# Oven\n\nThe oven needs gas.", "x.md": "Zebras are out."}))
    decide(bible, "reject", "Taxis")
    bible.admin("PUT", f"/hidden/{bible.search('zebras')[0]['sources'][0]['id']}").raise_for_status()
    staff(bible, "POST", "/merges", team="company", page="oven", into="kiln").raise_for_status()
    answers, ada = [bible.ask(question, "ada")["id"] for question in ASKED], {"headers": bible.headers("ada")}
    bible.client.post("/v1/teams/company/pages", json={"answer": answers[0]}, **ada).raise_for_status()
    bible.headers("root")
    sent = bible.client.post("/v1/corrections", json={"answer": answers[1], "text": "The kiln fires at 950."}, **ada)
    decided = {"json": {"accept": True}, "headers": bible.headers("root")}
    bible.client.post(f"/v1/corrections/{sent.json()['id']}", **decided).raise_for_status()
    write(bible.settings.wiki("company"), {"pages/falcon.md": "Mine."})
    bible.build(write(docs, {"travel.md": TRAVEL.format("2020-06-10", 180), "zqname.md": SECRET}))
    return docs


def rows(bible, but=("audit", "audit_contents", "ledger", "ledger_progress", "restored_copy")):
    with bible.store.reading() as db:
        names = dumps.tables(db).keys() - set(but)
    return {name: sorted(row["t"] for row in bible.sql(f"SELECT t::text FROM {name} t")) for name in names}


def table_definitions(bible):
    return bible.sql(
        """SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'
        UNION ALL SELECT conname || pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid <> 0
        UNION ALL SELECT pg_get_triggerdef(oid) || tgenabled::text FROM pg_trigger WHERE NOT tgisinternal ORDER BY 1"""
    )


@pytest.fixture
def restored(new_database, tmp_path_factory):
    with ExitStack() as stack:

        def restore(archive, **settings):
            settings = {"home": tmp_path_factory.mktemp("new"), "database_url": new_database()} | settings
            restore_backup.restore(Settings(**settings), "test", archive)
            made = Installation(stack.enter_context(open_store(Settings(**settings))))
            stack.callback(made.close)
            return made

        yield restore


@pytest.fixture
def archive(bible, tmp_path):
    bible.build(write(tmp_path / "docs", {"falcon.md": FALCON}))
    create_backup.backup(bible.store, "test", tmp_path / "all.zip")
    return tmp_path / "all.zip"


@pytest.mark.long
def test_all_is_restored_into_a_database_of_another_locale_by_its_mere_owner(bible, tmp_path, restored):
    docs, checkpoint = populate(bible, tmp_path), tmp_path / "checkpoint"
    checkpoint.write_text(bible.shell("audit checkpoint"))
    token, pages = bible.headers("ada"), bible.pages("ada")
    assert "2 repos" in bible.shell(f"backup {tmp_path}/all.zip --key")
    assert (tmp_path / "all.zip").stat().st_mode & 0o077 == 0
    with psycopg.connect(bible.settings.database_url, autocommit=True) as admin:
        admin.execute("CREATE ROLE keeper LOGIN")
        admin.execute("CREATE DATABASE kept OWNER keeper TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en-US'")
    with psycopg.connect(make_conninfo(bible.settings.database_url, dbname="kept")) as admin:
        admin.execute("CREATE EXTENSION vector")

    copy = restored(tmp_path / "all.zip", database_url=make_conninfo(bible.store.address, dbname="kept", user="keeper"))
    assert rows(copy) == rows(bible)
    assert sorted(map(str, table_definitions(copy))) == sorted(map(str, table_definitions(bible)))
    assert (copy.files(), copy.commits()) == (bible.files(), bible.commits())
    assert "hand-edits/" in git(copy.settings.wiki("company"), "branch")
    assert "No damage" in copy.shell(f"verify --checkpoint {checkpoint}")
    assert copy.client.get("/v1/teams/hr/pages/pay", headers=token).json() == pages["hr/pay"]
    assert [wiki.commit for wiki in rebuild(copy.store, "test")] == [None, None]
    copy.build(write(docs, {"pets.md": "# Pets\n\nDogs may visit on Fridays."}))
    assert "Fridays" in copy.found("dogs")
    erase(copy, mentions=["Zqbuyer"])
    assert (traces(copy), verify(copy.store).damage) == (set(), [])


def test_a_backup_is_of_one_moment_whatever_is_built_and_erased_meanwhile(bible, tmp_path, restored, monkeypatch):
    docs, tables = populate(bible, tmp_path), create_backup._save_tables
    files, commits = bible.files(), bible.commits()

    def overtaken(*arguments):
        bible.build(write(docs, {"falcon.md": FALCON.replace("30", "45")}))
        erase(bible, finish=False, mentions=["Zqbuyer"])
        bible.build(write(docs, {"pets.md": "# Pets\n\nDogs may visit on Fridays."}))
        return tables(*arguments)

    monkeypatch.setattr(create_backup, "_save_tables", overtaken)
    assert create_backup.backup(bible.store, "test", tmp_path / "all.zip").lost == []
    copy = restored(tmp_path / "all.zip")
    assert (copy.files(), copy.commits(), verify(copy.store).damage) == (files, commits, [])
    assert "Zq" not in str(bible.files()) and traces(bible)
    bible.build()
    with bible.store.reading() as db:
        assert erasures.receipts(db)[0].finished_at and traces(bible) == set()


def test_an_archive_of_an_earlier_version_is_migrated(archive, restored, monkeypatch):
    later = migrations.scripts() | {99: "CREATE TABLE later AS SELECT name FROM sources"}
    monkeypatch.setattr(migrations, "scripts", lambda: later)
    assert restored(archive).sql("TABLE later") == [{"name": "docs"}]


def rewritten(archive, name, change):
    with zipfile.ZipFile(archive) as old, zipfile.ZipFile(made := archive.with_name("other.zip"), "w") as new:
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member.startswith(name) else old.read(member))
    return made


def test_a_restore_that_is_refused_or_fails_changes_nothing_and_can_be_repeated(
    bible, install, archive, restored, monkeypatch
):
    empty, before = install(), rows(bible, but=())
    place = {"home": empty.settings.home, "database_url": empty.settings.database_url}
    with pytest.raises(UsageError, match="not empty"):
        restored(archive, home=bible.settings.home, database_url=bible.settings.database_url)
    with pytest.raises(UsageError, match="new folder or prefix"):
        restored(archive, **place, blobs=str(bible.settings.blob_folder))
    with pytest.raises(UsageError, match="is empty"):
        empty.shell(f"backup {archive}.2")
    with pytest.raises(UsageError, match="exists already"):
        bible.shell(f"backup {archive}")
    for name, change, cause in [
        ("manifest", lambda text: json.dumps(json.loads(text) | {"migration": 999}), "A newer"),
        ("manifest", lambda _: "[]", "not an archive"),
        ("tables/claims", lambda text: text.partition(b"\n")[2], "claims has another number"),
        ("tables/revisions", lambda text: b"x" + text, "damaged"),
        ("originals/", lambda text: text + b"!", "was changed"),
        ("repos/", lambda text: text[:-30], "index-pack"),
    ]:
        with pytest.raises(BibleError, match=cause):
            restored(rewritten(archive, name, change), **place)
    with pytest.raises(UsageError, match="its end is missing"):
        restored(write(archive.parent, {"cut.zip": archive.read_bytes()[:-99]}) / "cut.zip", **place)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(blobs, "mark", lambda *given, mark=blobs.mark: mark(*given) or 1 / 0)
        restored(archive, **place)
    with pytest.raises(UsageError, match="holds wikis"):
        restored(archive, **place | {"home": bible.settings.home}, blobs=str(empty.settings.blob_folder))
    assert (rows(bible, but=()), empty.status().sources) == (before, [])
    assert restored(archive, **place).files() == bible.files()


def test_a_backup_of_a_broken_repo_or_without_an_original_keeps_the_rest(bible, archive, restored):
    files = bible.files()
    page = git(repo := bible.settings.wiki("company"), "rev-parse", "main:pages/falcon.md").strip()
    (repo / ".git" / "objects" / page[:2] / page[2:]).unlink()
    next(bible.settings.home.glob("blobs/*/*")).unlink()
    assert "0 files, 0 repos" in bible.shell(f"backup {archive}.2", status=1)
    copy = restored(archive.with_name("all.zip.2"))
    assert copy.files() == files
    assert "it is missing" in verify(copy.store).damage[0]


@pytest.mark.parametrize("kind", ["bible", "llm_bible"])
def test_a_rebuild_repairs_what_is_derived_and_gives_the_same_pages_without_a_call(request, kind, server, tmp_path):
    bible = request.getfixturevalue(kind)
    shutil.rmtree(populate(bible, tmp_path))

    def seen():
        past = bible.get("/v1/teams/company/pages/travel", as_of="2020-02-01").json()["markdown"]
        return bible.files(), bible.commits(), bible.pages("ada"), past, bible.search("invoicing system")

    before, calls = seen(), len(server.requests)
    bible.tamper(
        """DELETE FROM claims WHERE position = 0 AND unit_id IN (SELECT id FROM units WHERE until IS NULL);
        DELETE FROM keywords; UPDATE pages SET markdown = '', git_hash = '', keys = '{}';
        UPDATE log_counts SET count = 7; UPDATE embeddings SET vector = (SELECT vector FROM embeddings LIMIT 1)"""
    )
    assert seen() != before
    rebuild(bible.store, "test")
    assert (seen(), len(server.requests), verify(bible.store).damage) == (before, calls, [])
    if kind == "llm_bible":
        with pytest.raises(UsageError, match="--without-model"):
            bible.shell("rebuild")
        with pytest.raises(UsageError, match="other settings"):
            rebuild(bible.using(llm_model="another").store, "test")
        rebuild(bible.store, "test", vectors=False, without_model=True)
        assert "it is said" in str(before[0]) and "it is said" not in bible.page("travel")


def test_what_each_release_stored_opens_whole(restored):
    releases = sorted(RELEASES.glob("*.zip"))
    assert releases
    for archive in releases:
        facts, bible = json.loads(archive.with_suffix(".json").read_text()), restored(archive)
        assert migration_hashes().items() >= facts["migrations"].items()
        assert verify(bible.store, checkpoint=Checkpoint.model_validate(facts["checkpoint"])).damage == []
        assert bible.commits()[-len(facts["commits"]) :] == facts["commits"]
        bible.build()
        assert "$180" in bible.page("travel") and "Taxis" not in bible.page("travel")
        assert "$150" in bible.get("/v1/teams/company/pages/travel", as_of="2020-02-01").text
        assert ("25th" in bible.found("pay day", "ada"), "25th" in bible.found("pay day")) == (True, False)
        assert traces(bible) == set()


def test_the_shell_logs_a_search_for_a_person_and_writes_nothing_where_others_read(bible, archive, tmp_path):
    for line in (f"backup {tmp_path}/docs/all.zip", f"erase --mention Falcon --export {tmp_path}/docs/all.jsonl"):
        with pytest.raises(UsageError, match="whose readers would get it"):
            bible.shell(line)
    bible.shell(f"erase --mention Falcon --export {tmp_path}/falcon.jsonl")
    assert "erasure.export" in bible.shell("audit log --action grant.use")


def test_what_a_model_made_for_the_first_release_stands_and_is_not_paid_for_again(restored, server):
    """The backup was made by 0.1.0 with its fake model, from a document and four messages. Two claims are approved."""
    bible = restored(RELEASES / "model" / "0.1.0.zip").using(llm_model="another", openai_base_url=server.url)
    made = "SELECT record::text, state FROM claims ORDER BY 1"
    before = bible.sql(made)
    full_build.compile_now(bible.store)
    rebuild(bible.store, "test", vectors=False)
    assert (server.requests, bible.sql(made)) == ([], before)
    assert [row["state"] for row in before].count("approved") == 2
    falcon = bible.page("falcon")
    assert "Falcon is our billing service" in falcon and "Indeed: Falcon sends invoices" in falcon
    assert "~~Falcon keeps audit logs for 30 days" in falcon
    assert "**Approved** by cleo" in falcon and "**Approved** by cleo" in bible.page("kilns")

    waiting = reread.choose(bible.store, [])
    cost = reread.cost(bible.store, waiting)
    assert (cost.estimate.units, cost.lapsing, server.requests) == (5, 2, [])
    reread.reread(bible.store, "test", waiting)
    assert server.requests and bible.status().awaiting_reread == []
