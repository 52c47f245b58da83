from datetime import UTC, datetime

import pytest

from jobs.tasks import Tasks
from schema.conventions import default_files
from schema.progress import SILENT
from services.integrity import verify
from services.lint.lint_pass import run_pass
from store.wiki import conventions
from tests.support.installation import git, write
from tests.support.reviewer import decide, staff

CLEAN = {
    "leave.md": "# Leave policy\n\nStaff get 20 days of paid leave a year. Book it in the [portal](portal.md) first.",
    "portal.md": "# Booking portal\n\nRequests for [leave](leave.md) must be filed in the portal by Friday.",
}
KILN = "Pots are fired at 900 degrees for 6 hours. You must wear gloves, and book in the [portal](portal.md)."
OLD = "---\ndate: 2015-01-01\n---\n# Parking\n\nThe garage has 12 bays.\n\nIts [portal](portal.md) opens at 7."
ZENDA = {
    f"{name}.md": f"# {name.title()}\n\n{text} in Zendatron, as the [portal](portal.md) says."
    for name, text in (
        ("hiring", "All open jobs must be posted"),
        ("sales", "All new leads must be kept"),
        ("support", "Tickets must always get logged"),
    )
}
SEEDED = {
    "contradiction": {"faq.md": "# Holidays\n\nStaff get 25 days of paid leave a year."},
    "stale": {"parking.md": OLD},
    "orphan": {"garden.md": "# Garden\n\nThe garden lies behind the office."},
    "broken-link": {"tax.md": "# Tax\n\nFile the [form](gone.md) in the [portal](portal.md) by April."},
    "missing-link": {"start.md": "# Starting\n\n1. Open the [portal](portal.md).\n2. Read the Leave policy."},
    "duplicate": {
        "kiln.md": f"# Kiln\n\n{KILN}",
        "oven.md": f"# Pottery oven\n\n{KILN}\n\nOne load holds 40 pots at most.",
    },
    "missing-page": ZENDA,
}


@pytest.fixture
def docs(tmp_path):
    return write(tmp_path / "docs", CLEAN)


def lint(bible, fix=False):
    with bible.store.pool.connection() as db:
        report = run_pass(db, bible.settings, "test", None, fix=fix)
    return {found.kind for found in report.faults}


def test_each_seeded_fault_is_found_and_a_clean_wiki_has_none(bible, docs):
    bible.build(docs)
    assert lint(bible) == set()
    for kind, files in SEEDED.items():
        bible.build(write(docs, files))
        assert lint(bible) == {kind}
        for name in files:
            (docs / name).unlink()
    bible.build()
    with bible.store.writing() as db:
        conventions.save(db, "test", {k: v for k, v in default_files().items() if "policy" not in k}, None)
    assert lint(bible) == {"schema"}


def test_a_models_wiki_is_linted_too(llm_bible, docs):
    llm_bible.build(docs)
    assert lint(llm_bible) == set()
    llm_bible.build(write(docs, SEEDED["contradiction"] | SEEDED["stale"] | SEEDED["duplicate"]))
    assert lint(llm_bible) >= {"contradiction", "stale", "duplicate"}


def test_fix_adds_links_marks_old_claims_and_restores_files_but_drops_and_merges_nothing(bible, docs):
    bible.build(write(docs, SEEDED["stale"] | SEEDED["missing-link"] | SEEDED["duplicate"]))
    decide(bible, "approve", "12 bays")
    bible.build()
    slugs, repo = bible.slugs(), write(bible.settings.wiki("company"), {"AGENTS.md": "Mine."})
    bible.sql("UPDATE pages SET markdown = markdown || '[x](lost.md)' WHERE slug = 'kiln'")
    assert lint(bible, fix=True) == {"stale", "missing-link", "duplicate", "schema", "broken-link"}
    bible.build()
    assert (lint(bible), bible.slugs()) == ({"duplicate"}, slugs)
    assert "(leave-policy.md)" in bible.page("starting") and "hand-edits" in git(repo, "branch")
    cited = {
        citation["quote"][:12]: citation["unconfirmed"] for citation in bible.pages()["company/parking"]["citations"]
    }
    assert cited == {"The garage h": False, "Its portal o": True}
    assert bible.page("parking").count("**Unconfirmed**") == 1 and "opens at 7" in bible.found("garage opens")


def test_a_merge_leaves_a_redirect_and_can_be_undone(bible, docs):
    bible.build(write(docs, SEEDED["duplicate"] | {"safety.md": "# Safety\n\nAlways shut the [kiln](kiln.md) by 6."}))
    before = bible.files(log=False)
    (fault,) = (found for found in staff(bible, "POST", "/lint", fix=False).json()["faults"] if found["other"])
    assert (fault["page"], fault["other"]) == ("kiln", "pottery-oven")
    staff(bible, "POST", "/merges", team="company", page="kiln", into="pottery-oven").raise_for_status()
    assert staff(bible, "POST", "/merges", team="company", page="pottery-oven", into="kiln").status_code == 422
    bible.build(write(docs, {"kiln.md": f"# Kiln\n\n{KILN}\n\nA load cools for 2 days."}))
    assert "(pottery-oven.md)" in bible.page("kiln") and "kiln.md)" not in bible.files()["company/index.md"]
    assert all(text in bible.page("pottery-oven") for text in ("40 pots", "2 days")) and "duplicate" not in lint(bible)
    assert bible.get("/v1/teams/company/pages/kiln").json()["slug"] == "pottery-oven"
    assert "[kiln](pottery-oven.md)" in bible.page("safety") and verify(bible.store).damage == []

    staff(bible, "DELETE", "/merges/company/kiln").raise_for_status()
    bible.build(write(docs, SEEDED["duplicate"]))
    assert bible.files(log=False) == before
    staff(bible, "POST", "/merges", team="company", page="kiln", into="pottery-oven").raise_for_status()
    bible.build()
    (docs / "oven.md").unlink()
    bible.build()
    assert "900 degrees" in bible.page("kiln")


def test_a_pass_is_logged_with_counts_of_queries_and_tells_staff_only_what_they_can_read(bible, docs, tmp_path):
    bible.build(write(docs, SEEDED["orphan"]))
    bible.build(
        write(tmp_path / "hr", {"a.md": "# Zqa\n\nIt is 1.", "b.md": "# Zqb\n\nIt is 2."}), team="hr", readers=["ada"]
    )
    bible.ask("Who feeds the zqtortoise?"), bible.ask("How many days of paid leave?"), bible.search("zqquery")
    Tasks(bible.store, SILENT).lint()
    bible.build()
    log, today = bible.files()["company/log.md"], datetime.now(UTC).date()
    assert f"[{today}] query | 2 asked, 1 searched" in log and f"[{today}] lint | 1 fault in 3 pages" in log
    assert "zq" not in log.lower() and "query |" not in bible.files()["hr/log.md"]
    reply = staff(bible, "POST", "/lint", fix=False)
    assert (reply.json()["unanswered"], reply.json()["pages"]) == (1, 3) and "zq" not in reply.text.lower()
    assert staff(bible, "POST", "/merges", team="hr", page="zqa", into="zqb").status_code == 404
    assert "Only the index links to it" in bible.browser("cleo").submit("/compliance/lint").text
