import json

import psycopg
import pytest

from schema.api.audit import Checkpoint
from schema.errors import UsageError
from services.audit import grant
from services.integrity import verify
from store.audit import audit_texts
from store.audit.audit_log import shell_actor
from store.audit.audit_texts import ReadEvent
from store.people import tokens
from tests.services.erasure.test_erasure import FALCON, SECRET, erase, item_of
from tests.support.installation import write
from tests.support.reviewer import staff


@pytest.fixture
def secret(bible, tmp_path):
    """The id of a file that only Ada can read, and has asked about."""
    bible.build(write(tmp_path / "docs", {"falcon.md": FALCON}))
    bible.build(hr := write(tmp_path / "hr", {"zqname.md": SECRET.format("2020-01-01", "Zqbuyer")}), readers=["ada"])
    answer = bible.ask("Is Falcon sold to Zqbuyer in 2030?", "ada")["id"]
    bible.client.post("/v1/teams/company/pages", headers=bible.headers("ada"), json={"answer": answer})
    return item_of(hr)


def log(bible, query=""):
    return staff(bible, "GET", f"/audit?{query}").raise_for_status().json()["entries"]


def test_reads_are_logged_and_only_the_grant_shows_their_words(bible, secret):
    ada, page = bible.browser("ada"), "/v1/teams/company/pages/zqtitle"
    bible.search("Zqbuyer", "ada")
    for path in (page, f"{page}/changes", f"/v1/items/{secret}/original"):
        bible.get(path, "ada", since="2019-01-01").raise_for_status()
    for path in ("/wiki/company/zqtitle/history", f"/source/{secret}"):
        ada.get(path).raise_for_status()
    bible.get("/v1/teams/company/pages/falcon").raise_for_status()
    reads = ["question", "search", "page.read", "page.changes", "item.original", "page.history", "item.context"]
    assert [entry["action"] for entry in log(bible, f"item={secret}&person=Ada@example.com")] == reads[::-1]
    assert [entry["text"] for entry in log(bible, "source=docs&action=page&person=eve@example.com")] == ["Falcon"]
    assert log(bible, "until=2020-01-01") == log(bible, "source=hr&person=eve@example.com") == []
    assert staff(bible, "GET", "/audit?source=typo").status_code == 404
    first = staff(bible, "GET", "/audit?source=hr&limit=2").json()
    assert first["entries"] + log(bible, f"source=hr&cursor={first['next_cursor']}") == log(bible, "source=hr")

    cleo, paths = bible.browser("cleo"), ("/audit?person=&since=", "/audit/export", "/uses?source=hr")

    def seen():
        replies = [reply for path in paths for reply in (cleo.get(f"/compliance{path}"), staff(bible, "GET", path))]
        return [reply.raise_for_status().text for reply in replies]

    assert all("[restricted]" in text and "Zq" not in text and "zqname" not in text for text in seen())
    assert staff(bible, "GET", "/uses?source=hr").json()["pages"][0]["slug"] is None
    with bible.store.writing() as db:
        with pytest.raises(UsageError, match="compliance role"):
            grant.give(db, "test", "ada@example.com", "Case 7")
        grant.give(db, "test", "cleo@example.com", "Case 7")
    assert all("sold to Zqbuyer" in text and "zqname.md" in text for text in seen())
    assert len(log(bible, "action=grant.use&person=cleo@example.com")) == 7
    used = staff(bible, "GET", f"/uses?item={secret}").json()
    assert {page["slug"] for page in used["pages"]} == {"falcon", "zqtitle"}
    assert (len(used["saved_answers"]), len(used["answers"]["entries"])) == (1, 1)
    assert json.loads(staff(bible, "GET", "/audit/export?action=search").text)["text"] == "Zqbuyer"
    assert staff(bible, "POST", "/matches", mentions=["Zqbuyer"]).json()["total"] == 1
    assert bible.get(page, "cleo").status_code == 404

    with bible.store.writing() as db:
        tokens.set_role(db, "test", "cleo@example.com", "employee")
    assert log(bible, "action=search")[0]["text"] == "[restricted]"


def test_text_goes_by_erasure_or_expiry_and_in_no_other_way(bible, secret):
    bible.search("zqbuyer again")
    bible.search("billing service")
    for statement in ("DELETE FROM audit_texts", "UPDATE audit_texts SET text = ''", "TRUNCATE audit_texts CASCADE"):
        with pytest.raises(psycopg.errors.RestrictViolation):
            bible.sql(statement)
    assert erase(bible, mentions=["Zqbuyer"]).removed["texts in the audit log"] == 2
    with bible.store.writing() as db:
        audit_texts.record(db, "late", ReadEvent(action="search", shown=[(secret, 1)], text="Zqlate"))
        audit_texts.expire(db, 1)
    assert [row["text"] for row in bible.sql("TABLE audit_texts")] == ["billing service"]
    (asked,) = log(bible, "action=question")
    assert asked["text_state"] == "deleted" and {"item": secret, "revision": 1, "name": "[erased]"} in asked["shown"]
    with bible.store.writing() as db:
        audit_texts.expire(db, 0)
    assert (bible.sql("TABLE audit_texts"), verify(bible.store).damage) == ([], [])


def test_verify_names_each_kind_of_tampering(bible, tmp_path):
    bible.build(write(tmp_path / "docs", {"falcon.md": FALCON}))
    for query in ("one", "two", "three"):
        bible.search(query)
    one, two, three = (row["audit_id"] for row in bible.sql("SELECT audit_id FROM audit_texts ORDER BY 1"))
    signed = Checkpoint.model_validate_json(staff(bible, "POST", "/checkpoints").text)
    end = signed.audit.position

    def damage(checkpoint=signed):
        return "\n".join(verify(bible.store, checkpoint=checkpoint).damage)

    assert damage() == ""
    assert "changed after it was signed" in damage(signed.model_copy(update={"audit": signed.revisions}))
    assert "another key" in damage(signed.model_copy(update={"public_key": "0" * 64}))
    bible.tamper(f"DELETE FROM audit_contents WHERE audit_id = {end}; DELETE FROM audit WHERE id = {end}")
    assert damage(None) == "" and "cut off" in damage()
    assert "signature" in bible.browser("cleo").submit("/compliance/checkpoints").json()
    assert damage(None) == "" and "rewritten" in damage()

    swap = f"UPDATE audit SET id = -id WHERE id IN (1, {one}); UPDATE audit SET id = {one + 1} + id WHERE id < 0"
    for tampering, finding in (
        (f"UPDATE audit_texts SET text = 'x' WHERE audit_id = {two}", f"the text of audit entry {two} was changed"),
        (f"DELETE FROM audit_texts WHERE audit_id = {three}", f"the text of audit entry {three} is missing"),
        (f"UPDATE audit SET at = now() WHERE id = {end}", f"audit entry {end} was changed"),
        (f"DELETE FROM audit WHERE id = {two}", f"audit entry {two} is missing"),
        (swap, f"audit entry {one} was changed"),
    ):
        bible.tamper(tampering)
        assert finding in damage(None).splitlines()


def test_the_shell_reads_grants_and_checks_in_its_own_name(bible, tmp_path):
    run = bible.shell
    bible.build(write(tmp_path / "docs", {"falcon.md": FALCON}))
    run("page falcon --as ada@example.com")
    (read,) = map(json.loads, run("audit log --person ada@example.com --action page --export").splitlines())
    assert (read["actor"], read["details"]["as"], read["text"]) == (shell_actor(), "ada@example.com", "Falcon")
    assert "falcon.md, revision 1" in run("audit log --source docs")
    assert "company/falcon" in run("audit uses --source docs")
    with bible.store.writing() as db:
        tokens.set_role(db, "test", "cleo@example.com", "compliance")
    run("audit grant cleo@example.com --reason Case")
    assert run("audit grants") == "cleo@example.com\n"
    run("audit revoke cleo@example.com")
    assert "Nobody" in run("audit grants")

    (kept := tmp_path / "checkpoint.json").write_text(run("audit checkpoint"))
    assert "No damage" in run(f"verify --checkpoint {kept}")
    bible.tamper("DELETE FROM audit WHERE action = 'audit.checkpoint'")
    assert "cut off" in run(f"verify --checkpoint {kept}", 1)
