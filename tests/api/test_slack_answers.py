"""How the bot shows an answer's structure, its sources and its progress."""

import json

import pytest

from answers.drafts import NOT_FOUND, Draft
from api.slack_bot import rich_text
from api.slack_bot.block_kit import BotMessage
from api.slack_bot.questions import QuestionHandler
from compiler.verify.checked_text import Piece
from schema.settings import Settings
from store.db.database import open_store
from tests.api.test_slack_bot import MERGER, SALARY, Office
from tests.fakes.slack.bot_server import BotServer, checked, of_type, texts
from tests.support import drafts
from tests.support.drafts import DOCS, STEPS, answer_with
from tests.support.installation import Installation, write


@pytest.fixture(scope="module")
def built(new_database, tmp_path_factory):
    settings = Settings(home=tmp_path_factory.mktemp("home"), database_url=new_database(), questions_per_minute=1000)
    with open_store(settings) as store, BotServer() as slack:
        made = Office(Installation(store), slack, tmp_path_factory.mktemp("files"))
        made.bible.build(write(tmp_path_factory.mktemp("docs"), DOCS))
        made.bible.sql("INSERT INTO bot_notices SELECT principal FROM accounts ON CONFLICT DO NOTHING")
        yield made
        made.bots.close()


@pytest.fixture
def office(built, monkeypatch):
    answer_with(monkeypatch, drafts.brief)
    built.bible.sql("DELETE FROM gaps")
    built.slack.said.clear()
    built.slack.withdrawn.clear()
    yield built
    built.slack.heal()


@pytest.fixture
def slow(monkeypatch):
    """As with a model."""
    monkeypatch.setattr(QuestionHandler, "_is_slow", True)


def words(blocks):
    return "".join(text["text"] for text in texts(blocks))


def test_lists_and_tables_are_real_and_the_rest_follows_in_the_thread(office):
    body, rest = office.write(office.bo, "Brief me")
    steps, outer, inner = of_type(body.blocks, "rich_text_list")
    assert (steps["style"], [words(item) for item in steps["elements"]]) == ("ordered", [*STEPS[:3], f"{STEPS[3]} [5]"])
    assert (outer["indent"], inner["indent"]) == (0, 1) and words(inner).startswith("“The launch moved again")
    assert [link["url"] for link in of_type(body.blocks, "link")] == ["https://vpn.example.com/a?b=1&c=2"]
    italic = [text for text in texts(body.blocks) if text.get("style") == {"italic": True}]
    assert words(italic) == "The launch is at risk. (conclusion)"
    assert [words(row[0]) for row in body.blocks[-1]["rows"]] == [" ", "Basic", "Pro"]
    assert "---" not in body.text and "<!channel>" not in body.text
    assert rest.sent["thread_ts"] == body.sent["thread_ts"] and "[1][2][6] Plans" in rest.text
    assert list(rest.buttons)[:2] == ["All sources", "Show the working"] and "65 - 40" not in body.text + rest.text


def test_the_buttons_show_what_the_clicker_can_read_now(office):
    *_, said = office.mention(office.general, office.bo, "Brief me")
    (sources,) = office.click(said, office.cy, "All sources")
    (working,) = office.click(said, office.cy, "Show the working")
    assert sources.only == working.only == office.cy
    assert "[4] Launch" in sources.text and "to June" in sources.text and "65 - 40 = 25" in working.text
    assert "revision 1" in office.bible.shell("audit log --person cy@example.com --action answer.read")
    for label in ("All sources", "Show the working"):
        (refusal,) = office.click(said, office.gus, label)
        assert "not open to you" in refusal.text and "Launch" not in refusal.text and "65" not in refusal.text


@pytest.mark.parametrize(("rows", "columns", "length"), [(250, 2, 1), (40, 8, 60), (2, 25, 5), (2, 2, 15_000)])
def test_a_table_of_any_size_arrives_whole_within_slacks_limits(rows, columns, length):
    cells = [[f"<{row}.{column}{'é' * length}>" for column in range(columns)] for row in range(rows)]
    (block,) = Draft(
        lines=[tuple(Piece(text=text[: 20 if row is cells[0] else None]) for text in row) for row in cells]
    ).blocks()
    shown = words([checked(part["blocks"]) for part in BotMessage(summary="", blocks=rich_text.blocks(block)).parts()])
    assert all(text in shown for row in cells[1:] for text in row)


def test_a_long_deep_list_keeps_its_numbers_across_messages():
    steps = [(Piece(text=f"Step {n} " * 20, opens="step", level=1, number=n),) for n in range(1, 201)]
    (block,) = Draft(lines=[*steps, *((Piece(text="x", opens="bullet", level=n),) for n in range(2, 14))]).blocks()
    parts = [checked(part["blocks"]) for part in BotMessage(summary="", blocks=rich_text.blocks(block)).parts()]
    ordered = [found for found in of_type(parts, "rich_text_list") if found["style"] == "ordered"]
    numbers = [n for found in ordered for n, _ in enumerate(found["elements"], found["offset"] + 1)]
    assert len(parts) > 1 and numbers == list(range(1, 201))


def test_an_answer_whose_blocks_slack_refuses_arrives_as_text(office):
    office.slack.fail("chat.postMessage", "invalid_blocks")
    (said,) = office.write(office.bo, "Brief me")
    assert STEPS[2] in said.text and "Helpful" in said.buttons


def test_progress_is_one_line_that_goes_and_names_no_step_in_a_channel(office, slow):
    said = office.mention(office.general, office.ada, "Brief me")
    assert len({line.ts for line in office.slack.withdrawn}) == 1 and "step 2" in office.slack.withdrawn[-1].text
    assert "zqstep" not in json.dumps([message.sent for message in office.slack.seen_by(office.bo)])
    said += office.write(office.ada, "Brief me")
    assert "Reading zqstep…" in office.slack.withdrawn[-1].text
    assert not any("Looking into it" in message.text for message in said)
    receipt, *_, last = office.do(office.slack.command(office.general, office.ada, "Brief me"))
    assert receipt.only == last.only == office.ada and "will follow" in receipt.text and "Helpful" in last.buttons


def test_progress_that_fails_costs_no_answer_and_a_failed_answer_leaves_no_progress(office, slow, monkeypatch):
    office.slack.fail("chat.update", "cant_update_message")
    assert "Helpful" in office.write(office.bo, "Brief me")[-1].buttons
    answer_with(monkeypatch, lambda _: 1 / 0)
    (said,) = office.write(office.bo, "Brief me")
    assert "went wrong" in said.text


def test_closest_passages_and_people_in_a_channel_are_those_that_everyone_there_can_read(office, monkeypatch):
    answer_with(monkeypatch, drafts.nothing_found)
    (public,) = office.mention(office.general, office.ada, MERGER)
    assert all(part in public.text for part in (NOT_FOUND, "Searched for: vpn price; seats", "Closest passages"))
    assert "zq" not in json.dumps(public.sent) and "everyone here" in public.text
    (private,) = office.write(office.ada, MERGER)
    assert "zqsecret" in private.text and "Likely to know: Ada" in private.text


def test_a_missing_answer_reaches_an_owner_who_cannot_read_the_closest_passages(office, monkeypatch):
    answer_with(monkeypatch, drafts.nothing_found)
    (said,) = office.write(office.ada, SALARY)
    assert "zqcoins" in said.text and office.click(said, office.ada, "I know the answer") == []
    (receipt,) = office.do(office.slack.submit(office.ada, "Ask the people team."))
    (proposal,) = office.notifications()
    assert "cy@example.com" in receipt.text and "people team" in proposal.text and "zq" not in proposal.text


def test_a_question_back_can_be_replied_to_even_after_a_command_and_is_no_gap(office, monkeypatch):
    answer_with(monkeypatch, drafts.question_back)
    (public,) = office.mention(office.general, office.ada, "What does it cost?")
    assert "Basic or Pro?" in public.text and "mention me" in public.text and not public.buttons
    asked, _ = office.do(office.slack.command(office.general, office.ada, "What does a seat cost?"))
    assert office.is_direct(asked, office.ada) and office.gaps() == []
    answer_with(monkeypatch, lambda context: Draft(question_back=context.history[-1][0]))
    assert "What does a seat cost?" in office.write(office.ada, "Pro", thread_ts=asked.ts)[0].text
