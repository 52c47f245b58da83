import csv
import hashlib
import io

import pytest
from bs4 import BeautifulSoup

from schema.errors import BibleError, ForbiddenError
from services.audit import grant
from services.integrity import verify
from services.review.export import as_text
from tests.fakes.slack.chats import chat
from tests.support.installation import write
from tests.support.reviewer import decide, find, queue, staff

LEAVE = """# Leave policy

Staff get 20 days of paid leave a year. Unused leave must be taken by 31 March.

## Booking

You may:

- Book half days

The portal is run by Finance.
"""
DAYS = "How many days of paid leave do staff get?"


@pytest.fixture
def docs(tmp_path):
    return write(tmp_path / "docs", {"leave.md": LEAVE})


@pytest.fixture(params=["extractive", "model"])
def either(request, bible, llm_bible):
    return llm_bible if request.param == "model" else bible


def shown(bible, who="eve", **asked):
    return str([bible.pages(who), bible.search("paid leave days", who), bible.ask(DAYS, who, **asked)["answer"]])


def test_an_approval_shows_everywhere_and_lapses_with_its_claim_its_context_or_its_term(bible, docs):
    bible.build(docs)
    (exhibit,) = find(bible, "20 days")["evidence"]
    assert exhibit["hash"] == hashlib.sha256(LEAVE.encode()).hexdigest() and "31 March" in exhibit["after"]
    approved = decide(bible, "approve", "20 days", "31 March", "half days")
    decide(bible, "approve", "Finance", days=1)
    assert [claim["text"] for claim in queue(bible)] == ["You may:"]
    assert bible.ask(DAYS)["citations"][0]["approval"]["reviewer"] == "cleo@example.com"
    bible.build()
    assert "4 of 5 citations approved" in bible.page("leave-policy")

    bible.tamper("UPDATE reviews SET until = now() WHERE until < now() + interval '2 days'")
    assert find(bible, "Finance")["state"] == "lapsed"
    bible.build(write(docs, {"leave.md": LEAVE.replace("20 days", "25 days").replace("You may", "You may not")}))
    states = {claim["text"][:12]: claim["state"] for claim in queue(bible)}
    lapsed = dict.fromkeys(["Staff get 25", "Book half da", "The portal i"], "lapsed")
    assert states == lapsed | {"You may not:": "unreviewed"}
    assert "20 days" in find(bible, "25 days")["reviews"][0]["text"]
    assert find(bible, "31 March", state="approved")["source_changed"]
    assert bible.ask(DAYS)["citations"][0]["approval"] is None and "1 of 2 citations" in bible.page("leave-policy")

    stale = staff(bible, "POST", "/reviews", claims=approved[:2], verdict="flag", note="Too late.")
    assert (stale.status_code, queue(bible, state="flagged")) == (404, [])


def test_a_rejected_claim_leaves_and_no_recompile_or_edit_brings_it_back(either, docs, fake_llm):
    write(docs, {"leave.md": "---\ndate: 2020-01-01\n---\n" + LEAVE})
    either.build(docs)
    answer = either.ask(DAYS, "eve")["id"]
    saving = {"headers": either.headers("eve"), "json": {"answer": answer}}
    either.client.post("/v1/teams/company/pages", **saving).raise_for_status()
    either.build(write(docs, {"leave.md": "---\ndate: 2021-01-01\n---\n" + LEAVE}))
    answer = saving["json"]["answer"] = either.ask(DAYS, "eve")["id"]
    either.client.post("/v1/teams/company/pages", **saving).raise_for_status()
    assert (
        staff(either, "POST", "/reviews", claims=[find(either, "20 days")["id"]], verdict="reject").status_code == 422
    )
    decide(either, "reject", "20 days")
    assert "20 days" not in shown(either, follows=answer) + shown(either, as_of="2020-06-01")
    assert "31 March" in either.found("unused leave")
    assert either.client.post("/v1/teams/company/pages", **saving).status_code == 422

    fake_llm.reword = lambda text: f"As a rule, {text[0].lower()}{text[1:]}"
    either.sql("UPDATE pipeline SET version = ''")
    either.build(write(docs, {"leave.md": LEAVE.replace("Staff get", "## Amount\n\nStaff  get")}))
    assert "20 days" not in shown(either) + str(either.files())
    assert verify(either.store).damage == []
    dossier = staff(either, "GET", "/claims/company/leave-policy").json()
    assert (dossier["claims"][-1]["state"], dossier["claims"][-1]["reviews"][0]["note"]) == ("rejected", "Checked.")

    decide(either, "reopen", "20 days", state="rejected")
    assert "20 days" in either.found("paid leave") and "20 days" in str(either.pages())


def test_a_rejection_spares_the_same_words_elsewhere_and_can_empty_a_page(bible, tmp_path):
    meals = (
        "# Meals\n\n## Staff\n\n- Lunch is paid for by the company\n\n## Guests\n\n- Lunch is paid for by the company\n"
    )
    docs = write(tmp_path / "docs", {"meals.md": meals, "kiln.md": "# Kiln\n\nThe kiln fires at 900 C."})
    bible.build(
        docs,
        chat(tmp_path / "chat", ("2026-03-01", "ada: The Falcon launch is on 3 May.", "bo: Falcon has 4 testers.")),
    )
    staffs = next(claim["id"] for claim in queue(bible) if claim["headings"] == ["Staff"])
    staff(bible, "POST", "/reviews", claims=[staffs], verdict="reject", note="No.").raise_for_status()
    decide(bible, "reject", "900 C", "3 May")
    assert "3 May" not in bible.found("Falcon launch") and "4 testers" in bible.found("Falcon launch")
    longer = meals.replace("## Guests", "- Lunch is paid for by the company on Fridays\n\n## Guests")
    bible.build(write(docs, {"meals.md": longer}))
    assert [claim["headings"] for claim in queue(bible, state="rejected") if "Lunch" in claim["text"]] == [["Staff"]]
    assert bible.slugs() == {"meals"} and bible.page("meals").count("- Lunch") == 2


@pytest.mark.parametrize("keep", [True, False])
@pytest.mark.long
def test_a_conflict_leads_the_queue_until_it_is_resolved(either, docs, keep):
    either.build(write(docs, {"faq.md": "# Holidays\n\nStaff get 25 days of paid leave a year."}))
    assert [claim["risks"][0] for claim in queue(either)[:2]] == ["conflict"] * 2
    assert "disputed" in str(either.ask(DAYS)["notices"])
    (sides,) = staff(either, "GET", "/claims/company/leave-policy").json()["conflicts"]
    kept = find(either, "20 days")["id"] if keep else None
    staff(either, "POST", "/resolutions", claims=sides, keep=kept).raise_for_status()
    either.build()
    assert "disagree" not in shown(either) + either.page("leave-policy") + str(either.ask(DAYS))
    assert ("25 days" in shown(either), "20 days" in shown(either)) == (not keep, True)
    assert not any("conflict" in claim["risks"] for claim in queue(either))


def test_the_queue_ranks_by_risk_and_use(bible, tmp_path):
    files = {"a.md": "# Kiln\n\nThe kiln fires at 900 C.", "b.md": "# Oven\n\nThe oven bakes at 200 C."}
    bible.build(write(tmp_path / "docs", files | {"c.md": "# Garden\n\nThe garden lies behind the office."}))

    def order():
        return [claim["pages"][0]["slug"] for claim in queue(bible)]

    assert order() == ["kiln", "oven", "garden"]
    bible.get("/v1/teams/company/pages/oven").raise_for_status()
    assert order() == ["oven", "kiln", "garden"]
    decide(bible, "flag", "garden")
    assert order() == ["garden", "oven", "kiln"] and "behind" in bible.found("garden")


@pytest.mark.parametrize("rule", [{"team": "company"}, {"type": "policy"}])
def test_drafts_reach_readers_only_while_they_are_approved(bible, docs, rule):
    bible.build(write(docs, {"kiln.md": "# Kiln\n\nThe Leave policy gives kiln workers 2 more days."}))
    assert "2 more days" in bible.page("leave-policy")
    assert staff(bible, "POST", "/drafts", **rule).json()["waiting"] == 0
    bible.build()
    assert "20 days" not in shown(bible) and bible.slugs() == ({"kiln"} if "type" in rule else set())
    assert "20 days" in staff(bible, "GET", "/claims/company/leave-policy").json()["page"]["markdown"]

    decide(bible, "approve", "20 days", state="draft")
    bible.build(write(docs, {"leave.md": LEAVE + "\nCarers get 5 more days."}))
    assert "20 days" in bible.ask(DAYS)["answer"] and "20 days" in bible.page("leave-policy")
    assert not any(text in shown(bible) for text in ("31 March", "Carers")) and "2 more" not in bible.page(
        "leave-policy"
    )

    bible.tamper("UPDATE reviews SET until = now()")
    bible.build()
    assert "20 days" not in shown(bible) + str(bible.files())
    staff(bible, "DELETE", "/drafts", **rule).raise_for_status()
    assert "Carers" in shown(bible) and staff(bible, "DELETE", "/drafts", **rule).status_code == 404


def test_a_models_draft_gives_neither_a_page_nor_prose(llm_bible, docs):
    llm_bible.build(docs)
    staff(llm_bible, "POST", "/drafts", type="topic").raise_for_status()
    assert llm_bible.pages() == {} and not llm_bible.ask(DAYS)["answered"]
    decide(llm_bible, "approve", "20 days")
    assert "20 days" in str(llm_bible.pages()) and "31 March" not in shown(llm_bible)


def test_a_reviewer_sees_and_decides_only_what_they_can_read_unless_granted(bible, docs, tmp_path):
    bible.build(docs)
    bible.build(write(tmp_path / "hr", {"z.md": "# Zq\n\nStaff get 30 days of paid leave a year."}), readers=["ada"])

    def seen():
        paths = ("/claims", "/claims/company/leave-policy", "/citations/company")
        return "".join(staff(bible, "GET", path).raise_for_status().text for path in paths)

    assert "30 days" not in seen() and '"conflict"' not in seen()
    hidden = bible.sql("SELECT id FROM claims WHERE record::text LIKE '%%30 days%%'")[0]["id"]
    assert staff(bible, "POST", "/reviews", claims=[hidden], verdict="approve").status_code == 404
    with bible.store.pool.connection() as db:
        grant.give(db, "test", "cleo@example.com", "Case 7")
    assert "30 days" in seen() and '"conflict"' in seen()
    sides = [hidden, find(bible, "20 days")["id"]]
    staff(bible, "POST", "/resolutions", claims=sides, keep=None, note="Zq is for managers.").raise_for_status()
    with bible.store.pool.connection() as db:
        grant.revoke(db, "test", "cleo@example.com")
    assert "Zq" not in seen() and "reconcile" not in seen()
    entries = staff(bible, "GET", "/audit").json()["entries"]
    assert {"grant.use", "review.queue", "page.review", "review.export"} <= {entry["action"] for entry in entries}


def test_exports_keep_text_as_text(bible, tmp_path):
    hostile = '=HYPERLINK("http://x.invalid") costs $5, <b>or</b> more;=1+1 Zoë says.'
    bible.build(write(tmp_path / "docs", {"prices.txt": hostile}))
    decide(bible, "approve", "costs", note="@SUM(A1)")
    sheet = staff(bible, "GET", "/citations/company", page="prices")
    (row,) = csv.DictReader(io.StringIO(sheet.content.decode("utf-8-sig")))
    assert row["quote"] == "'" + hostile.replace(";=", ";'=") and sheet.content.startswith(b"\xef\xbb\xbf")
    assert (row["note"], row["state"], row["reviewer"]) == ("'@SUM(A1)", "approved", "cleo@example.com")
    printed = BeautifulSoup(staff(bible, "GET", "/citations/company", format="html").text, "lxml")
    assert (printed.q.text, printed.b) == (hostile, None)
    for cell in ("007", "1/2", "1e5", "TRUE", "3-Mar", " -2", "\t=1"):
        assert as_text(cell).startswith("'")
    assert as_text("20 days - or more") == "20 days - or more"


@pytest.mark.parametrize(
    ("tampering", "finding"),
    [
        ("UPDATE reviews SET reviewer = 'boss@example.com'", "review {} was changed"),
        ("UPDATE reviews SET words = NULL", "the note of review {} was changed"),
        ("DELETE FROM reviews", "review {} is missing"),
    ],
)
def test_verify_names_a_review_that_was_tampered_with(bible, docs, tampering, finding):
    bible.build(docs)
    decide(bible, "approve", "20 days")
    (number,) = (row["id"] for row in bible.sql("TABLE reviews"))
    assert verify(bible.store).damage == []
    bible.tamper(tampering)
    assert verify(bible.store).damage[0] == finding.format(number)


def test_a_list_item_is_never_shown_without_its_lead_in(bible, tmp_path):
    rules = "# Travel\n\nFares rise monthly.\n\n## Kit\n\n- Laptops are insured\n\nYou may never:\n\n- Book first class"
    docs = write(tmp_path / "docs", {"travel.md": rules})
    bible.build(docs)
    decide(bible, "approve", "first class", "Laptops")
    staff(bible, "POST", "/drafts", team="company").raise_for_status()
    bible.build(write(docs, {"travel.md": rules.replace("monthly", "weekly")}))
    assert all(text in bible.page("travel") and text in bible.found("first class") for text in ("never", "Laptops"))
    decide(bible, "reject", "never")
    assert "first class" not in bible.found("first class") + str(bible.pages())


def test_a_draft_stays_out_of_the_past_of_a_file_that_moves_to_a_held_team(bible, docs):
    for day in ("2020-01-01", "2021-01-01"):
        bible.build(write(docs, {"leave.md": f"---\ndate: {day}\n---\n{LEAVE}"}))
    bible.admin("PUT", "/teams/legal", everyone=True).raise_for_status()
    staff(bible, "POST", "/drafts", team="legal").raise_for_status()
    bible.build(docs, team="legal")
    assert not bible.ask(DAYS, as_of="2020-06-01")["answered"]


def test_the_shell_reviews_corrects_lints_and_merges(bible, docs, tmp_path):
    run = bible.shell
    bible.build(write(docs, {"faq.md": "# Holidays\n\nStaff get 25 days of paid leave a year."}))
    assert "Sources that disagree: 1." in run("lint") and "lint |" in bible.files()["company/log.md"]
    assert "«Staff get 20 days of paid leave a year.»" in run("review queue")
    old, new = find(bible, "20 days")["id"], find(bible, "25 days")["id"]
    assert f"In conflict: {old} {new}" in run("review page leave-policy")
    run(f"review resolve {old} {new} --keep {old} --as cleo@example.com")
    assert "**Approved** by cleo@example.com" in bible.page("leave-policy") and bible.slugs() == {"leave-policy"}
    assert "(approved by cleo@example.com)" in run(f"ask '{DAYS}'")
    with pytest.raises(ForbiddenError):
        run(f"review reopen {new} --as eve@example.com")
    run(f"review reopen {new}"), run(f"review flag {new} --note Why"), run(f"review export {tmp_path}/all.csv")
    assert '"flagged"' in (tmp_path / "all.csv").read_text()
    with pytest.raises(BibleError, match="--yes"):
        run("merge holidays leave-policy")
    run("merge holidays leave-policy --yes")
    assert "merged into" in bible.page("holidays")

    sent = run("correction propose 'Staff get 22 days.' --page leave-policy --citation 1 --as ada@example.com")
    assert "22 days" in run("correction list --as cleo@example.com")
    run(f"correction accept {sent.split()[-1]} --as cleo@example.com")
    assert "22 days" in bible.page("leave-policy")
    assert "all pages in company" in run("review hold --team company --yes") and "22 days" not in str(bible.files())
