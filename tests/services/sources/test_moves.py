import shutil

import pytest

from services.integrity import verify
from services.sources import hide_items
from store.acl import acl_writer
from tests.fakes.slack.chats import chat
from tests.support.erasure import erase
from tests.support.installation import write
from tests.support.reviewer import decide

HANDBOOK = {"desks.md": "# Desks\n\nDesks are shared."}
HR = {"merger.md": "# Merger\n\nThe merger with Zqcorp closes in May.", "plan.md": "# Plan\n\nZqcorp keeps its name."}


def readers(bible, word="Zqcorp"):
    return {who for who in ("ada", "eve") if word in bible.found(word, who)}


def source(bible, path):
    return next(source for source in bible.status().sources if source.location == str(path))


def item(bible, word, who="eve"):
    return next(found["sources"][0]["id"] for found in bible.search(word, who) if word in found["text"])


def held_back(bible):
    return {skip.path: skip.item for source in bible.status().sources for skip in source.skipped if skip.held_back}


def copy_and_delete(old, new):
    """As a move to another disk does."""
    shutil.copytree(old, new)
    shutil.rmtree(old)


@pytest.fixture
def hb(bible, tmp_path):
    folder = write(tmp_path / "hb", HANDBOOK)
    bible.build(write(folder / "hr", HR), readers=["ada"], never_send=True)
    bible.build(folder)
    return folder


@pytest.mark.parametrize("move", [shutil.move, copy_and_delete])
def test_a_renamed_subfolder_keeps_its_readers_and_so_does_its_old_name(bible, hb, move):
    move(hb / "hr", hb / "hr-2026")
    write(hb, {"hr/merger.md": "# Next\n\nZqnext is bought in June.", "hr-2026/late.md": "Zqlate joins Zqcorp."})
    bible.build()
    assert readers(bible) == readers(bible, "Zqnext") == readers(bible, "Zqlate") == {"ada"}
    assert "Zq" not in str(bible.files())
    assert source(bible, hb / "hr-2026").never_send and source(bible, hb / "hr").never_send
    assert [source.error for source in bible.status().sources] == [None] * 3


def test_a_folder_made_later_under_the_old_name_is_not_handed_to_the_folder_around_it(bible, hb):
    (hb / "hr").rename(hb / "people")
    bible.build()
    bible.build(write(hb, {"hr/new.md": "Zqnext is bought in June."}))
    assert readers(bible, "Zqnext") == set()
    assert [skip.path for skip in source(bible, hb).skipped] == ["hr"]
    bible.build(hb / "hr")
    assert readers(bible, "Zqnext") == {"ada"}


def test_a_subfolder_that_is_renamed_before_its_first_sync_keeps_its_readers(bible, tmp_path):
    hb = write(tmp_path / "hb", HANDBOOK)
    bible.build(hb)
    bible.shell(f"source add folder {write(hb / 'hr', HR)} --readers ada@example.com")
    (hb / "hr").rename(hb / "people")
    (hb / "hr").mkdir()
    bible.build()
    assert readers(bible) == {"ada"}


def test_a_removed_subfolder_stays_closed_until_an_admin_opens_it(bible, hb):
    bible.remove(hb / "hr")
    bible.build()
    assert readers(bible) == set()
    write(hb, {"hr/plan.md": "Zqcorp loses its name."})
    (hb / "hr").rename(hb / "people")
    bible.build()
    assert readers(bible) == set()
    bible.build(hb / "people", everyone=True)
    assert readers(bible) == {"ada", "eve"}


@pytest.mark.parametrize("move", [shutil.move, copy_and_delete])
def test_a_moved_source_keeps_its_settings_and_history(bible, tmp_path, move):
    old = write(tmp_path / "hr", {**HR, "fee.md": "---\ndate: 2020-01-01\n---\n# Fee\n\nThe fee is $150."})
    bible.build(old, team="people", readers=["ada"], never_send=True)
    bible.build(write(old, {"fee.md": "---\ndate: 2020-06-01\n---\n# Fee\n\nThe fee is $180."}))
    bible.shell("hold place --source hr --reason Case")
    pages, revisions, commits = bible.pages("ada"), bible.sql("TABLE revisions"), bible.commits("people")
    move(old, tmp_path / "archive")
    assert "has moved to" in bible.shell(f"build {tmp_path / 'archive'}")
    assert "Nothing was removed" in bible.shell(f"source remove {old}")
    (moved,) = bible.status().sources
    assert (moved.team, moved.never_send, moved.error, readers(bible)) == ("people", True, None, {"ada"})
    assert (bible.pages("ada"), bible.sql("TABLE revisions"), bible.commits("people")) == (pages, revisions, commits)
    assert "$150" in bible.ask("What is the fee?", "ada", as_of="2020-03-01")["answer"]
    assert "of which 1 held" in bible.shell(f"erase --item {item(bible, 'merger', 'ada')}")
    assert verify(bible.store).damage == []


def test_a_moved_folder_takes_the_sources_inside_it_along(bible, hb, tmp_path):
    hb.rename(tmp_path / "handbook")
    bible.build(tmp_path / "handbook")
    assert (readers(bible), readers(bible, "Desks")) == ({"ada"}, {"ada", "eve"})
    assert {source.location for source in bible.status().sources} == {
        str(tmp_path / "handbook"),
        str(tmp_path / "handbook" / "hr"),
    }


def test_a_restricted_source_that_is_moved_into_an_open_one_keeps_its_readers(bible, tmp_path):
    bible.build(write(tmp_path / "hr", HR), readers=["ada"])
    bible.build(write(tmp_path / "hb", HANDBOOK))
    (tmp_path / "hr").rename(tmp_path / "hb" / "hr")
    bible.build()
    assert readers(bible) == {"ada"}


def test_copies_of_an_open_folder_do_not_open_the_restricted_one_that_they_lie_in(bible, tmp_path):
    bible.build(write(tmp_path / "docs", HANDBOOK), everyone=True)
    bible.build(write(tmp_path / "hr", {"plan.md": HR["plan.md"]}), readers=["ada"])
    copy_and_delete(tmp_path / "docs", tmp_path / "hr" / "new")
    bible.build(write(tmp_path / "hr", {"new/merger.md": HR["merger.md"]}))
    assert readers(bible) == {"ada"}


def test_a_moved_export_keeps_its_team_and_flags(bible, tmp_path):
    export = chat(tmp_path / "export", ("2020-03-01", "ada: Falcon keeps logs for 30 days."))
    bible.build(export, team="people", readers=["ada"], never_send=True)
    bible.build(export.rename(tmp_path / "slack-2026"))
    (moved,) = bible.status().sources
    assert (moved.team, moved.never_send, moved.error) == ("people", True, None)


@pytest.mark.parametrize("bring", [shutil.move, shutil.copy])
def test_a_file_from_a_restricted_folder_is_held_back_until_it_is_released(bible, hb, bring):
    bring(hb / "hr" / "merger.md", hb / "merger.md")
    assert "Held back merger.md: it comes from hr" in bible.shell("build")
    write(hb, {"merger.md": HR["merger.md"] + " It costs little."})
    bible.build(hb, everyone=True)
    assert readers(bible, "merger") <= {"ada"} and "merger" not in str(bible.files()).lower()
    bible.shell(f"item unhide {held_back(bible)['merger.md']}")
    assert readers(bible, "costs") == {"ada", "eve"} and not held_back(bible)


def test_building_a_held_back_file_with_its_readers_releases_it(bible, hb):
    (hb / "hr" / "merger.md").rename(hb / "merger.md")
    bible.build()
    bible.build(hb / "merger.md", everyone=True, never_send=False)
    assert readers(bible, "merger") == {"ada", "eve"}


def test_a_held_back_file_that_is_moved_back_has_its_readers_again(bible, hb):
    (hb / "hr" / "merger.md").rename(hb / "merger.md")
    bible.build()
    (hb / "merger.md").rename(hb / "hr" / "deal.md")
    bible.build()
    assert readers(bible, "merger") == {"ada"} and not held_back(bible)


def test_a_subfolder_of_a_removed_source_keeps_its_restrictions(bible, tmp_path):
    hr = write(tmp_path / "hr", {f"deals/{name}": text for name, text in HR.items()})
    bible.build(hr, readers=["ada"], never_send=True)
    bible.remove(hr)
    bible.build(hr / "deals")
    assert readers(bible) == {"ada"} and source(bible, hr / "deals").never_send


def test_a_folder_that_is_left_with_no_readers_is_not_opened_by_a_build(bible, hb):
    with bible.store.pool.connection() as db:
        acl_writer.set_source_readers(db, source(bible, hb / "hr").id, "hr", frozenset())
    bible.build(hb / "hr")
    (hb / "hr").rename(hb / "people")
    bible.build(write(hb, {"hr/new.md": "Zqcorp is bought."}))
    assert readers(bible) == set()


def test_retention_does_not_take_a_held_back_file_for_a_deleted_one(bible, hb):
    for name in ("hb", "hr"):
        bible.shell(f"source retain {name} --days 30")
    (hb / "hr" / "merger.md").rename(hb / "merger.md")
    bible.build()
    bible.tamper("UPDATE revisions SET observed_at = observed_at - interval '31 days'")
    bible.build()
    bible.build()
    assert readers(bible, "merger") == set() and list(held_back(bible)) == ["merger.md"]


def test_a_file_that_is_moved_to_a_source_that_is_read_later_keeps_its_past(bible, hb):
    for day, fee in [("2020-01-01", 150), ("2020-06-01", 180)]:
        bible.build(write(hb, {"fee.md": f"---\ndate: {day}\n---\n# Fee\n\nThe fee is ${fee}."}))
    (hb / "fee.md").rename(hb / "hr" / "fee.md")
    bible.build()
    for day, fee in [("2020-03-01", "$150"), ("2020-07-01", "$180")]:
        answers = [bible.ask("What is the fee?", who, as_of=day)["answer"] for who in ("ada", "eve")]
        assert [fee in answer for answer in answers] == [True, False]


DECIDED = {
    "hidden.md": "# Offices\n\nThe Zqhidden office closes in May.",
    "erased.md": "# Complaint\n\nZqerased complained in May.",
    "travel.md": "# Travel\n\nTrains are booked by staff.\n\nZqrejected taxis are always paid.",
}


@pytest.fixture
def decided(bible, tmp_path):
    docs = write(tmp_path / "docs", DECIDED)
    bible.build(docs)
    with bible.store.pool.connection() as db:
        hide_items.hide(db, "test", item(bible, "Zqhidden"))
    decide(bible, "reject", "Zqrejected")
    decide(bible, "approve", "Trains")
    erase(bible, mentions=["Zqerased"])
    bible.build()
    return docs


def upheld(bible):
    bible.build()
    assert "Zq" not in str([bible.pages(), bible.files(), bible.found("Zqhidden Zqerased Zqrejected")])
    assert [bool(cited["approval"]) for cited in bible.pages()["company/travel"]["citations"]] == [True]
    assert verify(bible.store).damage == []


@pytest.mark.parametrize("way", ["at once", "renamed", "through a gap", "through a copy", "as a new source"])
@pytest.mark.long
def test_decisions_follow_files_that_are_moved(bible, decided, tmp_path, way):
    away = write(tmp_path / "away", DECIDED)
    if way == "through a copy":
        write(decided / "old", DECIDED)
        bible.build()
    for name in DECIDED:
        (decided / name).unlink()
    write(decided, HANDBOOK)
    if way == "through a gap":
        bible.build()
    if way == "as a new source":
        bible.build(away, everyone=True)
    elif way != "through a copy":
        write(decided / "old", {("2020-" if way == "renamed" else "") + name: text for name, text in DECIDED.items()})
    upheld(bible)


def test_decisions_follow_a_renamed_subfolder_in_which_files_were_also_edited(bible, decided):
    write(decided, {"a/desks.md": HANDBOOK["desks.md"]})
    for name in DECIDED:
        (decided / name).rename(decided / "a" / name)
    bible.build()
    write(decided / "a", {name: f"{text}\n\n<!-- checked -->" for name, text in DECIDED.items()})
    (decided / "a" / "erased.md").write_text("# Complaint\n\nZqerased complained in June.")
    bible.build()
    write(decided / "a", {name: f"{DECIDED[name]}\n\n<!-- again -->" for name in ("hidden.md", "travel.md")})
    (decided / "a").rename(decided / "b")
    upheld(bible)


def test_a_cleaned_file_comes_back_under_another_name_and_a_new_file_may_take_a_moved_ones(bible, decided):
    (decided / "hidden.md").rename(decided / "moved.md")
    write(decided, {"erased.md": "# Complaint\n\nSomeone complained in May."})
    bible.build()
    (decided / "erased.md").rename(decided / "complaint.md")
    bible.build(write(decided, {"hidden.md": "# Parking\n\nParking is free."}))
    assert bible.slugs() == {"complaint", "parking", "travel"}
    assert verify(bible.store).damage == []


def test_a_file_that_erased_content_was_copied_over_is_read_again_once_it_is_mended(bible, decided):
    for text in (HANDBOOK["desks.md"], DECIDED["erased.md"], "# Desks\n\nDesks are booked."):
        bible.build(write(decided, {"desks.md": text}))
        assert "Zq" not in str(bible.files())
    assert "booked" in bible.page("desks")


def test_erased_content_is_refused_as_an_upload_and_only_its_salted_hash_is_kept(bible, decided):
    body = {"name": "again.md", "text": DECIDED["erased.md"]}
    assert bible.client.post("/v1/documents", headers=bible.headers("ada"), json=body).status_code == 403
    plain = bible.sql("SELECT sha256(%s) AS digest", [DECIDED["erased.md"].encode()])
    assert plain[0] not in bible.sql("TABLE barred_contents")
    assert "erased.md" not in str(bible.sql("TABLE items"))


@pytest.mark.parametrize("returns_as", ["travel.md", "old/trips.md"])
@pytest.mark.parametrize("added", ["", "\n\nBuses are free."])
def test_a_file_that_was_away_comes_back_with_its_correction(bible, tmp_path, returns_as, added):
    text = "# Travel\n\nThe hotel limit is $150 per night."
    docs = write(tmp_path / "docs", {**HANDBOOK, "travel.md": text})
    bible.build(docs)
    cited = bible.pages()["company/travel"]["citations"][0]
    quote = {"item": cited["source"]["id"], "start": cited["start"], "end": cited["start"] + len(cited["quote"])}
    bible.headers("root")
    proposal = {"text": "The hotel limit is $180 per night.", "quote": quote}
    sent = bible.client.post("/v1/corrections", headers=bible.headers("eve"), json=proposal).json()
    ruling = {"accept": True}
    bible.client.post(f"/v1/corrections/{sent['id']}", headers=bible.headers("root"), json=ruling).raise_for_status()
    (docs / "travel.md").unlink()
    bible.build()
    assert "$1" not in str(bible.pages()) + bible.found("hotel limit")
    bible.build(write(docs, {returns_as: text + added}))
    page = bible.page("travel")
    assert "$180" in page and "$150" not in page


MEMO = "# Memo\n\nThe merger with Zqmemo closes in May. Staff are told a week earlier.\n\nThe price stays secret."


@pytest.mark.parametrize("edit", [MEMO + "\n\nUpdated.", MEMO.replace("\n", "\r\n"), MEMO.replace("a week", "a day")])
@pytest.mark.parametrize("moved", [True, False])
def test_an_edit_does_not_free_a_file_that_leaves_a_restricted_folder(bible, hb, edit, moved):
    bible.build(write(hb / "hr", {"memo.md": MEMO}))
    if moved:
        (hb / "hr" / "memo.md").unlink()
    bible.build(write(hb, {"draft.md": edit}))
    (hb / "draft.md").unlink()
    bible.build(write(hb, {"final.md": edit + "\n\nThat is all for now."}))
    assert "eve" not in readers(bible, "Zqmemo") and "Zqmemo" not in str(bible.files())

    with bible.store.pool.connection() as db:
        hide_items.hide(db, "admin", held_back(bible)["final.md"], hidden=False)
    bible.build(write(hb, {"final.md": edit + "\n\nThat is all, and it is official."}))
    assert "eve" in readers(bible, "Zqmemo")


def test_files_that_share_a_template_or_a_heading_or_were_given_readers_are_not_held_back(bible, hb, tmp_path):
    form = "# Notes of the weekly meeting\n\nWrite down who was there. List each decision. Name an owner for each."
    bible.build(write(hb, {"form.md": form}))
    bible.build(write(hb / "hr", {"notes.md": form + " Zqcorp is bought.", "memo.md": MEMO}))
    bible.build(write(hb / "hr", {"short.md": "# Notes of the monthly meeting\n\nNothing was decided."}))
    new = {"notes.md": form + " Lunch is at noon.", "short.md": "# Notes of the monthly meeting\n\nDesks are moved."}
    bible.build(write(hb, new))
    news = write(tmp_path / "news", {"memo.md": MEMO + " This is now official."})
    bible.build(news, everyone=True, never_send=False)
    assert not held_back(bible) and readers(bible, "Zqmemo") == {"ada", "eve"}


@pytest.mark.long
def test_decisions_follow_files_that_are_moved_and_edited_at_once(bible, decided):
    for name, text in DECIDED.items():
        (decided / name).unlink()
        write(decided, {f"{name}.d/new-{name}": text + "\n\nUpdated."})
    bible.build()
    assert "Zq" not in str(bible.files()) and "travel" in bible.slugs()
    assert len(held_back(bible)) == 2 and verify(bible.store).damage == []
