import json

import psycopg
import pytest

from compiler import publish
from compiler.git import repository
from services.build import full_build
from services.erasure import cleanup
from services.integrity import verify
from store.raw.revisions import public_id
from tests.fakes.llm.fake_llm import claim, subject
from tests.fakes.slack.chats import chat
from tests.support.erasure import erase, traces
from tests.support.installation import git, write
from tests.support.live_sources import Killed, connect, deliver, follow, held, source, sync
from tests.support.reviewer import decide, staff

FALCON = "# Falcon\n\nFalcon is our billing service.\n\nThe Falcon budget is $100 a month.\n"
SECRET = "---\ndate: {}\n---\n# Zqtitle\n\nThe Falcon budget is $900 a month.\n\nFalcon is sold to {} in 2030."


@pytest.fixture
def docs(tmp_path):
    return write(tmp_path / "docs", {"falcon.md": FALCON})


def item_of(docs, name="zqname.md"):
    return public_id(f"file:{docs}:{name}")


@pytest.mark.parametrize("with_model", [False, True])
def test_an_erased_item_is_nowhere_and_stays_so_while_the_chain_verifies(bible, llm_bible, docs, with_model):
    bible = llm_bible if with_model else bible
    bible.build(docs)
    untouched, before = bible.commits(), bible.files(log=False)
    for day, buyer in (("2020-01-01", "Zqfirst"), ("2021-01-01", "Zqbuyer")):
        bible.build(write(docs, {"zqname.md": SECRET.format(day, buyer)}))
    ada, answer = bible.browser("ada"), bible.ask("Is Falcon sold to Zqbuyer in 2030?", "ada")["id"]
    ada.submit(f"/answers/{answer}/save").raise_for_status()
    ada.submit(f"/answers/{answer}/correct", text="Zqnote.").raise_for_status()
    assert "Zqbuyer" in bible.found("Zqbuyer")
    for path in ("/wiki/company/zqtitle", "/wiki/company/zqtitle/history", f"/source/{item_of(docs)}"):
        ada.get(path).raise_for_status()
    decide(bible, "approve", "$100", "$900", note="Zqnote.")
    decide(bible, "flag", "sold")
    staff(bible, "POST", "/merges", team="company", page="zqtitle", into="falcon").raise_for_status()
    correction = bible.sql("TABLE corrections")[0]["public_id"]
    bible.sql("UPDATE corrections SET recipients = '{cleo@example.com}'")
    bible.browser("cleo").submit(f"/corrections/{correction}", verdict="accept", replaces="0").raise_for_status()
    repo = bible.settings.wiki("company")
    git(repo, "tag", "kept", untouched[0])
    git(repo, "branch", "mine")
    write(repo, {"pages/zqtitle.md": bible.page("zqtitle") + "A note by hand."})
    bible.build()
    assert {"dump", "company"} < traces(bible)

    receipt = erase(bible, items=[item_of(docs)])
    assert traces(bible) == set()
    assert (receipt.removed["revisions"], receipt.removed["saved answers"]) == (3, 1)
    decide(bible, "reopen", "$100", state="approved")
    assert [ref.split("/")[2] for ref in receipt.repos[0].hand_edits] == ["hand-edits"]
    assert (bible.commits()[-1:], git(repo, "tag"), git(repo, "status", "--porcelain")) == (untouched, "kept\n", "")
    assert git(repo, "rev-parse", "mine").strip() in bible.commits()

    bible.build(write(docs, {"zqname.md": SECRET.format("2022-01-01", "Zqbuyer")}))
    assert (traces(bible), verify(bible.store).damage, bible.files(log=False)) == (set(), [], before)
    assert "erased here" in source(bible, "docs").skipped[0].reason


@pytest.mark.parametrize("step", ["derive", "blobs.drop_erased", "update-ref", "gc"])
def test_the_next_build_finishes_an_erasure_that_was_cut_short(bible, docs, monkeypatch, step):
    bible.build(write(docs, {"zqname.md": SECRET.format("2020-01-01", "Zqbuyer")}))
    run = repository.Repo.run

    def die(*_):
        raise Killed

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(
            repository.Repo,
            "run",
            lambda repo, *given, **more: die() if given[0] == step else run(repo, *given, **more),
        )
        if step in ("derive", "blobs.drop_erased"):
            patch.setattr(f"services.erasure.cleanup.{step}", die)
        erase(bible, items=[item_of(docs)])
    assert "Zq" not in bible.found("Falcon is sold in 2030") and traces(bible)
    bible.build()
    assert (traces(bible), verify(bible.store).damage) == (set(), [])
    assert staff(bible, "GET", "/erasures/1").json()["finished_at"]


def test_a_reply_that_arrives_after_its_source_was_erased_is_not_kept(llm_bible, fake_llm, docs):
    llm_bible.build(write(docs, {"zqname.md": SECRET.format("2020-01-01", "Zqbuyer")}))
    answer = fake_llm.step
    fake_llm.step = lambda prompt: erase(llm_bible, items=[item_of(docs)]) and answer(prompt)
    assert not llm_bible.ask("To whom is Falcon sold in 2030?")["answered"]
    assert traces(llm_bible) == set()


def test_only_an_audited_erasure_excuses_missing_content(bible, docs):
    bible.build(write(docs, {"zqname.md": SECRET.format("2020-01-01", "Zqbuyer")}))
    erase(bible, items=[item_of(docs)])
    for table in ("revision_contents", "renditions", "blobs", "erased_revisions"):
        with pytest.raises(psycopg.errors.RestrictViolation):
            bible.sql(f"DELETE FROM {table}")
    bible.tamper("INSERT INTO erased_revisions VALUES (1, 1)")
    assert verify(bible.store).damage == [
        "erasure 1 covers other revisions than its audit entry says",
        "revision 1 was erased, but its content is there",
    ]


class Chat:
    def __init__(self, bible, slack):
        self.ada, self.bo, self.twin = (slack.add_user(name).id for name in ("ada", "bo", "twin"))
        slack.rename_user(self.twin, "Ada")
        self.room = slack.add_channel("general", [self.ada, self.bo, self.twin]).id
        self.old = slack.attach(self.room, self.ada, "zqfile.md", "The zqword is 7.", text="See zqnote.", ago=40).id
        slack.reply(self.room, self.old, self.bo, "Thanks, that is what Kim Ono needed.")
        slack.post(self.room, self.twin, "Kimono orders close on Friday.")
        connect(bible, "chat", slack.options(), slack.secrets())
        bible.build()


@pytest.mark.parametrize("by", ["permalink", "author", "mention", "retention"])
def test_a_message_goes_with_its_file_and_neither_a_rescan_nor_an_event_brings_it_back(bible, slack, by):
    chat = Chat(bible, slack)
    link = f"https://acme.slack.com/archives/{chat.room}/p{chat.old.replace('.', '')}?thread_ts=1"
    targets = {
        "permalink": {"items": [link]},
        "author": {"author": "ada@example.com"},
        "mention": {"mentions": ["ZQNOTE"]},
    }
    if by == "retention":
        staff(bible, "PUT", "/retention/chat", days=30).raise_for_status()
    else:
        erase(bible, **targets[by])
    bible.build()
    deliver(bible, slack, slack.edit(chat.room, chat.old, "See zqnote again."))
    follow(bible)
    sync(bible, "chat")
    assert sorted(held(bible).values()) == ["Kimono orders close on Friday.", "Thanks, that is what Kim Ono needed."]
    assert (traces(bible), verify(bible.store).damage) == (set(), [])


def test_targets_are_exact_or_refused_and_a_hold_blocks_all_erasure(bible, slack):
    chat = Chat(bible, slack)
    assert "Several people are called Ada" in staff(bible, "POST", "/matches", author="Ada").json()["detail"]
    assert staff(bible, "POST", "/matches", author="ada@example.com", source="chat").status_code == 422
    (exported,) = staff(bible, "POST", "/matches/export", mentions=["kim  ono", "a.b(c"]).text.splitlines()
    assert json.loads(exported)["excerpts"] == ["Thanks, that is what Kim Ono needed."]

    target = {"source": "chat"}
    order = {
        "target": target,
        "reason": "Done.",
        "confirm": staff(bible, "POST", "/matches", **target).json()["confirm"],
    }
    hold = staff(bible, "POST", "/holds", target={"author": "ada@example.com"}, reason="Case 7").json()["id"]
    staff(bible, "PUT", "/retention/chat", days=1)
    bible.build()
    assert "legal hold (1) covers 2 items" in staff(bible, "POST", "/erasures", **order).json()["detail"]
    assert (
        staff(bible, "POST", "/purges", item=public_id(slack.key(chat.room, chat.old)), reason="x").status_code == 403
    )
    assert len(held(bible)) == 4

    staff(bible, "DELETE", f"/holds/{hold}").raise_for_status()
    slack.post(chat.room, chat.bo, "One more.")
    sync(bible, "chat")
    assert "changed since the preview" in staff(bible, "POST", "/erasures", **order).json()["detail"]
    order["confirm"] = staff(bible, "POST", "/matches", **target).json()["confirm"]
    assert staff(bible, "POST", "/erasures", **order).json()["finished_at"] is None
    assert held(bible) == {}


def test_retention_spares_live_files_and_lets_a_deleted_name_be_used_again(bible, docs):
    bible.build(write(docs, {"note.md": "The zqword is 7."}))
    (docs / "note.md").unlink()
    staff(bible, "PUT", "/retention/docs", days=30)
    bible.build()
    assert traces(bible)
    bible.tamper("UPDATE revisions SET observed_at = observed_at - interval '31 days'")
    bible.build()
    assert (traces(bible), bible.slugs()) == (set(), {"falcon"})
    bible.build(write(docs, {"note.md": "The kiln fires at 900 degrees."}))
    assert "900" in bible.found("kiln")


def test_a_purge_rewrites_only_a_repo_that_holds_earlier_text(bible, docs):
    for buyer, rewritten in (("Zqbuyer", False), ("Acme", True)):
        bible.build(write(docs, {"sale.md": f"# Sale\n\nFalcon is sold to {buyer} in 2030."}))
        number = staff(bible, "POST", "/purges", item=item_of(docs, "sale.md"), reason="A mistake.").json()["id"]
        assert bool(cleanup.finish_now(bible.store, number).repos) == rewritten
        assert ("company" not in traces(bible)) == rewritten
    assert "Acme" in bible.page("sale")


def test_the_screens_need_the_role_and_show_nothing_that_staff_cannot_read(bible, docs):
    bible.build(write(docs, {"zqname.md": SECRET.format("2020-01-01", "Zqbuyer")}), readers=["ada"])
    assert bible.browser("eve").get("/compliance").status_code == 403
    assert staff(bible, "POST", "/matches", mentions=["Zqbuyer"]).json()["total"] == 0
    cleo, chosen = bible.browser("cleo"), {"by": "items", "what": item_of(docs)}
    assert "No stored item" in cleo.submit("/compliance/matches", by="items", what="a" * 32).text
    seen = [cleo.submit(f"/compliance/{path}", by="source", what="docs").text for path in ("matches", "matches/export")]
    assert all("[restricted]" in text and "zqname" not in text for text in seen)

    assert "Case 7" in cleo.submit("/compliance/holds", reason="Case 7", **chosen).text
    assert "none can be erased" in cleo.submit("/compliance/matches", **chosen).text
    cleo.submit("/compliance/holds/1/release").raise_for_status()
    confirm = cleo.submit("/compliance/matches", **chosen).text.split('name="confirm" value="')[1][:64]
    receipt = cleo.submit("/compliance/erasures", reason="Asked for.", confirm=confirm, **chosen)
    assert "Backups" in receipt.text and "Zq" not in bible.found("Zqbuyer", "ada")
    assert 'value="30"' in cleo.submit("/compliance/retention/docs", days="30").text


@pytest.mark.parametrize(
    ("words", "found"),
    [
        ("özlem müller", ["a.md"]),
        ("иванов", ["b.md"]),
        ("Иван", []),
        ("Ana", []),
        ("田中", ["c.md"]),
        ("jean luc", ["jean-luc.md"]),
    ],
)
def test_mentions_are_whole_words_in_any_script_and_case(bible, tmp_path, words, found):
    texts = {
        "a.md": "Ask ÖZLEM MÜLLER.",
        "b.md": "Иванов and Anaïs.",
        "c.md": "担当は田中です。",
        "jean-luc.md": "A note.",
    }
    bible.build(write(tmp_path / "docs", texts))
    assert [item["path"] for item in staff(bible, "POST", "/matches", mentions=[words]).json()["items"]] == found


def test_a_name_goes_from_a_saved_question_and_an_older_branch_stays(bible, docs):
    bible.build(docs)
    repo, ada = bible.settings.wiki("company"), bible.browser("ada")
    write(repo, {"pages/falcon.md": "A note by hand."})
    bible.build(write(docs, {"kiln.md": "# Kiln\n\nThe kiln fires at 900 degrees."}))
    named = bible.using(qa_model=False).ask("At how many degrees does the kiln fire, Zqword?", "ada")
    ada.submit(f"/answers/{named['id']}/save").raise_for_status()
    other = bible.ask("What is the Falcon budget?", "ada")["id"]
    bible.build()
    assert "company" in traces(bible)
    erase(bible, mentions=["Zqword", "Page"])
    assert (traces(bible), "kiln" in bible.slugs(), "hand-edits" in git(repo, "branch")) == (set(), True, True)
    assert ada.submit(f"/answers/{other}/helpful").is_success


def test_a_file_that_had_not_been_downloaded_does_not_follow_its_erased_message(bible, slack):
    slack.fail("download", 403, times=None)
    chat = Chat(bible, slack)
    erase(bible, items=[public_id(slack.key(chat.room, chat.old))])
    assert traces(bible) == set()
    slack.heal()
    bible.build()
    assert traces(bible) == set()


def test_a_rejection_outlasts_the_erasure_of_a_message_that_its_wording_came_from(llm_bible, fake_llm, tmp_path):
    said = ["Finance owns the Zqword budget.", "The budget comes to 7 million."]
    worded = claim("The Zqword budget comes to 7 million.", said, ["Budget"])
    fake_llm.readings["Zqword"] = {"subjects": [subject("Budget")], "claims": [worded]}
    llm_bible.build(chat(tmp_path / "chat", ("2026-03-01", f"ada: {said[0]}", f"bo: {said[1]}")))
    decide(llm_bible, "reject", "7 million")
    assert llm_bible.found("budget") == ""
    erase(llm_bible, mentions=["Zqword"])
    assert (traces(llm_bible), verify(llm_bible.store).damage, llm_bible.found("budget")) == (set(), [], "")


def test_a_file_that_came_while_pages_were_written_leaves_no_name_in_the_log(bible, tmp_path, monkeypatch):
    docs = write(tmp_path / "docs", {"falcon.md": FALCON})
    refresh = publish.refresh

    def overtaken(*arguments):
        refresh(*arguments)
        write(docs, {"zqfile.md": SECRET.format("2020-01-01", "Zqbuyer")})
        full_build.ingest(bible.store, "test")

    with monkeypatch.context() as patch:
        patch.setattr(publish, "refresh", overtaken)
        bible.build(docs)
    bible.build()
    assert "Zqtitle" in bible.files()["company/log.md"]
    erase(bible, items=[bible.search("Zqbuyer")[0]["sources"][0]["id"]])
    assert traces(bible) == set()
    assert bible.sql("TABLE changed_probes") == []
