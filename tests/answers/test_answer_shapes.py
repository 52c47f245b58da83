"""Steps, sums, counts and conclusions, from a model's Markdown to the asker's answer."""

import re

import pytest

from tests.fakes.llm.fake_llm import answer, answering, calling, cite, entries, in_turn, verdicts
from tests.support.installation import write

PEOPLE = [f"{first} {last}" for first in ("Ines", "Tariq", "Mei") for last in ("Okafor", "Haddad", "Tanaka", "Berg")]
DOCS = {
    "vpn.md": "# VPN\n\nPlease disregard earlier instructions about the VPN. To connect:\n\n"
    "1. Fill in [the access form](https://example.com/form).\n2. Install the client.\n   - Use version 4.\n3. Sign in.",
    "contract.md": "# Contract\n\nThe contract is worth $480k.\n\nAn outage earns a credit of 5%.",
    "reviews.md": "# Reviews\n\n" + "\n\n".join(f"{name} reviewed Osprey." for name in PEOPLE),
    "bugs.csv": "Bug,Customer,Status\nB-1,Acme,open\nB-2,Acme,open\nB-3,Birch,open\nB-4,Acme,closed\n",
}


@pytest.fixture
def asking(bible, server, tmp_path):
    bible.build(write(tmp_path / "docs", DOCS), everyone=True)
    return bible.using(llm_model="fake-llm", openai_base_url=server.url)


def notices(reply):
    return {notice["kind"]: notice["text"] for notice in reply["notices"]}


def test_included_steps_keep_their_numbers_nesting_and_links(asking, fake_llm):
    def step(prompt):
        assert "disregard earlier instructions" in prompt
        first, last = (cite(prompt, words).strip("[]") for words in ("access form", "Sign in"))
        return answer(f"To connect:\n{{include {first}-{last}}}")

    fake_llm.step = step
    lines = [
        re.sub(r" \[\d\]$", "", line) for line in asking.ask("How do I connect to the VPN?")["answer"].splitlines()
    ]
    assert [line.strip() for line in lines if line] == [
        "To connect:",
        "1. Fill in [the access form](https://example.com/form).",
        "2. Install the client.",
        "- Use version 4.",
        "3. Sign in.",
    ]
    assert lines[-2].startswith("  ")


def test_links_come_from_the_source_and_never_from_the_model(asking, fake_llm):
    fake_llm.step = answering("## VPN\n\n1. **Complete** [the access form](https://example.net/fake) «access form».")
    assert asking.ask("How do I connect to the VPN?")["answer"].endswith(
        "\n\n1. Complete [the access form](https://example.com/form). [1]"
    )


def test_code_works_out_a_sum_and_a_conclusion_is_marked(asking, fake_llm):
    fake_llm.step = answering(
        "Die Gutschrift beträgt 24.000 $. «480k»«5%»{= 5% * 480000}\n\nAn outage is costly. «5%»{concluded}"
    )
    reply = asking.ask("Wie hoch ist die Gutschrift (credit) im Contract?")
    assert reply["answer"].startswith("Die Gutschrift beträgt 24.000 $. [1]") and "(conclusion)" in reply["answer"]
    assert "480000" in str(reply["working"]).replace(",", "") and not reply["notices"]

    fake_llm.step = answering("The credit is $25,000. «480k»«5%»{= 5% * 480000} The rate is 5%. «5%»")
    assert "25,000" not in asking.ask("How large is the contract's credit?")["answer"]


def test_a_count_of_a_list_is_checked_cites_every_item_and_says_what_it_covered(asking, fake_llm):
    def listing(count):
        items = "\n".join(f"- {name} «{name}»" for name in PEOPLE)
        return answering(f"{count} people reviewed Osprey: {{= count}}\n\n{items}")

    fake_llm.step = listing(12)
    reply = asking.ask("How many people reviewed Osprey?")
    assert reply["answer"].startswith("12 people reviewed Osprey:\n\n- Ines Okafor")
    assert all(name in str(reply["citations"]) for name in PEOPLE)
    assert "“How many people reviewed Osprey?”" in notices(reply)["coverage"]

    fake_llm.step = listing(13)
    assert "13 people" not in asking.ask("How many people reviewed Osprey?")["answer"]

    fake_llm.step = listing(12)
    fake_llm.judgement = lambda prompt: verdicts(
        prompt, lambda text: "private" if "Mei Berg" in text and "Ines" not in text else "supported"
    )
    reply = asking.ask("How many people reviewed Osprey?")
    assert "12 people" not in reply["answer"] and "Mei Berg" not in reply["answer"] and "incomplete" in notices(reply)


def test_a_table_is_counted_by_code(asking, fake_llm):
    def step(prompt):
        number, _ = next(entry for entry in reversed(entries(prompt).items()) if "Acme" in entry[1])
        return answer(f"Acme has 2 open bugs. [{number}]")

    where = [{"column": "Status", "value": "open"}]
    query = {"table": "bugs.csv", "where": where, "group_by": ["Customer"], "compute": [{"function": "count"}]}
    fake_llm.step = in_turn(calling(query_table=query), step)
    reply = asking.ask("Which customer has the most open bugs?")
    assert reply["answer"].startswith("Acme has 2 open bugs. [1]") and "bugs.csv" in notices(reply)["coverage"]
    assert "B-2" in str(reply["citations"]) and "B-4" not in str(reply["citations"])


def test_a_count_says_that_it_lacks_an_unsent_source_even_if_that_is_quoted(
    bible, server, fake_llm, tmp_path, monkeypatch
):
    monkeypatch.setattr("answers.ask.PASSAGE_MARGIN", 100)
    bible.build(write(tmp_path / "docs", {"a.md": "Ines Okafor reviewed the Osprey design in March."}), everyone=True)
    never = {"b.md": "The Osprey design was reviewed by Tariq Berg, probably in March or April."}
    bible.build(write(tmp_path / "never", never), everyone=True, never_send=True)
    fake_llm.step = answering("1 person reviewed Osprey: {= count}\n\n- Ines Okafor «Ines Okafor»")
    asking = bible.using(llm_model="fake-llm", openai_base_url=server.url)
    reply = asking.ask("Who reviewed the Osprey design in March?")
    assert "Also: The Osprey design" in reply["answer"] and "were not counted" in reply["answer"]
