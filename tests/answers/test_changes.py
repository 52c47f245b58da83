import json
import re
from datetime import UTC, datetime, timedelta

import pytest

from compiler.pages.changes import edits
from compiler.verify.evidence import EvidenceEntry
from schema.derived import Evidence, Provenance
from schema.documents import Cell
from tests.fakes.slack.chats import chat
from tests.support.installation import git, write
from tests.support.reviewer import decide

SOURCE = Provenance(item="i", revision=1, kind="file", title="T", path="t.md", url="")


def today(days=0):
    return str(datetime.now(UTC).date() + timedelta(days=days))


def changes(bible, who="eve", **query):
    return bible.get("/v1/changes", who, **{"since": today(-1)} | query).raise_for_status().json()


def named(found):
    return [(change["change"], change["title"]) for change in found["changes"]]


def entries(*lines):
    """A line is "heading # text", and a row has a bar after its first cell."""
    return [
        EvidenceEntry(
            text=text,
            quotes=(Evidence(source=SOURCE, parsed_text=1, start=0, quote=text),),
            place=f"T › {heading}" if heading else "T",
            cells=(Cell(header="", start=0, end=text.index("|")),) if "|" in text else (),
        )
        for heading, _, text in (line.rpartition(" # ") for line in lines)
    ]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (["The limit is $1,800.50."], ["The limit is $1,900."], [("changed", [("$1,800.50", "$1,900")])]),
        (["It is the second week."], ["It is the sixth week."], [("changed", [("second", "sixth")])]),
        (["年假为20天，需提前申请。"], ["年假为25天，需提前申请。"], [("changed", [("20", "25")])]),
        (["Dogs may come.", "Cats may not."], ["Cats may not.", "Dogs  may come."], []),
        (["Dogs may come."], ["Lunch is at noon."], [("removed", []), ("added", [])]),
        (
            ["Saw | 10", "Axe | 10"],
            ["Saw | 12", "Awl | 10"],
            [("removed", []), ("changed", [("10", "12")]), ("added", [])],
        ),
        (["2019 # A is 1.", "2019 # B is 2."], ["2020 # A is 1.", "2020 # B is 2."], [("changed", [("2019", "2020")])]),
    ],
)
def test_edits_pair_each_statement_with_its_new_wording(old, new, expected):
    assert [(edit.kind, edit.values) for edit in edits.between(entries(*old), entries(*new))] == expected


def test_a_changed_figure_outranks_rewordings_and_each_row_of_a_long_table_finds_its_own():
    old = entries("The teams meet often.", "The fee is $5.", "hello there")
    found = edits.between(old, entries("The groups meet often.", "The fee is $6.", "Hello there!"))
    assert [edit.values for edit in edits.most_important(found, 1)] == [[("$5", "$6")]]
    rows = [
        entries(*(f"r{n} | {n + rise}" for n in order)) for rise, order in ((0, range(300)), (1, range(299, -1, -1)))
    ]
    assert all(int(new) == int(old) + 1 for edit in edits.between(*rows) for ((old, new),) in [edit.values])


def test_a_days_edits_are_listed_with_their_values_and_a_first_import_is_not(bible, tmp_path):
    files = {
        "fees.md": "# Fees\n\nDesks are free.\n\n## Audit\n\nThe audit fee is $900 a year.",
        "pets.md": "# Pets\n\nDogs may visit.",
        "zqfile.md": "# Zqtitle\n\nZqtext is here.",
        "hidden.md": "# Hidden\n\nThis is hidden later.",
        "moved.md": "# Moved\n\nThis only moves.",
        "old.md": "# Old rules\n\nThese give way.",
    }
    bible.build(docs := write(tmp_path / "docs", files))
    assert (named(first := changes(bible)), first["imported"]) == ([], 6)

    hidden = bible.pages()["company/hidden"]["citations"][0]["source"]["id"]
    bible.admin("PUT", f"/hidden/{hidden}").raise_for_status()
    (docs / "zqfile.md").unlink()
    (docs / "moved.md").rename(docs / "elsewhere.md")
    write(docs, {"pets.md": "Pets\n====\n\n**Dogs** may visit.", "old.md": "---\nredirect_to: /fees.md\n---\n"})
    bible.build(
        write(docs, {"fees.md": files["fees.md"].replace("900", "920"), "new.md": "# Bikes\n\nBikes are free."})
    )
    bible.build(write(docs, {"fees.md": files["fees.md"].replace("900", "<b>950")}))
    found = changes(bible)
    assert named(found)[:2] == [("changed", "Fees"), ("added", "Bikes")]
    assert set(named(found)[2:]) == {("gone", None), ("gone", "Old rules")}
    assert "zq" not in str(found).lower() and {change["count"] for change in found["changes"]} == {1}
    (edit,) = found["changes"][0]["edits"]
    assert (edit["section"], edit["old"]) == ("Audit", "The audit fee is $900 a year.") and "950" in edit["new"]
    assert named(changes(bible, since=today(2))) == named(changes(bible, since="0001-01-01", until=today(-2))) == []

    paged, cursor = [], ""
    while cursor is not None:
        part = changes(bible, limit=1, cursor=cursor)
        paged, cursor = paged + part["changes"], part["next_cursor"]
    assert paged == found["changes"]
    assert json.loads(bible.shell(f"changes --since {today(-1)} --json")) == found
    assert "- The audit fee is $900 a year." in bible.shell(f"changes --since {today(-1)} --team company")
    browser = bible.browser("eve")
    assert "<del>$900</del>" in browser.get("/changes/company").text
    assert "$900" in browser.get(f"/source/{edit['citations'][1]['source']['id']}?revision=1").text
    for wrong in ({"since": "2026"}, {"since": "May"}, {"since": today(), "until": today(-1)}):
        assert bible.get("/v1/changes", **wrong).status_code == browser.get("/changes", params=wrong).status_code == 422
    (logged, *_) = bible.sql("SELECT about FROM audit JOIN audit_contents ON id = audit_id WHERE action = 'changes'")[
        1:
    ]
    assert logged["about"]["actor"] == "eve@example.com" and len(logged["about"]["shown"]) == 4


def test_earlier_text_and_deletions_reach_only_those_who_could_read_them_then_and_can_now(bible, tmp_path):
    pay = "# Pay\n\nThe bonus is {} percent.\n\nThe {} is 3 days."
    docs = write(tmp_path / "docs", {"pay.md": pay.format(17, "zqrule"), "gone.md": "# Gone\n\nSoon."})
    bible.build(docs, readers=["ada", "eve", "cleo"])
    decide(bible, "reject", "zqrule")
    (docs / "gone.md").unlink()
    bible.build(write(docs, {"pay.md": pay.format(19, "notice")}))
    bible.build(docs, readers=["ada", "bo"])
    ada, bo = changes(bible, "ada"), changes(bible, "bo")
    assert named(ada) == [("changed", "Pay"), ("gone", None)] and "zq" not in str(ada)
    assert ada["changes"][0]["edits"][0]["values"] == [{"old": "17", "new": "19"}]
    assert [(change["title"], change["compared"], change["edits"]) for change in bo["changes"]] == [("Pay", False, [])]
    assert (named(eve := changes(bible)), eve["imported"]) == ([], 0)
    bible.remove(docs)
    assert named(changes(bible, "ada")) == []


def test_chat_changes_the_pages_of_its_subjects(bible, tmp_path):
    said = [("2020-03-01", "ada: Falcon keeps audit logs for 30 days."), ("2020-06-01", "bo: Falcon has 4 servers.")]
    bible.build(
        chat(tmp_path / "chat", *said), write(tmp_path / "docs", {"f.md": "# Falcon\n\nFalcon is our billing service."})
    )
    (change,) = changes(bible, since="2020-05-01", until="2020-07-01")["changes"]
    assert (change["change"], change["slug"], change["date"]) == ("changed", "falcon", "2020-06-01")
    assert [edit["new"] for edit in change["edits"]] == ["Falcon has 4 servers."]


def test_a_new_version_in_another_file_is_an_edit_of_the_page(bible, tmp_path):
    policy = "# Travel policy\n\nTrains are booked by the office.\n\nThe hotel limit is ${} per night."
    bible.build(docs := write(tmp_path / "docs", {"Travel policy v1.md": policy.format(150)}))
    bible.build(write(docs, {"Travel policy v2.md": policy.format(180)}))
    (change,) = changes(bible)["changes"]
    assert change["change"] == "changed"
    assert [edit["values"] for edit in change["edits"]] == [[{"old": "$150", "new": "$180"}]]


def test_the_log_names_the_pages_that_each_ingest_touched_until_their_sources_go(bible, tmp_path):
    def pages_by_entry():
        entries = re.findall(
            r"^(Revision .*?|\d+ messages?)\.(?: Pages: (.*))?$", bible.files()["company/log.md"], re.M
        )
        return {entry: re.findall(r"\(pages/([\w-]+)\.md\)", pages) for entry, pages in entries}

    files = {"f.md": "# Zqfalcon\n\nZqfalcon is our billing service.", "g.md": "# Guide\n\nRead [this](f.md) first."}
    bible.build(docs := write(tmp_path / "docs", files))
    bible.build(write(docs, {"f.md": "# Zqfalcon\n\nZqfalcon is our payroll service."}))
    bible.build(chat(tmp_path / "chat", ("2020-03-01", "ada: Zqfalcon keeps audit logs for 30 days.")))
    found = pages_by_entry()
    assert found["Revision 1 of f.md"] == ["zqfalcon", "guide"] and found["Revision 1 of g.md"][0] == "guide"
    assert found["Revision 2 of f.md"] == found["1 message"] == ["zqfalcon"]
    item = bible.pages()["company/zqfalcon"]["citations"][0]["source"]["id"]
    bible.admin("PUT", f"/hidden/{item}").raise_for_status()
    bible.build()
    assert "zqfalcon" not in git(bible.settings.wiki("company"), "log", "-p", "--all", "--", "log.md").lower()
    assert "zqfalcon" not in str(bible.sql("TABLE touched_pages"))
