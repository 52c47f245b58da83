import json
from typing import Any

import pytest
from hypothesis import given
from hypothesis import strategies as st

from connectors.slack.messages.message import parse
from schema.documents import Block
from schema.errors import UnreadableError

NAMES = {"U1": "Ada Park", "C1": "dev_ops_"}
URL = "https://example.com/a_b_/~c?d=1&e=2"
TAG = URL.replace("&", "&amp;")


def blocks(text: str = "", **fields: Any) -> tuple[Block, ...]:
    return parse(json.dumps({"message": {"text": text, **fields}, "names": NAMES}).encode()).blocks


def lines(text: str = "", **fields: Any) -> list[str]:
    return [f"{block.kind}|{block.text}" for block in blocks(text, **fields)]


def links(block: Block) -> list[tuple[str, str]]:
    return [(block.text[link.start : link.end], link.url) for link in block.links]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<@U1|ada> in <#C1>, <#G1|> <!here>", "@Ada Park in #dev_ops_, #private-channel @here"),
        ("<!subteam^S1|@ops> by <!date^1700000000^{date}|Nov 14>", "@ops by Nov 14"),
        ("R&amp;D &lt;@U1&gt; &amp;lt;", "R&D <@U1> &lt;"),
        ("*Bold*, _italic_, _*both*_ and `a_*b*_ :c:`", "Bold, italic, both and a_*b*_ :c:"),
        ("_use snake_case here_", "use snake_case here"),
        ("Due ~Monday~ *~or so~* Friday", "Due Friday"),
        (":tada: Done :+1::skin-tone-2: thanks:smile:", "Done thanks"),
        ("<mailto:hr@example.com>", "hr@example.com"),
        ("\x1b[32m***Passed***\x1b[0m", "Passed"),
        ("cut \ud83d\x00short", "cut short"),
    ],
)
def test_markup(text: str, expected: str) -> None:
    assert lines(text) == [f"paragraph|{expected}"]


@pytest.mark.parametrize(
    "text",
    [
        "max_retry_count and __init__",
        "At 10:30:15 or 10:30: arn:aws:s3:::logs",
        "~5 to ~10 in ~/a, 2*3*4, *.md and *.txt",
        ">5 people, -3 degrees",
        "See https://example.com/_a_/*b*/c",
    ],
)
def test_what_only_looks_like_markup_stays(text: str) -> None:
    assert lines(text) == [f"paragraph|{text}"]


def test_structure() -> None:
    parsed = blocks("Steps:\n\n1. One\n    • Sub\n&gt; Said\nRun ```a &lt; *b*\n  c``` now\n&gt;&gt;&gt;x\ny")
    assert [(block.kind, block.text, block.level, block.number) for block in parsed] == [
        ("paragraph", "Steps:", 0, None),
        ("item", "One", 1, 1),
        ("item", "Sub", 2, None),
        ("preview", "Said", 0, None),
        ("paragraph", "Run", 0, None),
        ("code", "a < *b*\n  c", 0, None),
        ("paragraph", "now", 0, None),
        ("preview", "x", 0, None),
        ("preview", "y", 0, None),
    ]


def test_links() -> None:
    (block,) = blocks(f":wave: *<{TAG}|The *plan*>* &amp; <{TAG}> ~<{TAG}|old>~")
    assert block.text == f"The plan & {URL}"
    assert links(block) == [("The plan", URL), (URL, URL)]


def test_a_bare_link_takes_its_previews_title() -> None:
    preview = {"from_url": URL, "title": "Q3 plan", "text": "Goals&amp;nbsp;and dates"}
    assert lines(f"See <{TAG}>", attachments=[preview]) == [
        "paragraph|See Q3 plan",
        "preview|Goals and dates",
    ]
    assert lines(f"<{TAG}|This>", attachments=[preview])[:2] == ["paragraph|This", "preview|Q3 plan"]


PERMALINK = "https://acme.slack.com/archives/C1/p1700000000000100"


@pytest.mark.parametrize(
    "marks",
    [
        {"is_share": True},
        {"is_msg_unfurl": True, "from_url": f"{PERMALINK}?thread_ts=1.1"},
        {"channel_id": "C1", "ts": "1700000000.000100"},
        {"original_url": "https://acme.slack.com/archives/zqchannel/p1700000000000100"},
        {"from_url": "https://app.slack.com/client/T1/G1"},
        {"ts": "1700000000.000100", "footer": f"<{PERMALINK}|View message>"},
    ],
)
@pytest.mark.parametrize("author", [{"user": "U1"}, {"bot_id": "B1"}])
def test_a_copy_of_another_message_is_not_read(marks: dict[str, Any], author: dict[str, str]) -> None:
    copy = {"title": "zqtitle", "pretext": "zqlead", "text": "zqwords", "fallback": "zqwords", **marks}
    parsed = blocks("I disagree.", attachments=[copy], **author)
    assert [block.text for block in parsed] == ["I disagree.", "Forwarded message"]
    assert "zq" not in repr(parsed)
    assert blocks(attachments=[copy], **author) == ()


def test_a_forward_links_to_its_message_once() -> None:
    copy = {"is_msg_unfurl": True, "from_url": PERMALINK, "title": "zqtitle", "text": "zqwords"}
    assert links(blocks("See this.", attachments=[copy])[1]) == [("Forwarded message", PERMALINK)]
    assert lines(f"See <{PERMALINK}>", attachments=[copy]) == [f"paragraph|See {PERMALINK}"]


def test_an_apps_own_attachment_may_link_to_a_message() -> None:
    alert = {"title": "Disk full", "title_link": PERMALINK, "ts": 1700000999}
    assert lines(bot_id="B1", attachments=[alert]) == ["paragraph|Disk full"]


MENTIONS = "<#G1|zqsecret> <#C1|zqold>"


@pytest.mark.parametrize(
    "fields",
    [
        {"text": MENTIONS},
        {"text": f"```{MENTIONS}```"},
        {"subtype": "channel_topic", "topic": MENTIONS},
        {"subtype": "channel_purpose", "text": f"set the channel purpose: {MENTIONS}"},
        {"blocks": [{"type": "section", "text": {"type": "mrkdwn", "text": MENTIONS}}]},
        {"blocks": [{"type": "markdown", "text": MENTIONS}]},
        {"bot_id": "B1", "attachments": [{"fields": [{"title": "In", "value": MENTIONS}], "footer": MENTIONS}]},
        {"text": "<#G1> <#C1>", "files": [{"title": MENTIONS}]},
        {"blocks": [{"type": "header", "text": {"type": "plain_text", "text": MENTIONS}}]},
    ],
)
def test_a_channel_is_never_named_by_its_label(fields: dict[str, Any]) -> None:
    text = "\n".join(lines(**fields))
    assert "zq" not in text
    assert "#private-channel #dev_ops_" in text or "<#G1> <#C1>" in text


def test_a_webhooks_attachments_are_its_own_words() -> None:
    attachment = {
        "pretext": "Alert",
        "title": "Disk",
        "text": "Full",
        "fields": [{"title": "Free", "value": 0}],
    }
    assert lines(bot_id="B1", attachments=[attachment, {"fallback": "Bye"}]) == [
        f"paragraph|{text}" for text in ("Alert", "Disk", "Full", "Free: 0", "Bye")
    ]


def test_blocks_replace_a_shorter_text() -> None:
    layout = [
        {"type": "header", "text": {"type": "plain_text", "text": "Release :tada:"}},
        {"type": "section", "fields": [{"type": "mrkdwn", "text": "*Owner:*\n<@U1>"}]},
        {"type": "context", "elements": [{"type": "image"}, {"type": "mrkdwn", "text": "_v2_"}]},
    ]
    assert lines("Release", blocks=layout) == [
        "paragraph|Release",
        "paragraph|Owner: @Ada Park",
        "paragraph|v2",
    ]


def test_ticks_and_checklists_keep_their_meaning() -> None:
    typed = blocks(text=":white_check_mark: Pay :tada:\n- [ ] Sign ~today~ :x:")
    assert [block.text for block in typed] == ["✓ Pay", "☐ Sign ✗"]
    pay, sign = ({"text": {"type": "mrkdwn", "text": text}, "value": text} for text in ("Pay", "Sign"))
    boxes = {"type": "checkboxes", "options": [pay, sign], "initial_options": [pay]}
    assert [block.text for block in blocks(blocks=[{"type": "actions", "elements": [boxes]}])] == ["☑ Pay", "☐ Sign"]


def test_rich_text() -> None:
    run = [
        {"type": "text", "text": "*a* <b> "},
        {"type": "text", "text": "old", "style": {"strike": True}},
        {"type": "user", "user_id": "U1"},
        {"type": "text", "text": " "},
        {"type": "link", "url": URL, "text": "plan"},
    ]
    section = {"type": "rich_text_section", "elements": run}
    listing = {"type": "rich_text_list", "style": "ordered", "offset": 2, "elements": [section]}
    (block,) = blocks(blocks=[{"type": "rich_text", "elements": [listing]}])
    assert (block.kind, block.number, block.text) == ("item", 3, "*a* <b> @Ada Park plan")
    assert links(block) == [("plan", URL)]


@pytest.mark.parametrize(
    "fields",
    [
        {"text": f"<@U1|ada> uploaded a file: <{TAG}|Budget> and commented: Final"},
        {"text": f"<@U1|ada> commented on <@U2|ben>’s file <{TAG}|Budget>: Final"},
        {"text": "Anything", "comment": {"comment": "Final"}, "file": {"title": "Budget"}},
        {"text": "Final", "files": [{"name": "Budget"}, {"mode": "tombstone"}]},
    ],
)
def test_files(fields: dict[str, Any]) -> None:
    assert lines(**fields) == ["paragraph|Final", "preview|File: Budget"]


def test_topics() -> None:
    assert lines("set the channel topic: Q3", subtype="channel_topic") == ["paragraph|Channel topic: Q3"]
    assert lines("set it", subtype="group_purpose", purpose="Pay") == ["paragraph|Channel purpose: Pay"]
    assert lines("cleared channel topic", subtype="channel_topic", topic="") == []


def test_damaged_content_is_unreadable() -> None:
    with pytest.raises(UnreadableError):
        parse(b"{")


PIECES = [*"*_~`<>|: \n\x00\ud83d1a", "```", "&gt;", "<@U1>", f"<{TAG}>", f"<{TAG}|", URL, "- ", ":a:"]


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_any_text_gives_storable_blocks(text: str) -> None:
    for block in blocks(text, attachments=[{"from_url": URL, "title": text, "text": text}]):
        assert block.text.strip()
        assert b"\0" not in block.text.encode()
        assert block.kind == "code" or "\n" not in block.text
        assert all(0 <= link.start < link.end <= len(block.text) for link in block.links)


def test_a_table_block_gives_rows_wherever_it_is():
    def rich(*runs):
        return {"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": list(runs)}]}

    head = [{"type": "raw_text", "text": text} for text in ("Plan", "Seats", "Owner")]
    link = rich({"type": "link", "url": URL, "text": "Pro | EU"})
    rows = [head, [link, {"type": "raw_number", "value": 12}, rich({"type": "user", "user_id": "U1"})]]
    rows.append([{"type": "raw_text", "text": "a|b"}, None, {"type": "raw_text", "text": "*none*"}])
    table = {"type": "table", "rows": rows}
    expected = [
        "paragraph|New prices",
        "row|Plan: Pro | EU; Seats: 12; Owner: @Ada Park",
        "row|Plan: a|b; Owner: *none*",
    ]
    pasted = {"user": "U1", "attachments": [{"fallback": "[no preview available]", "blocks": [table]}]}
    assert lines("New prices", **pasted) == expected
    assert lines("New prices", blocks=[table]) == expected
    assert lines("New prices", blocks=[table | {"type": "data_table", "caption": "New prices"}]) == expected
    assert links(blocks(**pasted)[0]) == [("Pro | EU", URL)]


@pytest.mark.parametrize(
    "text",
    [
        "```Plan   Seats\nPro    12\nFree   3```",
        "```\n plan | seats\n------+------\n Pro  |    12\n Free |     3\n(2 rows)\n```",
        "| Plan | Seats |\n|---|---|\n| *Pro* | 12 |\n| Free | 3 |",
    ],
)
def test_a_typed_table_gives_rows(text):
    assert [line.lower() for line in lines(text)[:2]] == ["row|plan: pro; seats: 12", "row|plan: free; seats: 3"]


@pytest.mark.parametrize(
    "code",
    [
        "cat a | sort\ncat b | uniq\ncat c | head",
        "make test   # all\nmake lint   # style\nmake docs   # manual",
        "Width   = 1\nHeight  = 2\nDepth   = 3",
    ],
)
def test_code_that_lines_up_stays_code(code):
    assert lines(f"```{code}```") == [f"code|{code}"]
