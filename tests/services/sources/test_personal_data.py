import pytest

from tests.support.installation import git, write

LETTER = "# Offer\n\nZelda Quorn's salary is $143,000 a year. Her social security number is 536-22-8471."
FILES = {"offer.md": LETTER, "desks.md": "# Desks\n\nDesks are shared."}


def held_back(bible):
    return {skip.path: skip.item for source in bible.status().sources for skip in source.skipped if skip.held_back}


def test_it_is_held_back_and_named_when_nobody_has_said_who_reads_the_folder(llm_bible, server, tmp_path):
    llm_bible.build(write(tmp_path / "docs", FILES))
    item = held_back(llm_bible)["offer.md"]
    sent = [request.user for request in server.requests]
    history = git(llm_bible.settings.wiki("company"), "log", "--all", "--patch")
    assert "Desks" in history and "Quorn" not in str([history, sent, llm_bible.pages(), llm_bible.found("Quorn")])
    assert llm_bible.get(f"/v1/items/{item}/original").status_code == 404
    printed = llm_bible.shell("status")
    assert "Held back offer.md" in printed and f"bible item unhide {item}" in printed
    revisions = llm_bible.sql("TABLE revisions")
    llm_bible.build()
    assert llm_bible.sql("TABLE revisions") == revisions


@pytest.mark.parametrize("word", [{"everyone": True}, {"readers": ["eve"]}])
@pytest.mark.parametrize("at_first", [True, False])
def test_a_word_about_the_readers_lets_it_through(bible, tmp_path, word, at_first):
    docs = write(tmp_path / "docs", FILES)
    bible.build(docs, **word if at_first else {})
    bible.build(docs, **{} if at_first else word)
    assert "143,000" in bible.found("Quorn") and not held_back(bible)


def test_a_released_file_stays_released_when_it_is_edited(bible, tmp_path):
    docs = write(tmp_path / "docs", FILES)
    bible.build(docs)
    bible.admin("DELETE", f"/hidden/{held_back(bible)['offer.md']}").raise_for_status()
    bible.build(write(docs, {"offer.md": f"{LETTER} She starts in May."}))
    assert "starts in May" in bible.found("Quorn")


def test_a_file_is_held_back_only_while_it_holds_such_data_and_keeps_its_past(bible, tmp_path):
    def offer(day, text):
        return write(tmp_path / "docs", {"offer.md": f"---\ndate: {day}\n---\n{text}"})

    bible.build(offer("2020-01-01", "# Offer\n\nAn offer stands for 10 days."))
    bible.build(offer("2020-02-01", LETTER))
    question = "How long does an offer stand?"
    assert held_back(bible) and not bible.ask(question, as_of="2020-01-15")["answered"]
    bible.build(offer("2020-03-01", "# Offer\n\nAn offer stands for 20 days."))
    assert not held_back(bible) and "20 days" in bible.ask(question)["answer"]
    assert "10 days" in bible.ask(question, as_of="2020-01-15")["answer"]
    assert "Quorn" not in str(bible.ask("What is Zelda Quorn's salary?", as_of="2020-02-15")["citations"])


def test_moving_it_into_a_restricted_folder_gives_it_to_those_readers(bible, tmp_path):
    docs = write(tmp_path / "docs", FILES)
    bible.build(docs)
    bible.build(write(docs / "hr", {"plan.md": "Plans are made in May."}), readers=["ada"])
    (docs / "offer.md").rename(docs / "hr" / "offer.md")
    bible.build()
    assert ["143,000" in bible.found("Quorn", who) for who in ("ada", "eve")] == [True, False]
