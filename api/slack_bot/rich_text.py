"""Turns an answer's structure into Slack's rich text and table blocks, each small enough for one message."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from api.slack_bot.block_kit import json_size, web_address, without_broadcasts
from compiler.render.answer_layout import CONCLUSION, short_marks
from connectors.slack.fields import Record
from schema.api.answer_blocks import AnswerBlock, AnswerSentence, ListItem, TextRun

T = TypeVar("T")
MAX_ROWS, MAX_COLUMNS, MAX_INDENT = 100, 20, 8
# Sizes of JSON. Slack allows 10,000 characters in a table's cells, so a table is always within that.
MAX_BLOCK_SIZE, MAX_SECTION_SIZE, MAX_TEXT_LENGTH = 10_000, 4000, 1000


def blocks(block: AnswerBlock) -> list[Record]:
    if block.kind == "table":
        return _tables(block.rows)
    if block.kind == "list":
        return _lists(block.items)
    return [_rich_text([section]) for section in _sections(block.sentences, bold=block.kind == "heading")]


def _lists(items: Sequence[ListItem]) -> list[Record]:
    elements: list[Record] = []
    for item in items:
        first, *rest = _sections(item.sentences)
        style = {"style": "bullet"} if item.number is None else {"style": "ordered", "offset": max(item.number - 1, 0)}
        indent = min(item.level - 1, MAX_INDENT)
        elements += [{"type": "rich_text_list", **style, "indent": indent, "elements": [first]}, *rest]
    return [_rich_text(_joined_lists(group)) for group in _packed(elements, MAX_BLOCK_SIZE)]


def _joined_lists(elements: Iterable[Record]) -> list[Record]:
    """Joins lists of one item where the next would get the same bullet or the following number."""
    joined: list[Record] = []
    for element in elements:
        last = joined[-1] if joined else {}
        alike = "style" in element and all(last.get(name) == element[name] for name in ("style", "indent"))
        if alike and ("offset" not in element or element["offset"] == last["offset"] + len(last["elements"])):
            joined[-1] = {**last, "elements": [*last["elements"], *element["elements"]]}
        else:
            joined.append(element)
    return joined


def _tables(rows: Sequence[Sequence[AnswerSentence]]) -> list[Record]:
    """A long table becomes several, each with the header. One that Slack cannot hold becomes a list."""
    header = [_cell(cell, bold=True) for cell in rows[0]]
    body = [[_cell(cell, bold=False) for cell in row] for row in rows[1:]]
    room = MAX_BLOCK_SIZE - json_size(header)
    if not body:
        return _lists([ListItem(level=1, sentences=[cell]) for cell in rows[0]])
    if len(header) > MAX_COLUMNS or any(json_size(row) > room for row in body):
        return _lists(list(_as_items(rows)))
    settings = [{"is_wrapped": True}] * len(header)
    return [
        {"type": "table", "column_settings": settings, "rows": [header, *group]}
        for group in _packed(body, room, most=MAX_ROWS - 1)
    ]


def _as_items(rows: Sequence[Sequence[AnswerSentence]]) -> Iterator[ListItem]:
    for row in rows[1:]:
        for column, (header, cell) in enumerate(zip(rows[0], row, strict=True)):
            label = [AnswerSentence(runs=[TextRun(text=f"{header.text}:")])] if header.text else []
            yield ListItem(level=2 if column else 1, sentences=[*label, cell])


def _cell(sentence: AnswerSentence, *, bold: bool) -> Record:
    elements = _elements([sentence], bold=bold)
    if all(element.keys() == {"type", "text"} for element in elements):
        return {"type": "raw_text", "text": "".join(element["text"] for element in elements)}
    return paragraph(elements)


def _sections(sentences: Sequence[AnswerSentence], *, bold: bool = False) -> list[Record]:
    groups = _packed(_elements(sentences, bold=bold), MAX_SECTION_SIZE)
    return [{"type": "rich_text_section", "elements": group} for group in groups]


def _elements(sentences: Sequence[AnswerSentence], *, bold: bool) -> list[Record]:
    runs: list[tuple[str, str, str]] = []  # text, style and address

    def add(text: str, style: str = "", url: str = "") -> None:
        style = "bold" if bold else style
        if runs and runs[-1][1:] == (style, url):
            text = runs.pop()[0] + text
        runs.append((text, style, url))

    for position, sentence in enumerate(sentences):
        style = "italic" if sentence.kind == "concluded" else ""
        if position:
            add(" ")
        if sentence.kind == "quoted":
            add("“")
        for run in sentence.runs:
            add(run.text, style, web_address(run.url))
        if sentence.kind != "stated":
            add("”" if sentence.kind == "quoted" else f" ({CONCLUSION})", style)
        if sentence.marks:
            add(f" {short_marks(sentence.marks)}")
    elements = [text_element(part, style, url) for text, style, url in runs for part in _parts(text)]
    return elements or [text_element(" ", "", "")]  # Slack refuses empty text


def _parts(text: str) -> list[str]:
    """Cuts a long text after a space where it can."""
    return re.findall(rf"(?s).{{1,{MAX_TEXT_LENGTH}}}(?:(?<=\s)|\Z)|.{{{MAX_TEXT_LENGTH}}}", text)


def text_element(text: str, style: str, url: str) -> Record:
    # Slack reads no markup or entities here. The word joiner is for clients that turn the text back into mrkdwn.
    literal = re.sub(r"<(?=[!@#])", "<\u2060", without_broadcasts(text))
    element = {"type": "link", "url": url, "text": literal} if url else {"type": "text", "text": literal}
    return {**element, "style": {style: True}} if style else element


def _rich_text(elements: list[Record]) -> Record:
    return {"type": "rich_text", "elements": elements}


def _packed(values: Iterable[T], room: int, most: int | None = None) -> list[list[T]]:
    groups: list[list[T]] = []
    used = 0
    for value in values:
        size = json_size(value) + 2
        if not groups or used + size > room or len(groups[-1]) == most:
            groups.append([])
            used = 0
        groups[-1].append(value)
        used += size
    return groups


def paragraph(elements: list[Record]) -> Record:
    return _rich_text([{"type": "rich_text_section", "elements": elements}])
