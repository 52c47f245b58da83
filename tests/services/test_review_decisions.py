"""What a reviewer's decision leaves on pages, where it follows a file, and how `verify` checks it."""

import shutil

import pytest

from services.integrity import verify
from store.raw.revisions import public_id
from tests.fakes.llm.fake_llm import claim, subject
from tests.fakes.slack.chats import chat
from tests.support import sample_company
from tests.support.erasure import erase, traces
from tests.support.installation import write
from tests.support.reviewer import decide, find, queue, staff

LEAVE = """# Leave

Staff get 20 days of paid leave a year.

Unused leave must be taken by 31 March.

Finance runs the portal."""
BUDGET = "The home office budget is ${} per year for each employee."


def resolve(bible, slug, keep):
    dossier = staff(bible, "GET", f"/claims/company/{slug}").json()
    (sides,) = dossier["conflicts"]
    kept = [card["id"] for card in dossier["claims"] if card["id"] in sides and keep and keep in card["text"]]
    staff(bible, "POST", "/resolutions", claims=sides, keep=next(iter(kept), None)).raise_for_status()
    return sides


@pytest.mark.parametrize("with_model", [False, True])
@pytest.mark.long
def test_the_side_of_the_samples_conflict_that_holds_stays_on_its_page_and_in_answers(bible, with_model):
    sample_company.compile_sample(bible.store, replay=with_model)
    for keep, figures in (("$750", ["$750"]), (None, ["$600", "$750"])):
        sides = resolve(bible, "remote-work-policy", keep)
        bible.build()
        page = bible.get("/v1/teams/company/pages/remote-work-policy").json()["markdown"]
        for text in (page, bible.page("remote-work-policy"), bible.ask("What is the home office budget?")["answer"]):
            assert [figure for figure in ("$600", "$750") if figure in text] == figures and "disagree" not in text
        assert "covers a desk" in page.split("\n[^1]: ")[0]
        staff(bible, "POST", "/reviews", claims=sides, verdict="reopen").raise_for_status()


@pytest.mark.parametrize("with_model", [False, True])
def test_a_page_outlasts_its_only_claim_for_those_who_can_read_the_message_that_was_kept(
    bible, llm_bible, tmp_path, with_model
):
    bible = llm_bible.using(llm_send_restricted=True) if with_model else bible
    docs = write(tmp_path / "docs", {"remote.md": f"# Remote work\n\n{BUDGET.format(600)}"})
    bible.build(docs, chat(tmp_path / "chat", private=[("2026-03-01", f"ada: {BUDGET.format(750)}")]))
    bible.shell("login cleo@example.com --role compliance"), bible.shell("audit grant cleo@example.com --reason Case")
    resolve(bible, "remote-work", "$750")
    assert "$750" in bible.pages("ada")["company/remote-work"]["markdown"]
    assert bible.pages("eve") == {}


@pytest.mark.parametrize("with_model", [False, True])
def test_a_rejected_claim_gives_no_link_or_other_name_until_it_is_reopened(
    bible, llm_bible, fake_llm, tmp_path, with_model
):
    bible = llm_bible if with_model else bible
    said = ["Falcon is our billing service.", "Falcon is called Osprey and must use the kiln."]
    falcon = subject("Falcon") | {"aliases": ["Osprey"]}
    claims = [claim(text, [text], ["Falcon"]) for text in said]
    fake_llm.readings["Osprey"] = {"about": "Falcon", "subjects": [falcon], "claims": claims}
    linking = f"# Falcon\n\n{said[0]}\n\n{said[1].replace('kiln', '[kiln](kiln.md)')}"
    bible.build(write(tmp_path / "docs", {"falcon.md": linking, "kiln.md": "# Kiln\n\nThe kiln fires at 900 C."}))

    def signs():
        bible.build()
        pages, graph = bible.pages(), bible.browser("eve").get("/graph/company").text
        linked = [
            pages["company/kiln"]["backlinks"],
            pages["company/falcon"]["related"],
            "Falcon" in bible.page("kiln"),
        ]
        return {*map(bool, linked), "/wiki/company/kiln" in graph, "Osprey" in bible.page("falcon")}

    assert signs() == {True}
    decide(bible, "reject", "Osprey")
    assert signs() == {False}
    decide(bible, "reopen", "Osprey", state="rejected")
    assert signs() == {True}


def test_verify_names_whatever_no_longer_follows_from_peoples_decisions(bible, tmp_path):
    files = {"leave.md": LEAVE.replace("31 March", "[31 March](kiln.md)"), "kiln.md": "The kiln fires at 900 C."}
    docs = write(tmp_path / "docs", files)
    bible.build(docs)
    decide(bible, "reject", "31 March")
    decide(bible, "approve", "20 days")
    bible.admin("PUT", f"/hidden/{public_id(f'file:{docs}:kiln.md')}").raise_for_status()
    staff(bible, "POST", "/drafts", type="procedure").raise_for_status()
    staff(bible, "POST", "/holds", target={"source": "docs"}, reason="Case 7").raise_for_status()
    bible.build()
    assert verify(bible.store).damage == []
    reopened = "UPDATE claims SET standing = 'open', state = 'unreviewed', review_id = NULL WHERE state = 'rejected'"
    for table, tampering, finding in (
        ("claims", reopened, "the claims of"),
        ("claims", "UPDATE claims SET standing = 'approved', state = 'approved' WHERE standing = 'open'", "claims of"),
        ("claims", """UPDATE claims SET record = record || '{"wording": "No."}' WHERE state = 'approved'""", "claims"),
        ("mentions", "UPDATE mentions SET standing = 'open'", "the claims of"),
        ("cuts", "DELETE FROM cuts", "the passages of"),
        ("passages", "UPDATE passages SET record = coalesce(whole, record), whole = NULL", "the passages of"),
        ("probes", "UPDATE probes SET text = text || ' 31 March'", "the passages of"),
        ("subjects", "UPDATE subjects SET withheld = '{}'", "the links of"),
        ("hidden", "DELETE FROM hidden", "was hidden, but no longer is"),
        ("draft_rules", "DELETE FROM draft_rules", "the draft rule for team all and type procedure"),
        ("holds", "UPDATE holds SET released_at = now()", "legal hold 1"),
        ("people", "UPDATE people SET reads_all = true", "cleo@example.com has the audit grant"),
    ):
        columns = bible.sql(
            "SELECT string_agg(quote_ident(column_name), ', ') AS names FROM information_schema.columns "
            "WHERE table_name = %s AND is_generated = 'NEVER'",
            [table],
        )[0]["names"]
        bible.tamper(f"CREATE TABLE kept AS TABLE {table}; {tampering}")
        assert finding in str(verify(bible.store).damage), tampering
        bible.tamper(
            f"DELETE FROM {table}; INSERT INTO {table} ({columns}) OVERRIDING SYSTEM VALUE SELECT {columns} FROM kept; "
            "DROP TABLE kept"
        )
    bible.tamper(f"{reopened}; UPDATE units SET unscreened = true")
    assert "Damaged: the claims of item" in bible.shell("verify", status=1)
    bible.shell("rebuild")
    assert verify(bible.store).damage == [] and "31 March" not in str(bible.pages())


@pytest.mark.parametrize("with_model", [False, True])
@pytest.mark.long
def test_decisions_follow_a_file_that_is_moved_by_copying_even_once_the_original_is_erased(
    bible, llm_bible, tmp_path, with_model
):
    bible = llm_bible if with_model else bible
    docs = write(tmp_path / "docs", {"zqname.md": LEAVE + "\n\nCarers get 5 more days of rest."})
    bible.build(docs)
    decide(bible, "approve", "20 days")
    decide(bible, "reject", "31 March", note="Zqnote.")
    portal = find(bible, "portal")["id"]
    shutil.copy(docs / "zqname.md", docs / "second.md")
    bible.build()
    staff(bible, "POST", "/reviews", claims=[portal], verdict="reject", note="No.").raise_for_status()
    assert not any(words in str(bible.pages()) + bible.found("leave") for words in ("31 March", "portal"))

    (docs / "zqname.md").unlink()
    bible.build()
    decide(bible, "reject", "Carers")
    shutil.copy(docs / "second.md", docs / "third.md")
    bible.build()
    (docs / "second.md").unlink()
    for erased in (False, True):
        if erased:
            erase(bible, items=[public_id(f"file:{docs}:zqname.md")])
        bible.build()
        assert not any(
            words in bible.page("leave") + bible.found("leave") for words in ("31 March", "portal", "Carers")
        )
        assert "**Approved** by cleo@example.com" in bible.page("leave") and queue(bible) == []
        assert verify(bible.store).damage == []
    assert traces(bible) == set()


def test_a_copy_shows_no_name_or_note_from_an_original_that_its_reader_cannot_read(bible, tmp_path):
    bible.build(write(tmp_path / "hr", {"zqname.md": LEAVE}), readers=["ada", "root"])
    cards = bible.get("/v1/compliance/claims", "root").json()["claims"]
    for verdict, words in (("approve", "20 days"), ("reject", "31 March")):
        body = {
            "claims": [card["id"] for card in cards if words in card["text"]],
            "verdict": verdict,
            "note": "Zqnote.",
        }
        bible.client.post("/v1/compliance/reviews", headers=bible.headers("root"), json=body).raise_for_status()
    docs = write(tmp_path / "docs", {"leave.md": LEAVE})
    bible.build(docs, everyone=True)
    seen = str([bible.pages(), bible.files(), staff(bible, "GET", "/claims/company/leave").json()])
    assert "**Approved** by a reviewer" in bible.page("leave") and "31 March" not in bible.found("unused leave")
    assert "root@" not in seen and "zq" not in seen.lower()

    bible.build(write(docs, {"leave.md": LEAVE.replace("# Leave", "# Leave in 2019")}))
    assert find(bible, "20 days")["state"] == "lapsed"


def test_a_new_reviewer_gets_no_wording_or_note_from_before_they_could_read_the_file(bible, tmp_path):
    docs = write(tmp_path / "docs", {"leave.md": "---\ndate: 2020-01-01\n---\n" + LEAVE})
    bible.build(docs, readers=["root"])
    (days,) = [card for card in bible.get("/v1/compliance/claims", "root").json()["claims"] if "20" in card["text"]]
    body = {"claims": [days["id"]], "verdict": "approve", "note": "Yes, 20 days."}
    bible.client.post("/v1/compliance/reviews", headers=bible.headers("root"), json=body).raise_for_status()
    bible.build(write(docs, {"leave.md": LEAVE.replace("20 days", "25 days")}))
    bible.build(docs, everyone=True)
    card = find(bible, "25 days")
    assert card["state"] == "lapsed" and "20 days" not in str(card)
