"""Secrets in names, files with hidden parts, and what an upgrade does to text that an earlier parser let through."""

import json
from contextlib import contextmanager

import docx
import pytest

from compiler.chunk import passages
from compiler.parse import originals
from compiler.parse.file_reader import FileReader
from parsers.redaction import file_names
from services.build import reread
from services.integrity import verify
from store.raw.revisions import public_id
from tests.compiler.test_pages import chat
from tests.parsers.test_hidden import hide, saved, workbook
from tests.services.backup.test_backups import restored  # noqa: F401
from tests.support.installation import git, write
from tests.support.releases import RELEASES
from tests.support.reviewer import decide

THEN = "2020-03-01"


def dated(month, text):
    return f"---\ndate: 2020-{month:02}-10\n---\n{text}"


def parking():
    file = docx.Document()
    file.add_paragraph("Parking costs $12 a day at the yard.").add_run(" zqaside").font.hidden = True
    return saved(file)


@pytest.fixture
def earlier_parser(monkeypatch):
    """One that redacts no text or name, and says nothing of hidden parts."""

    def read(_, media_type, content):
        document = originals.formats.parse(media_type, content)
        return type(document)(**vars(document) | {"has_hidden": False, "omissions": ()}), 0

    @contextmanager
    def installed():
        with monkeypatch.context() as patch:
            patch.setattr(originals, "VERSION", originals.VERSION - 1)
            patch.setattr(FileReader, "read", read)
            patch.setattr(file_names, "_spans", lambda _: [])
            yield

    return installed


def everything(bible):
    """What an admin can get, now and about the past."""
    browser, pages = bible.browser("root"), bible.pages("root")
    seen = [json.dumps(pages), json.dumps(bible.files()), bible.shell("status"), bible.found("password pass", "root")]
    seen.append(browser.get("/changes/company").raise_for_status().text)
    for slug in (name.partition("/")[2] for name in pages):
        seen.append(bible.get(f"/v1/teams/company/pages/{slug}", "root", as_of=THEN).text)
        seen.append(browser.get(f"/wiki/company/{slug}/history").raise_for_status().text)
    for item in (row["public_id"] for row in bible.sql("SELECT public_id FROM items")):
        original = bible.get(f"/v1/items/{item}/original", "root")
        seen += [str(original.headers), original.text]
        seen += [browser.get(f"/source/{item}", params={"revision": number}).text for number in (1, 2)]
    return "\n".join(seen).lower()


def test_a_secret_in_a_name_reaches_nothing(llm_bible, server, tmp_path):
    files = {
        "wifi password Zq7blue.md": "The guest network covers 3 floors.",
        "pw=zqplain/vpn password Zq8red.bin": "\0",
    }
    llm_bible.build(write(tmp_path / "docs", files), everyone=True)
    link = "https://files.example/lab_password_zq9pink.md"
    body = {"name": "lab password Zq9pink.md", "text": "The lab opens at 7.", "everyone": True, "url": link}
    llm_bible.client.post("/v1/documents", headers=llm_bible.headers("root"), json=body).raise_for_status()
    llm_bible.build()
    seen = (
        everything(llm_bible)
        + git(llm_bible.settings.wiki("company"), "log", "-p")
        + llm_bible.shell("source preview docs")
    )
    assert llm_bible.slugs() == {"wifi-password-redacted", "lab-password-redacted"}
    assert "vpn password [redacted].bin" in seen and "zq7" not in seen.lower()
    assert not any(word in seen.lower() for word in ("zqplain", "zq8", "zq9"))
    assert server.requests and not any("zq" in request.user.lower() for request in server.requests)


def test_a_file_with_hidden_parts_is_reported_and_served_as_text(bible, tmp_path):
    folder = write(tmp_path / "docs", {"desks.xlsx": workbook(hide)})
    bible.build(folder, everyone=True)
    original = bible.get(f"/v1/items/{public_id(f'file:{folder}:desks.xlsx')}/original")
    assert original.text == "Name: Ada; Desk: north\nName: Cy; Desk: south"
    assert "hidden columns on sheet 1: 1; hidden rows on sheet 1: 1" in bible.shell("status")


def test_an_upgrade_costs_nothing_where_the_text_is_unchanged(llm_bible, server, earlier_parser, tmp_path):
    travel = "# Travel\n\nThe hotel limit is ${} per night."
    with earlier_parser():
        folder = write(tmp_path / "docs", {"travel.md": dated(1, travel.format(150)), "parking.docx": parking()})
        llm_bible.build(folder, everyone=True)
        llm_bible.build(write(folder, {"travel.md": dated(6, travel.format(180))}))
        decide(llm_bible, "approve", "$180")
        answer = llm_bible.ask("What does parking cost?", "root")
        saving = {"headers": llm_bible.headers("root"), "json": {"answer": answer["id"]}}
        llm_bible.client.post("/v1/teams/company/pages", **saving).raise_for_status()
        llm_bible.build()
    before = llm_bible.pages(), llm_bible.commits(), len(server.requests)
    llm_bible.build()
    assert (llm_bible.pages(), llm_bible.commits(), len(server.requests)) == before and len(before[0]) == 3
    assert "$150" in llm_bible.get("/v1/teams/company/pages/travel", as_of=THEN).text
    assert llm_bible.get(f"/v1/items/{public_id(f'file:{folder}:parking.docx')}/original").text.endswith("the yard.")
    assert llm_bible.sql("TABLE reparse_queue") == [] and verify(llm_bible.store).damage == []


def test_an_upgrade_takes_secrets_out_of_the_present_and_the_past(bible, earlier_parser, tmp_path):
    files = {
        "router.md": dated(1, "# Router\n\nThe router is in room 12.\n\nSign in with user: admin pass: Zq7old today."),
        "kiln.md": "# Kiln\n\nThe kiln fires at 900 degrees.\n\nConnect with mysql -u root -pZq7kiln every 2 days.",
        "wifi password Zq7name.md": dated(1, "The guest network covers 3 floors."),
        "vpn password Zq7empty.md": "",
    }
    with earlier_parser():
        bible.build(folder := write(tmp_path / "docs", files), everyone=True)
        bible.build(write(folder, {"router.md": dated(6, "# Router\n\nThe router is in room 14.")}))
        decide(bible, "approve", "900 degrees")
        seen = everything(bible)
        assert all(word in seen for word in ("zq7old", "zq7kiln", "zq7name", "zq7empty"))
    bible.build()
    assert "zq7" not in everything(bible) + git(bible.settings.wiki("company"), "log", "-p", "--all").lower()
    assert "room 12" in bible.get("/v1/teams/company/pages/router", as_of=THEN).text
    assert "3 floors" in bible.get("/v1/teams/company/pages/wifi-password-redacted", as_of=THEN).text
    assert any(citation["approval"] for citation in bible.pages()["company/kiln"]["citations"])
    assert bible.sql("TABLE reparse_queue") == [] and verify(bible.store).damage == []


def test_the_units_of_a_release_stand_after_the_upgrade(restored):  # noqa: F811
    bible = restored(RELEASES / "0.1.0.zip")
    before = bible.sql("SELECT id, reading FROM units ORDER BY id")
    bible.build()
    assert bible.sql("SELECT id, reading FROM units ORDER BY id") == before and any(unit["reading"] for unit in before)


@pytest.fixture
def clumsy_parser(monkeypatch):
    """An earlier one, which wrote "USD" for every dollar sign."""

    def read(_, media_type, content):
        return originals.parse(media_type, content.replace(b"$", b"USD "))

    @contextmanager
    def installed():
        with monkeypatch.context() as patch:
            patch.setattr(originals, "VERSION", originals.VERSION - 1)
            patch.setattr(FileReader, "read", read)
            yield

    return installed


FEES = {"travel.md": "# Travel\n\nThe hotel limit is $180 per night.", "yard.md": "# Yard\n\nParking costs $12 a day."}


def test_a_new_parser_leaves_an_approved_file_alone_until_it_is_reread(bible, clumsy_parser, tmp_path):
    with clumsy_parser():
        bible.build(write(tmp_path / "docs", FEES), everyone=True)
        decide(bible, "approve", "USD 180")
    bible.build()
    (citation,) = bible.pages()["company/travel"]["citations"]
    assert "USD 180" in citation["quote"] and citation["approval"] and "$12" in bible.found("parking")
    status = bible.shell("status")
    assert "travel.md: reviewed" in status and "yard.md" not in status and verify(bible.store).damage == []
    assert "Approvals that would lapse: 1" in bible.shell("reread --dry-run") and "USD 180" in bible.found("hotel")
    bible.shell("reread travel.md --yes")
    assert "$180" in bible.found("hotel") and bible.status().awaiting_reread == []
    assert bible.sql("TABLE reparse_queue") == []


def test_a_new_parser_costs_nothing_until_a_priced_reread(llm_bible, server, clumsy_parser, tmp_path):
    with clumsy_parser():
        llm_bible.build(folder := write(tmp_path / "docs", FEES), everyone=True)
    before = llm_bible.pages(), len(server.requests)
    llm_bible.build()
    estimate = reread.cost(llm_bible.store, reread.choose(llm_bible.store, [])).estimate
    assert estimate.units == 2 and estimate.sent
    assert (llm_bible.pages(), len(server.requests)) == before
    llm_bible.build(write(folder, {"yard.md": "# Yard\n\nParking costs $14 a day."}))
    assert [(kept.path, kept.read_by_model) for kept in llm_bible.status().awaiting_reread] == [("travel.md", True)]
    reread.reread(llm_bible.store, "root", reread.choose(llm_bible.store, []))
    assert any("$180" in request.user for request in server.requests)


def test_a_thread_that_a_model_read_is_left_alone_too(llm_bible, server, clumsy_parser, tmp_path):
    with clumsy_parser():
        llm_bible.build(chat(tmp_path, ["The hotel limit is $180 per night.", "It starts in May."], threads=True))
    calls = len(server.requests)
    llm_bible.build()
    assert calls and len(server.requests) == calls and "USD 180" in llm_bible.found("hotel limit")
    assert "general: 1 message" in llm_bible.shell("status")
    reread.reread(llm_bible.store, "root", reread.choose(llm_bible.store, []))
    assert "$180" in llm_bible.found("hotel limit") and len(server.requests) > calls


def test_passages_are_cut_again_with_no_call_and_no_review_lost(llm_bible, server, monkeypatch, tmp_path):
    text = "# Travel\n\nThe hotel limit is $180 per night.\n\nTaxis cost $30 a ride.\n\nMeals are capped at $60."
    llm_bible.build(write(tmp_path / "docs", {"travel.md": text}), everyone=True)
    decide(llm_bible, "approve", "$180")
    decide(llm_bible, "reject", "$30")
    llm_bible.build()
    before = llm_bible.pages(), llm_bible.commits(), len(server.requests)
    monkeypatch.setattr(passages, "VERSION", passages.VERSION + 1)
    monkeypatch.setattr(passages, "DOCUMENT_SIZE", 40)
    llm_bible.build()
    assert (llm_bible.pages(), llm_bible.commits(), len(server.requests)) == before
    assert len(llm_bible.sql("TABLE passages")) == 3
    found = llm_bible.found("hotel taxis meals")
    assert "$180" in found and "$30" not in found
