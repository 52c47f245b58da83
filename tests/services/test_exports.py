import io
import json
import posixpath
import re
import stat
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import unquote

import pytest
import yaml
from markdown_it import MarkdownIt

from schema.errors import UsageError
from schema.settings import Settings
from services.exports import destinations
from services.exports.audit_entries import ExportAudit
from services.exports.fine_tuning.collect import side_of
from store.db.database import open_store
from tests.fakes.llm import llm_server
from tests.fakes.llm.fake_llm import entries
from tests.fakes.slack.chats import chat
from tests.support.installation import Installation, write
from tests.support.reviewer import decide, staff

SHARED = "Every laptop must be encrypted before it leaves the office."
DOCUMENTS = {
    "leave.md": "# Parental leave\n\nParental leave is a paid absence of 16 weeks after a birth or an adoption.\n\n"
    "## How do I apply?\n\n1. Tell your manager 8 weeks ahead.\n"
    "2. Send the form to [payroll](payroll.md) by Friday.\n\n"
    "## Eligibility\n\nStaff qualify for parental leave after 6 months.\n\n"
    "Contractors must ask the [canteen](canteen.md).",
    "payroll.md": "# Payroll\n\nSalaries are paid on the 25th of each month.\n\n## During parental leave\n\n"
    "Pay goes on in full during [parental leave](leave.md).\n\nPension payments do not stop during parental leave.",
    "canteen.md": "# Canteen\n\nThe canteen serves lunch from 12 until 2.\n\n## Prices\n\n"
    "| Dish | Price |\n| --- | --- |\n| Soup | $3 |\n| Curry | $6 |",
    "falcon.md": "# Falcon\n\nFalcon is our billing service.\n\n## Budget\n\nThe Falcon budget is $100 a month.",
    "glossary.md": "# Glossary\n\n- PO - A purchase order, which finance issues.\n- PO - A product owner on a team.\n"
    "- CAB - The change advisory board.",
    "acronyms.md": "# Acronyms\n\n- CAB - The customer advisory board.\n- VAT - The value added tax.",
    "laptops.md": f"# Laptops\n\nLaptops are replaced after 4 years of use.\n\n{SHARED}",
    "journeys.md": f"# Journeys\n\nTrains are booked in second class for all trips.\n\n{SHARED}",
}
THREAD = ("2026-03-02", "bo: Where do we park the delivery van?", "ada: The delivery van parks in bay 7 of the yard.")
EXPORTS = {"vault": {}, "topic": {"topic": "parental leave"}, "tuning": {"include_restricted": True}}


@pytest.fixture
def company(bible, tmp_path):
    bible.build(write(tmp_path / "docs", DOCUMENTS), chat(tmp_path / "chat", THREAD))
    return bible


@pytest.fixture(scope="module")
def unchanged(new_database, tmp_path_factory):
    """The same company, for the tests that only read it."""
    folder = tmp_path_factory.mktemp("exports")
    with open_store(Settings(home=folder / "home", database_url=new_database())) as store:
        made = Installation(store)
        made.build(write(folder / "docs", DOCUMENTS), chat(folder / "chat", THREAD))
        yield made
        made.close()


def download(bible, kind, who="eve", **options):
    with zipfile.ZipFile(
        io.BytesIO(bible.get(f"/v1/exports/{kind}", who, **options).raise_for_status().content)
    ) as got:
        return {name: got.read(name).decode() for name in got.namelist()}


def taught(files, side="train"):
    examples = [json.loads(line)["messages"] for line in files[f"{side}.jsonl"].splitlines()]
    return {question["content"]: answer["content"] for _, question, answer in examples}


def everything(bible, who="eve", **options):
    return taught(download(bible, "tuning", who, test_percent=0, **options))


def links(files):
    """Where each local link leads."""
    for name, text in files.items():
        for address in re.findall(r'href="(?!http)(.*?)"', MarkdownIt().render(text.replace("\n[^", "\n"))):
            yield posixpath.normpath(posixpath.join(posixpath.dirname(name), unquote(address)))


def test_hidden_items_change_no_byte_and_every_export_is_logged(company, tmp_path):
    def exported(who):
        return [company.get(f"/v1/exports/{k}", who, **more).raise_for_status().content for k, more in EXPORTS.items()]

    before = exported("eve")
    closed = {
        "leave.md": "# Parental leave\n\nZqdirectors get parental leave of 40 weeks. See [Falcon](falcon.md).",
        "falcon.md": "# Zqplan\n\nThe Falcon budget is $900 a month.",
    }
    company.build(write(tmp_path / "closed", closed), readers=["ada"])
    company.build(write(tmp_path / "hr", closed), team="zqteam", readers=["ada"])
    assert exported("eve") == before
    assert all("Zqdirectors" in str(download(company, kind, "ada", **more)) for kind, more in EXPORTS.items())

    logged = staff(company, "GET", "/audit", action="export", source="closed").json()["entries"]
    assert [(entry["actor"], entry["action"]) for entry in logged[::-1]] == [
        ("ada@example.com", f"export.{kind}") for kind in EXPORTS
    ]
    # The other side of this dispute is not in the file, but its reader knows of it.
    assert "$100" in str(everything(company)) and "$100" not in str(everything(company, "ada"))
    assert "Zq" not in str(everything(company, "ada"))


def test_a_vault_and_a_topic_have_no_link_that_leads_nowhere(unchanged):
    whole, focused = download(unchanged, "vault"), download(unchanged, "topic", topic="parental leave")
    assert set(links(whole)) == whole.keys() - {"index.md", ".obsidian/app.json"}
    assert set(links(focused)) == {"company/pages/Parental leave.md", "company/pages/Payroll.md"}
    assert focused.keys() == {*links(focused), "index.md", ".obsidian/app.json"}
    note = focused["company/pages/Parental leave.md"]
    assert "Contractors must ask the canteen.[^" in note and "[payroll](./Payroll.md)" in note
    assert yaml.safe_load(note.split("---\n")[1]).items() >= {"title": "Parental leave", "team": "company"}.items()
    assert set(re.findall(r"(?m)^\[\^(\d+)\]: ", note)) == set(re.findall(r".\[\^(\d+)\]", note))

    missing = unchanged.get("/v1/exports/topic", topic="volcano insurance")
    assert (missing.status_code, "No page" in missing.text) == (404, True)
    assert len(download(unchanged, "topic", topic="parental leave", limit=1)) == 3


def test_a_topic_that_is_one_section_of_a_long_page_finds_that_page(bible, tmp_path):
    rules = "".join(f"\n\n## Room {n}\n\nRoom {n} has {n + 2} desks." for n in range(20))
    text = f"# Office{rules}\n\n## Bicycles\n\nBicycle parking is in the basement."
    bible.build(write(tmp_path / "docs", {"office.md": text}))
    assert "company/pages/Office.md" in download(bible, "topic", topic="bicycle parking")


def test_a_tuning_set_is_strict_cited_and_split_cleanly(unchanged):
    percent = next(n for n in range(51) if side_of("company/laptops", n) != side_of("company/journeys", n))
    files = download(unchanged, "tuning", test_percent=percent)
    train, test = taught(files), taught(files, "test")
    assert sorted(SHARED in str(side) for side in (train, test)) == [False, True]
    assert "Trains are booked" in str(train | test) and "4 years" in str(train | test)
    for line in map(json.loads, files["provenance.jsonl"].splitlines()):
        example = json.loads(files[line["file"]].splitlines()[line["line"] - 1])
        assert [(*message, message["role"]) for message in example.pop("messages")] == [
            ("role", "content", role) for role in ("system", "user", "assistant")
        ]
        assert not example
        for citation in (citation for claim in line["claims"] for citation in claim["citations"]):
            assert f"\n[{citation['n']}] {citation['source']['title']}" in (train | test)[line["question"]]

    pairs = everything(unchanged)
    assert pairs["Parental leave: How do I apply?"] == (
        "1. Tell your manager 8 weeks ahead. [1]\n2. Send the form to payroll by Friday. [1]\n\n"
        "Sources:\n[1] Parental leave (leave.md)"
    )
    assert "6 months" in pairs["Parental leave: Who is eligible?"]
    assert "$6" in pairs["Canteen, Prices: What is listed as price for “Curry”?"]
    assert "purchase order" in pairs["What does “PO” mean?"] and "product owner" in pairs["What does “PO” mean?"]
    assert "What does “VAT” mean?" in pairs and "advisory board" not in str(pairs)
    assert "Ada Park wrote on 2026-03-02" in pairs["In #general: Where do we park the delivery van?"]


def test_review_and_never_sent_sources_decide_what_is_exported(company, tmp_path):
    company.build(
        write(tmp_path / "legal", {"s.md": "# Suits\n\nWe settled with Zqfoe for 2 million."}), never_send=True
    )
    decide(company, "reject", "lunch from 12")
    decide(company, "approve", "after 6 months", "Tell your manager")
    assert not any("lunch from" in str(download(company, kind)) for kind in ("vault", "tuning"))
    # One approved step of two is no procedure.
    assert [example.partition(" [1]")[0] for example in everything(company, approved=True).values()] == [
        "Staff qualify for parental leave after 6 months."
    ]
    assert "Zqfoe" not in str(everything(company, include_restricted=True))
    assert company.get("/v1/exports/tuning", include_never_send=True).status_code == 403
    assert "Zqfoe" in str(everything(company, "root", include_never_send=True))
    staff(company, "POST", "/drafts", team="company").raise_for_status()
    drafted = str([download(company, kind) for kind in ("vault", "tuning")])
    assert "after 6 months" in drafted and "Salaries" not in drafted and "delivery van" not in drafted


def test_a_model_words_only_what_may_be_sent_and_only_within_its_evidence(llm_bible, fake_llm, server, tmp_path):
    def questions(prompt):
        wording = {"billing": "Which service is Falcon?", "Salaries": "Does Initech pay salaries on the 30th?"}
        found = [(n, wording[word]) for n, text in entries(prompt).items() for word in wording if word in text]
        return {"questions": [{"n": n, "question": question} for n, question in found]}

    rival = {"costs.md": "# Costs\n\nThe Falcon budget is $900 a month."}
    llm_bible.build(write(tmp_path / "docs", {name: DOCUMENTS[name] for name in ("falcon.md", "payroll.md")} | rival))
    llm_bible.build(write(tmp_path / "closed", {"z.md": "# Zqdeal\n\nWe buy Zqcorp in 2030."}), readers=["ada"])
    server.respond = lambda _: llm_server.error(401)
    plain = download(llm_bible, "tuning", test_percent=0)
    assert "gave no wording" in plain["report.json"] and "What is Falcon?" in taught(plain)

    server.respond, fake_llm.questions = fake_llm, questions
    server.requests.clear()
    pairs = everything(llm_bible, "ada", include_restricted=True)
    assert pairs["Which service is Falcon?"] == taught(plain)["What is Falcon?"]
    assert "Zqcorp" in str(pairs) and "Salaries" in str(pairs) and not re.search(r"Initech|\$[19]00", str(pairs))
    assert "Zq" not in str([request.body for request in server.requests])
    server.requests.clear()
    assert everything(llm_bible, "ada", include_restricted=True) == pairs and not server.requests


def test_a_folder_is_private_and_written_whole_or_not_at_all(unchanged, tmp_path):
    (tmp_path / "out" / "empty").mkdir(parents=True)
    unchanged.shell(f"export vault {tmp_path}/out/new --as ada@example.com")
    assert json.loads(unchanged.shell(f"export tuning {tmp_path}/out/empty --team Company --json"))["train"]
    made = list((tmp_path / "out").rglob("*"))
    assert {stat.S_IMODE(path.stat().st_mode) for path in made} == {0o700, 0o600}
    assert "export.vault" in unchanged.shell("audit uses --source docs")
    for line, cause in {
        "vault {}/out/new": "not an empty folder",
        f"vault {unchanged.settings.home.parent}/docs/copy": "whose readers would get",
        "vault {}/none/below": "No such file",
        "topic volcanoes {}/out/none": "No page",
        "vault {}/out/none --team legal": "no such team",
    }.items():
        with pytest.raises(UsageError, match=cause):
            unchanged.shell(f"export {line.format(tmp_path)}")
    with pytest.raises(KeyboardInterrupt), destinations.folder(tmp_path / "out" / "half") as add:
        add("a/b.md", ["Half"])
        raise KeyboardInterrupt
    assert list((tmp_path / "out").rglob("*")) == made


def test_few_exports_run_at_once_and_none_outlives_a_withdrawal(company, monkeypatch):
    arrived, go, close = threading.Semaphore(0), threading.Event(), ExportAudit.close

    def waiting(*given, **counts):
        arrived.release()
        assert go.wait(60)
        close(*given, **counts)

    def start(who):
        started = pool.submit(company.get, "/v1/exports/vault", who)
        assert arrived.acquire(timeout=60)
        return started

    item = company.get("/v1/teams/company/pages/canteen").json()["citations"][0]["source"]["id"]
    monkeypatch.setattr(ExportAudit, "close", waiting)
    with ThreadPoolExecutor(2) as pool:
        try:
            running = [start("ada")]
            refused = [company.get("/v1/exports/tuning", "ada")]
            running.append(start("bo"))
            refused.append(company.get("/v1/exports/vault", "eve"))
            company.admin("PUT", f"/hidden/{item}").raise_for_status()
        finally:
            go.set()
    assert [(reply.status_code, reply.headers["Retry-After"]) for reply in refused] == [(429, "10")] * 2
    assert [future.result().status_code for future in running] == [409, 409]
    assert "Soup" not in str(download(company, "vault", "ada"))
