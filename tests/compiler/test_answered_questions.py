"""Which questions in chat count as answered, and whom a document names as its owner."""

import pytest

from compiler.extract import contributions
from schema.derived import Provenance
from schema.documents import Block, Cell, Document, Mail
from schema.parsed_texts import ParsedText, Unit

QUESTION = "ada: How do I renew the VPN certificate?"
ANSWER = "Open the portal, pick Devices and download a fresh certificate."


def parsed(at, blocks, kind="message", path="help", author=None):
    source = Provenance(
        item=f"i{at}", revision=1, kind=kind, title=path, path=path, url="", ts=f"{at}.0", author=author
    )
    return ParsedText(id=at, source=source, document=Document(blocks=tuple(blocks)))


def answered(*lines, threaded=False, channel="help"):
    said = [line.split(": ", 1) for line in lines]
    unit = Unit(
        origin="slack:T1:C1",
        parsed_texts=tuple(
            parsed(at, [Block(kind="paragraph", text=text)], path=channel, author=who)
            for at, (who, text) in enumerate(said)
        ),
        threaded=threaded,
        automated=frozenset(at for at, (who, _) in enumerate(said) if who == "bot"),
        accounts={at: f"slack:T1:{who}" for at, (who, _) in enumerate(said)},
    )
    found = [one.answered for one in contributions.of_unit(unit) if one.answered]
    return [(one.question.quote, *(reply.text for reply in one.replies)) for one in found]


@pytest.mark.parametrize(
    ("lines", "threaded", "reply"),
    [
        ([QUESTION, f"bo: {ANSWER}"], False, ANSWER),
        ([QUESTION, "bo: Download a fresh file from the portal under Devices."], True, None),
        ([QUESTION, "cy: Lunch is served downstairs in building four.", f"bo: @ada: {ANSWER}"], False, ANSWER),
        ([QUESTION, "bo: Download a fresh file from the portal under Devices.", "ada: thanks!"], False, None),
        (["ada: how do I renew the VPN certificate", f"bo: {ANSWER}"], True, ANSWER),
        (
            [
                QUESTION,
                "ada: Or where is the helpdesk?",
                "bo: Renew the certificate in the staff portal, under Devices.",
            ],
            False,
            None,
        ),
        (["ada: Does the VPN work on Linux?", "bo: Yes"], False, "Yes"),
        (["bo: The desk budget drops in May.", "ada: Real contractors too?", "bo: No, staff only"], True, None),
    ],
)
def test_a_reply_that_is_tied_to_the_question_answers_it(lines, threaded, reply):
    ((question, found),) = answered(*lines, threaded=threaded)
    assert f"ada: {question}" in lines
    assert found == reply if reply else f"bo: {found}" in lines


@pytest.mark.parametrize(
    "lines",
    [
        [QUESTION, "bo: The quarterly sales figures were published on the intranet."],
        [QUESTION, "bo: No idea, the certificate portal confuses everybody in sales."],
        [QUESTION, "bo: Which certificate does the laptop currently complain about?"],
        [QUESTION, f"ada: {ANSWER}"],
        [QUESTION, f"bot: {ANSWER}"],
        [QUESTION, f"bo: @cy {ANSWER}"],
        [
            QUESTION,
            "cy: Where is the printer toner kept?",
            "bo: The certificate is renewed in the portal under Devices.",
        ],
        ["ada: How do I renew it?", f"bo: @ada {ANSWER}"],
        ["ada: Is your certificate training finished?", "bo: Yes"],
        ["ada: Is Cy covering the release rota?", "bo: No, she is off with the flu until the release."],
    ],
)
def test_what_only_follows_a_question_does_not_answer_it(lines):
    assert answered(*lines) == []


def test_an_answer_keeps_what_its_author_added_and_a_social_channel_has_none():
    lines = [QUESTION, f"bo: {ANSWER}", "bo: Restart the client afterwards to load the key.", "bo: cheers"]
    assert answered(*lines) == [(QUESTION[5:], ANSWER, "Restart the client afterwards to load the key.")]
    assert answered(*lines, channel="random") == []


def row(text):
    return Block(
        kind="row", text=text, cells=(Cell(start=0, end=1, header="Task"), Cell(start=1, end=2, header="Owner"))
    )


@pytest.mark.parametrize(
    ("blocks", "named"),
    [
        (["Owner: Ada Park. Claims go to Bo."], [("owner", "Ada Park")]),
        (["Prices are net. Document owner: Émile van Dijk, with Bo for safety."], [("owner", "Émile van Dijk")]),
        (["Written by Ada Park and Bo Lind"], [("author", "Ada Park"), ("author", "Bo Lind")]),
        (["Owner: the person who opens the ticket.", "Assign an owner: Ada Park."], []),
        ([row("Task: Paint; Owner: Ada Park"), row("Task: Sweep; Owner: Bo Lind")], []),
        (
            [Block(kind="paragraph", text="From: Ada Park <Ada@example.com>; To: Bo", mail=Mail(author="Ada Park"))],
            [("sender", "Ada Park")],
        ),
    ],
)
def test_a_document_names_its_owner_or_author(blocks, named):
    made = [Block(kind="paragraph", text=block) if isinstance(block, str) else block for block in blocks]
    found = contributions.of_unit(Unit(origin="docs", parsed_texts=(parsed(1, made, "file", "a.md"),)))
    assert [(one.kind, one.name) for one in found] == named
    assert all(one.name in one.evidence.quote for one in found)
