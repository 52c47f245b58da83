from datetime import UTC, datetime

import pytest

from jobs.tasks import Tasks
from schema.conventions import default_files
from schema.progress import SILENT
from services.integrity import verify
from services.lint.lint_pass import run_pass
from store.wiki import conventions
from tests.support.erasure import erase, traces
from tests.support.installation import git, write
from tests.support.reviewer import decide, queue, staff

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
GARDEN = {"garden.md": "# Garden\n\nThe garden lies behind the office."}
UNLINKED = {"start.md": "# Starting\n\n1. Open the [portal](portal.md).\n2. Read the Leave policy."}
SEEDED = {
    "contradiction": {"faq.md": "# Holidays\n\nStaff get 25 days of paid leave a year."},
    "stale": {"parking.md": OLD},
    "broken-link": {"tax.md": "# Tax\n\nFile the [form](gone.md) in the [portal](portal.md) by April."},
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
    bible.build(write(docs, GARDEN | UNLINKED))
    assert lint(bible) == set() and "(leave-policy.md)" in bible.page("starting")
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


def test_fix_marks_old_claims_and_restores_files_but_drops_and_merges_nothing(bible, docs):
    bible.build(write(docs, SEEDED["stale"] | SEEDED["duplicate"]))
    decide(bible, "approve", "12 bays")
    bible.build()
    slugs, repo = bible.slugs(), write(bible.settings.wiki("company"), {"AGENTS.md": "Mine."})
    bible.sql("UPDATE pages SET markdown = markdown || '[x](lost.md)' WHERE slug = 'kiln'")
    assert lint(bible, fix=True) == {"stale", "duplicate", "schema", "broken-link"}
    bible.build()
    assert (lint(bible), bible.slugs()) == ({"duplicate"}, slugs)
    assert "hand-edits" in git(repo, "branch")
    cited = {one["quote"][-11:]: one["unconfirmed"] for one in bible.pages()["company/parking"]["citations"]}
    assert cited == {"as 12 bays.": False, "opens at 7.": True}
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
    bible.build(write(docs, SEEDED["broken-link"]))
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
    screen = bible.browser("cleo").submit("/compliance/lint").text
    assert "“form” to gone.md leads to no page" in screen and "tax.md" in screen and "zq" not in screen.lower()


def test_the_last_report_is_kept_but_loses_what_is_resolved_hidden_or_erased(bible, docs):
    def kept():
        return {(fault["kind"], fault["target"]) for fault in staff(bible, "GET", "/lint").json()["faults"]}

    def item(words):
        return bible.search(words)[0]["sources"][0]["id"]

    private = {"pay.md": "# Zqtitle\n\nThe bonus is in the [table](zqfile.md), and is paid in May."}
    bible.build(write(docs, SEEDED["broken-link"] | SEEDED["contradiction"] | private))
    assert "No wiki has been checked" in bible.shell("lint --last")
    checked = staff(bible, "POST", "/lint", fix=False).json()
    assert staff(bible, "GET", "/lint").json()["faults"] == checked["faults"]
    assert kept() == {("broken-link", "gone.md"), ("broken-link", "zqfile.md"), ("contradiction", None)}
    assert "Broken links: 2. Correct the link" in bible.shell("lint --last")
    decide(bible, "reject", "25 days")
    bible.admin("PUT", f"/hidden/{item('File the form by April')}").raise_for_status()
    assert kept() == {("broken-link", "zqfile.md")}
    erase(bible, items=[item("bonus paid in May")])
    assert not kept() and not traces(bible)


def test_a_dispute_that_an_answer_announces_reaches_the_reviewers_who_can_read_both_sides(bible, tmp_path):
    def conflicts():
        return {c["text"]: [rival["quote"] for rival in c["rivals"]] for c in queue(bible) if "conflict" in c["risks"]}

    old, new = "Staff get 20 days of paid leave a year.", "Staff get 25 days of paid leave a year."
    bible.build(write(tmp_path / "docs", {"leave.md": f"# Leave\n\n{old}"}))
    other = write(tmp_path / "hr", {"faq.md": f"# Holidays\n\n{new}"})
    bible.build(other, team="hr", readers=["ada"])
    decide(bible, "approve", old)
    assert "Sources disagree" in bible.ask("How many days of paid leave do staff get?", "ada")["answer"]
    assert not conflicts()
    bible.build(other, team="hr", readers=["ada", "cleo"])
    assert conflicts() == {old: [new], new: [old]}
    assert "An answer said that this conflicts with" in bible.browser("cleo").get("/compliance/review").text
    sides = [claim["id"] for claim in queue(bible)]
    staff(bible, "POST", "/resolutions", claims=sides, keep=None).raise_for_status()
    assert "disagree" not in bible.ask("How many days of paid leave do staff get?", "ada")["answer"] and not conflicts()
