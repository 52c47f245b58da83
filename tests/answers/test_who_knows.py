"""Questions that ask for people."""

import pytest

from answers.who_knows import topic_of
from tests.support.colleagues import DOCUMENTS, FALCON, VPN, documents, export, person, staff


@pytest.mark.parametrize(
    ("question", "topic"),
    [
        ("Who knows about Falcon?", "Falcon"),
        ("who here knows C++", "C++"),
        ("Who should I talk to about the VPN?", "the VPN"),
        ("Who's the best person to ask about travel?", "travel"),
        ("who is our expert on billing", "billing"),
        ("Who knows?", None),
        ("Who approves refunds?", None),
        ("What does Ada know about Falcon?", None),
    ],
)
def test_a_question_for_people_has_a_topic(question, topic):
    assert topic_of(question) == topic


def test_it_names_those_with_a_footprint_that_the_asker_can_see(bible, tmp_path):
    private = [("bo: The Zqmerger contract was signed by both boards on 4 March.",)]
    left = [(f"cy: Falcon stores its {n} ledgers in the Dublin region for auditors.",) for n in range(3)]
    files = DOCUMENTS | {"pay.md": "# Payroll\n\nFor payroll questions, contact #people-ops.\n\nPayday is the 25th.\n"}
    files["kiln.md"] = "# Workshop\n\nGus Oak looks after the kiln.\n"
    users = [*staff(), person("cy", "Cy Ruiz", deleted=True)]
    bible.build(documents(tmp_path, files), export(tmp_path, [VPN, *FALCON, *left], private, users=users))

    def named(question, who="eve"):
        reply = bible.ask(question, who)
        return reply["answer"], [citation["quote"] for citation in reply["citations"]]

    answer, quotes = named("Who knows about Falcon?")
    assert answer.startswith("- Ada Park (Billing engineer) wrote in #help on 2026-01-0")
    assert answer.index("Ada Park") < answer.index("Bo Lind")
    assert "Cy Ruiz" not in answer
    assert FALCON[0][0].removeprefix("ada: ") in quotes

    answer, quotes = named("Who should I ask about VPN certificates?")
    assert "Ada Park (Billing engineer) answered “How do I renew the VPN certificate?”" in answer
    assert "Eve Moss" not in answer
    answer, quotes = named("who knows about travel")
    assert ("Bo Lind (Office manager) owns “Travel policy”" in answer, quotes) == (True, ["Owner: Bo Lind"])
    assert "#people-ops" in named("Who should I ask about payroll?")[0]
    assert named("Who knows about the kiln?")[1] == ["Gus Oak looks after the kiln."]

    assert "Bo Lind" in named("Who knows about the Zqmerger contract?", "ada")[0]
    for question in ("Who knows about the Zqmerger contract?", "Who knows about payday?"):
        reply = bible.ask(question)
        assert (reply["citations"], reply["people_to_ask"]) == ([], [])


def test_with_a_model_the_people_follow_its_answer(llm_bible, tmp_path):
    llm_bible.build(documents(tmp_path), export(tmp_path))
    reply = llm_bible.ask("Who knows about Falcon?")
    assert reply["mode"] == "model"
    assert "- Ada Park (Billing engineer) wrote in #help" in reply["answer"]
