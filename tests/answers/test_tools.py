"""The research tools, apart from table queries."""

import re
from datetime import date

import pytest

from answers.tools import results, search
from answers.tools.registry import TOOLS
from inference.llm.chat import strict_schema
from schema.errors import ForbiddenError, NotFoundError, UsageError
from schema.settings import Settings
from store.db.database import open_store
from store.search.source_texts import time_limit
from tests.fakes.llm.fake_llm import claim, subject
from tests.fakes.slack.chats import chat
from tests.support.installation import Installation, write
from tests.support.research import Researcher, entries, texts
from tests.support.reviewer import decide, staff

VPN = """---
date: 2020-02-01
---
# VPN

## Setup

Do this in order:

1. Install [the client](https://example.com/client).
2. Read [the desk rules](../desks.md) and [the plan](../missing.md).
   - Skip the annex.
3. Sign in.
"""
TRAVEL = "# Travel\n\n- Book trains early.\n- Keep every receipt.\n- Ask before you fly.\n- Hotels cost ${} a night."
LONG_THREAD = [f"bo: Remark {n} on the gearbox, which went on for quite a number of words." for n in range(60)]


def dated(day, text):
    return f"---\ndate: {day}\n---\n{text}"


@pytest.fixture(scope="module")
def company(new_database, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    documents = {
        "it/vpn.md": VPN,
        "desks.md": "# Desks\n\nDesks are booked daily. Q-701 cost 1,500. Die Tür klemmt. 会議室は三階です。",
        "a/travel.md": TRAVEL.format(120),
        "b/travel.md": TRAVEL.format(150),
        "stock.csv": "Part,Count\n" + "".join(f"Gasket {n},{n}\n" for n in range(300)),
        **{f"kilns/{n}.md": f"# Kiln {n}\n\nThe kiln temperature is {n} degrees." for n in range(50)},
    }
    threads = [
        ("2020-03-01", "ada: Is the launch on Friday, <@eve>?", "bo: Checking.", "bo: No, it moved to 9 March."),
        ("2020-04-01", "ada: Which supplier makes the flywheel?", *LONG_THREAD, "ada: Settled: Acme."),
        ("2020-05-01", "bo: The oven felt hot today, see Q-70."),
    ]
    settings = Settings(
        home=tmp_path_factory.mktemp("home"), database_url=new_database(), public_url="https://b.example"
    )
    with open_store(settings) as store:
        bible = Installation(store)
        bible.build(write(folder / "docs", documents), chat(folder / "chat", *threads))
        yield bible


@pytest.fixture
def eve(company):
    return Researcher(company)


def test_every_tool_has_a_strict_schema():
    assert list(TOOLS) == ["search", "read_page", "open", "find", "list", "changes", "query_table"]
    assert all(strict_schema(tool.arguments)["additionalProperties"] is False for tool in TOOLS.values())


def test_a_document_keeps_its_steps_and_only_the_links_that_can_be_opened(eve):
    result = eve.call("open", handle="vpn.md")
    lead, first, second, nested, third = entries(result)
    assert [(entry.level, entry.number) for entry in (first, second, nested, third)] == [
        (1, 1),
        (1, 2),
        (2, None),
        (1, 3),
    ]
    assert (third.lead_in, nested.lead_in, third.place) == (lead.text, second.text, "VPN › Setup")
    assert [link.url for link in first.links] == ["https://example.com/client"]
    (link,) = second.links
    assert second.text[link.start : link.end] == "the desk rules" and link.url.startswith("https://b.example/v1/items/")
    assert "links to desks.md" in result.excerpts[0].note and len(result.parsed_texts) == 2


def test_a_source_opens_by_its_handle_id_or_title_and_a_shared_name_lists_the_choices(eve):
    whole = eve.call("open", handle="it/vpn.md")
    item = entries(whole)[0].quotes[0].source.item
    assert eve.call("open", handle=item) == eve.call("open", handle="vpn") == whole
    choices = eve.call("open", handle="travel.md")
    assert (choices.excerpts, len(choices.notes), len(choices.parsed_texts)) == ((), 3, 2)
    assert "$150" in texts(eve.call("open", handle=choices.notes[2].partition(":")[0]))[-1]
    for handle in ("", "/", "#", "#none", "#general/1.5", "%", "kilns"):
        with pytest.raises(NotFoundError):
            eve.call("open", handle=handle)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("open", {"handle": "#general"}),
        ("open", {"handle": "stock.csv"}),
        ("find", {"strings": ["kiln"]}),
        ("changes", {"since": "2020-01-01"}),
        ("query_table", {"table": "stock.csv", "group_by": ["Count"], "limit": 40}),
        ("list", {"what": "folder"}),
    ],
)
def test_the_parts_add_up_to_the_whole_whatever_their_sizes(eve, tool, arguments):
    def lines(result):
        return texts(result) or [note for note in result.notes[1:] if "skip=" not in note]

    seen, skip, limit = [], 0, 300
    while skip is not None:
        result = eve.call(tool, limit, **arguments, skip=skip)
        seen += lines(result)
        more = re.search(r"skip=(\d+)", result.notes[-1])
        assert more or skip
        skip, limit = more and int(more[1]), limit + 250
    assert seen == lines(eve.call(tool, 30_000, **arguments))


def test_a_short_thread_comes_whole_and_a_long_one_with_its_end(eve):
    short = eve.call("search", queries=["Is the launch on Friday?"]).excerpts[0]
    assert [entry.text for entry in short.entries][1:] == ["Checking.", "No, it moved to 9 March."]
    assert short.entries[2].people == ("Ada Park", "Bo Lind", "Eve Moss")
    assert short.entries[2].lead_in == short.entries[0].text
    assert eve.call("open", handle=short.handle).excerpts[0].entries == short.entries
    long = eve.call("search", 900, queries=["flywheel supplier"]).excerpts[0]
    assert long.entries[-1].text == "Settled: Acme." and "of the thread's 62 entries" in long.note


@pytest.mark.parametrize(
    ("filters", "handle"),
    [
        ({"channel": "#general", "since": "2020-05-01"}, "#general/"),
        ({"author": "bo", "until": "2020-03-31", "source": "slack"}, "#general/"),
        ({"path": "it/", "source": "docs", "author": " "}, "it/vpn.md"),
    ],
)
def test_a_filter_reaches_what_better_matches_would_crowd_out(eve, filters, handle):
    (excerpt,) = eve.call("search", queries=["kiln temperature degrees"], **filters).excerpts
    assert excerpt.handle.startswith(handle)


def test_a_near_copy_shows_what_differs_and_a_table_its_columns(eve):
    first, second = eve.call("search", queries=["hotel cost when travelling"]).excerpts[:2]
    assert len(first.entries) == 4 and f"near-copy of {first.handle}" in second.note
    (different,) = second.entries
    assert {different.text[-13:-9], first.entries[-1].text[-13:-9]} == {"$120", "$150"}
    table = eve.call("search", queries=["Gasket 17"]).excerpts[0]
    assert "stock.csv has 300 rows of Part, Count" in table.note


def test_the_first_prompt_names_pages_and_says_what_did_not_fit(eve):
    result = search.from_hits(eve.context, eve.context.search("kiln temperature", 20), 300)
    assert results.result_tokens(result) <= 300 and result.excerpts
    assert result.notes[0].startswith(f"No room for {20 - len(result.excerpts)} weaker hits")
    assert result.notes[1].startswith("Wiki pages: Kiln")


def test_find_matches_whole_words_in_any_script_and_counts_them(eve):
    result = eve.call("find", strings=["q-70", "500", "TÜR", "会議", "kiln temperature", "(", "are"])
    assert [entry.text for entry in result.excerpts[0].entries] == [
        "“q-70” occurs 1 time, in 0 documents and 1 thread.",
        "“TÜR” occurs 1 time, in 1 document and 0 threads.",
        "“会議” occurs 1 time, in 1 document and 0 threads.",
        "“kiln temperature” occurs 50 times, in 50 documents and 0 threads.",
        "“are” occurs 1 time, in 1 document and 0 threads.",
    ]
    assert result.notes[0] == "Not found, as whole words: “500”, “(”."
    assert texts(eve.call("find", strings=["Sign in"]))[1:] == ["Do this in order:", "Sign in."]


def test_lists(eve, monkeypatch):
    def listed(what, name=None):
        return eve.call("list", what=what, name=name).notes[1:]

    assert listed("channels") == ["#general: 3 threads, 2020-03-01 to 2020-05-01"]
    assert listed("person", "ada") == ["Ada Park: 3 messages in #general, 2020-03-01 to 2020-04-01"]
    assert listed("tables") == ["Stock: stock.csv has 300 rows of Part, Count"]
    assert listed("folder", "it") == ["it/vpn.md: VPN, 2020-02-01"] and listed("person", "Zoe") == ["There are none."]
    assert listed("pages", "desk") == ["Desks (topic)"]
    assert texts(eve.call("read_page", title="desks"))[0].startswith("Desks are booked daily.")
    monkeypatch.setattr("answers.tools.listing.MAX_FLAT", 10)
    assert listed("folder")[3:5] == ["kilns/ (a folder of 50 documents)", "desks.md: Desks"]


def test_a_statement_that_outlasts_the_limit_is_stopped(company):
    with pytest.raises(TimeoutError), company.store.reading() as db, time_limit(db, 0.01):
        db.execute("SELECT pg_sleep(60)")


def test_changes_go_by_the_dates_that_sources_state_and_keep_old_text_from_newcomers(bible, tmp_path):
    fees = "# Fees\n\nThe audit is in March.\n\nThe audit fee is ${}."
    docs = write(tmp_path / "docs", {"fees.md": dated("2020-01-10", fees.format(900)), "old.md": "# Old\n\nUndated."})
    bible.build(docs, readers=["ada"])
    write(
        docs,
        {"fees.md": dated("2020-06-10", fees.format(950)), "new.md": dated("2020-06-20", "# Bikes\n\nBikes are free.")},
    )
    bible.build()
    threads = [
        ("2020-05-31", "ada: In May."),
        ("2020-06-05", "bo: Lunch?"),
        ("2020-06-02", "ada: Pay day?", "bo: 25th."),
    ]
    bible.build(chat(tmp_path / "chat", *threads, ("2020-07-01", "ada: In July.")))
    bible.build(docs, everyone=True)
    june = {"since": "2020-06-01", "until": "2020-06-30"}
    result = Researcher(bible, "ada").call("changes", **june)
    assert texts(result) == [
        "The audit fee is $900.",
        "The audit fee is $950.",
        "Bikes are free.",
        "Pay day?",
        "25th.",
        "Lunch?",
    ]
    old, new, *_ = entries(result)
    assert old.superseded_by == new.quotes and old.quotes[0].source.outdated and "2020-06-10" in old.place
    assert "$900" not in Researcher(bible, "bo").shown("changes", **june)
    with Researcher(bible, "bo").context.wiki() as wiki:
        assert not wiki.can_cite(old.quotes)
    assert texts(Researcher(bible, "ada").call("changes", since="2020-07-01", until="2020-12-31")) == ["In July."]
    assert "$950" not in Researcher(bible, "ada", as_of=date(2020, 6, 3)).shown("changes", since="2020-01-01")
    with pytest.raises(UsageError):
        Researcher(bible).call("changes", since="2020-02-01", until="2020-01-01")


def test_an_undated_file_is_new_only_if_it_came_after_the_first_import(bible, tmp_path):
    docs = write(tmp_path / "docs", {"old.md": "# Old\n\nThe lift holds 8 people."})
    bible.build(docs)
    bible.tamper("UPDATE revisions SET observed_at = '2020-01-05'; UPDATE units SET since = '2020-01-05'")
    assert texts(Researcher(bible).call("changes", since="2020-01-01")) == []
    bible.build(write(docs, {"old.md": "# Old\n\nThe lift holds 6 people.", "new.md": "# New\n\nThe ramp is open."}))
    assert texts(Researcher(bible).call("changes", since="2020-02-01")) == [
        "The lift holds 8 people.",
        "The lift holds 6 people.",
        "The ramp is open.",
    ]


def test_superseded_text_is_marked_and_comes_with_its_successor(llm_bible, fake_llm, tmp_path):
    old, new = "Falcon keeps audit logs for 30 days.", "Actually Falcon keeps audit logs for 60 days."
    for text in (old, new):
        claims = [claim(text, about=["Falcon"], changes=text == new)]
        fake_llm.readings[text] = {"subjects": [subject("Falcon", "system")], "claims": claims}
    fake_llm.compare = lambda _: "replaces"
    llm_bible.build(chat(tmp_path, ("2026-01-05", f"ada: {old}"), ("2026-03-05", f"ada: {new}")))
    eve = Researcher(llm_bible)
    for result in (
        eve.call("search", queries=["audit logs"], until="2026-02-01"),
        eve.call("changes", since="2026-03-01"),
    ):
        marks = {entry.text: [quote.quote for quote in entry.superseded_by] for entry in entries(result)}
        assert marks == {old: [new], new: []}
    assert not entries(Researcher(llm_bible, as_of=date(2026, 2, 1)).call("open", handle="#general"))[0].superseded_by


def test_no_tool_gives_rejected_or_draft_text(bible, tmp_path):
    files = {
        "leave.md": dated(
            "2020-02-01", "# Leave\n\nStaff get 20 days. Staff get 3 zqbonus days. Staff must book early."
        ),
        "tools.csv": "Name,Stock\nSaw,10\nZqrow,200\nAxe,30",
    }
    thread = ("2020-03-01", "ada: Staff parking costs $5 a day. The Zqgarage has 40 spaces for staff.")
    bible.build(write(tmp_path / "docs", files), chat(tmp_path / "chat", thread))
    wanted = {
        "words": ["staff", "Name"],
        "handles": ["leave.md", "tools.csv", "#general"],
        "titles": ["Leave", "Tools"],
    }
    eve = Researcher(bible)
    assert [tool for tool, text in eve.everything(**wanted).items() if "zq" not in text.lower()] == []
    decide(bible, "reject", "zqbonus", "Zqrow", "Zqgarage")
    assert "zq" not in str(eve.everything(**wanted)).lower()
    assert texts(eve.call("open", handle="leave.md")) == ["Staff get 20 days.", "Staff must book early."]
    total = eve.call("query_table", table="tools.csv", compute=[{"function": "sum", "column": "Stock"}])
    assert texts(total) == ["All rows: sum of Stock: 40"]

    staff(bible, "POST", "/drafts", team="company").raise_for_status()
    bible.build()
    decide(bible, "approve", "20 days", state="draft")
    shown = str(eve.everything(**wanted))
    assert "20 days" in shown and not any(text in shown for text in ("book early", "tools.csv", "parking", "#general"))


def test_a_file_that_may_not_be_downloaded_is_opened_only_for_the_answering_model(bible, tmp_path):
    bible.build(write(tmp_path, {"tools.csv": "Name,Stock\nSaw,10\nAxe,30"}))
    bible.sql("UPDATE audiences SET downloaders = '{}'")
    for tool, arguments in (("open", {"handle": "tools.csv"}), ("query_table", {"table": "tools.csv"})):
        assert "Name: Axe; Stock: 30" in texts(Researcher(bible, sending=True).call(tool, **arguments))
        with pytest.raises(ForbiddenError):
            Researcher(bible).call(tool, **arguments)


def test_text_rejected_today_does_not_come_back_from_an_earlier_revision(bible, tmp_path):
    leave = "# Leave\n\nStaff get {} days. Staff get 3 zqbonus days. Staff must book early."
    bible.build(write(tmp_path, {"leave.md": dated("2020-02-01", leave.format(20))}))
    bible.build(write(tmp_path, {"leave.md": dated("2020-06-01", leave.format(25))}))
    decide(bible, "reject", "zqbonus")
    shown = texts(Researcher(bible).call("changes", since="2020-03-01"))
    assert shown == ["Staff get 20 days.", "Staff get 25 days."]
