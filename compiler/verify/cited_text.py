"""Reads the Markdown that a model writes, with its citation marks, as statements for the checker."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise, takewhile
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.token import Token

from compiler.verify.evidence import READ_WITH_SEPARATOR, EvidenceEntry, Statement, StatementKind

GUIDE = """\
- Write Markdown: paragraphs, `##` headings, bulleted and numbered lists, and tables. Write no links and no bold.
- End every sentence, list item and table cell with the numbers of all the evidence that it needs, as in `[3][7]`. \
It is checked against those entries alone, so also cite those that show what "it" is, or that a value has changed. \
Headings, column names and a list's lead-in need no numbers.
- Add `{concluded}` to a sentence that follows from its evidence but is not stated there.
- Never work out a figure or a date without giving its calculation: `The credit is $24,000. [3][7]{= 5% * 480000}`.
- To show a run of a document's steps, list items or rows exactly as they stand, with their links, write \
`{include 12-20}` on a line of its own."""
BlockKind = Literal["paragraph", "heading", "bullet", "step", "row", "include"]
MAX_LABEL_EVIDENCE = 12  # enough to show what a heading is about

_NUMBERS = r"\d{1,6}(?: ?[,–-] ?\d{1,6})*"
_MARK = rf"\[\^?({_NUMBERS})\]|\{{(concluded)\}}|\{{= ?([^{{}}]*)\}}"
_MARKS = re.compile(rf"((?:\s*(?:{_MARK}))+)([.,;:!?。]*)")
_INCLUDE = re.compile(rf"(?m)^[ \t]*\{{include \[?({_NUMBERS})\]?\}}[ \t]*$")
# Emphasis is off so that the signs in a calculation stay, and the rest because source text may look like markup.
# As in "- 7. Oktober 2026", which Markdown takes for a list within a list.
_ORDINAL_IN_ITEM = re.compile(r"(?m)^([ \t]*(?:[-*+]|\d+[.)])[ \t]+\d+)([.)])")
_MARKDOWN = MarkdownIt("zero").enable(["heading", "list", "table", "link", "escape", "newline"])


@dataclass(frozen=True, kw_only=True)
class TextBlock:
    kind: BlockKind
    statements: Sequence[Statement] = ()  # for a row, one for each cell
    level: int = 0  # its depth in a list, from 1
    number: int | None = None
    is_header: bool = False  # the first row of a table


def parse(markdown: str, evidence: Mapping[int, EvidenceEntry]) -> list[TextBlock]:
    """Numbers that are not in `evidence` are ignored, so a sentence with only such numbers cites nothing."""
    markdown = _ORDINAL_IN_ITEM.sub(r"\1\\\2", markdown)
    blocks = list(_blocks(_MARKDOWN.parse(_INCLUDE.sub(r"\n\g<0>\n", markdown)), evidence))
    return [_in_context(block, blocks[:at], blocks[at + 1 :]) for at, block in enumerate(blocks)]


def counted_items(following: Sequence[TextBlock], level: int) -> list[TextBlock]:
    """The items of the next list, or the rows of the next table, after a block at this level."""
    rest = list(following)
    while rest and not level and rest[0].kind in ("paragraph", "heading") and not rest[0].level:
        rest.pop(0)
    if rest and rest[0].is_header:
        return list(takewhile(lambda block: block.kind == "row" and not block.is_header, rest[1:]))
    nested = takewhile(lambda block: block.level > level, rest)
    return [block for block in nested if block.level == level + 1 and block.kind in ("bullet", "step")]


def _blocks(tokens: Sequence[Token], evidence: Mapping[int, EvidenceEntry]) -> Iterator[TextBlock]:
    level, item = 0, None
    cells: list[Statement] = []
    for previous, token in pairwise(tokens):
        if previous.type == "list_item_open":
            level, item = level + 1, previous
        if token.type == "list_item_close":
            level, item = level - 1, None
        elif token.type == "tr_close":
            yield TextBlock(kind="row", statements=cells, is_header=previous.type == "th_close")
            cells = []
        elif token.type == "inline":
            text = _plain(token)
            statements = list(_statements(text, evidence))
            if previous.type in ("th_open", "td_open"):
                cells.append(joined(statements))
            elif include := _INCLUDE.fullmatch(text):
                entries = tuple(_entries(include[1], evidence))
                copied = Statement(text=" ".join(entry.text for entry in entries), kind="copied", evidence=entries)
                yield TextBlock(kind="include", statements=[copied])
            elif previous.type == "heading_open":
                yield TextBlock(kind="heading", statements=[joined(statements)])
            elif item and item.info:
                yield TextBlock(kind="step", statements=statements, level=level, number=int(item.info))
            else:
                yield TextBlock(kind="bullet" if item else "paragraph", statements=statements, level=level)
            item = None


def _plain(inline: Token) -> str:
    """Of a link, only its words stay."""
    parts = (" " if child.type.endswith("break") else child.content for child in inline.children or ())
    return " ".join(re.sub(r"\*\*(.+?)\*\*|`(.+?)`", lambda match: match[1] or match[2], "".join(parts)).split())


def _statements(text: str, evidence: Mapping[int, EvidenceEntry]) -> Iterator[Statement]:
    """Each run of marks ends one statement. Text after the last of them cites nothing."""
    start = 0
    for match in _MARKS.finditer(text):
        marks = re.findall(_MARK, match[1])
        calculations = tuple(calculation.strip() for _, _, calculation in marks if calculation)
        is_concluded = any(concluded for _, concluded, _ in marks)
        kind: StatementKind = "concluded" if is_concluded else "computed" if calculations else "stated"
        cited = dict.fromkeys(entry for numbers, _, _ in marks if numbers for entry in _entries(numbers, evidence))
        if words := text[start : match.start()].strip():
            ending = "" if words[-1] in ".!?:。" else match[match.re.groups]
            yield Statement(text=words + ending, kind=kind, evidence=tuple(cited), calculations=calculations)
        start = match.end()
    if rest := text[start:].strip():
        yield Statement(text=rest, kind="label")


def _entries(numbers: str, evidence: Mapping[int, EvidenceEntry]) -> list[EvidenceEntry]:
    spans = [[int(number) for number in re.findall(r"\d+", part)] for part in numbers.split(",")]
    return [entry for span in spans for number, entry in evidence.items() if min(span) <= number <= max(span)]


def joined(statements: Sequence[Statement]) -> Statement:
    kinds = {statement.kind for statement in statements}
    order: tuple[StatementKind, ...] = ("concluded", "computed", "stated")
    return Statement(
        text=" ".join(statement.text for statement in statements),
        kind=next((kind for kind in order if kind in kinds), "label"),
        evidence=tuple(dict.fromkeys(entry for statement in statements for entry in statement.evidence)),
        calculations=tuple(calculation for statement in statements for calculation in statement.calculations),
    )


def _in_context(block: TextBlock, before: Sequence[TextBlock], after: Sequence[TextBlock]) -> TextBlock:
    """Tells each statement what it is read with, and gives labels and counts the evidence of the text under them."""
    heading = next((_text(other) for other in reversed(before) if other.kind == "heading"), "")
    under = introduced(block, after)
    statements = []
    for at, statement in enumerate(block.statements):
        above = [] if block.kind == "heading" else [heading, *_lead_ins(block, at, before)]
        statement = replace(statement, read_with=READ_WITH_SEPARATOR.join(filter(None, above)))
        if any(re.search(r"\bcount\b", calculation) for calculation in statement.calculations):
            items = counted_items(after, block.level)
            statement = replace(statement, list_length=len(items), evidence=_evidence_of(items, statement.evidence))
        elif statement.kind == "label" and (block.kind != "row" or block.is_header or not at):
            statement = replace(statement, evidence=_evidence_of(under)[:MAX_LABEL_EVIDENCE])
        statements.append(statement)
    return replace(block, statements=statements)


def introduced(block: TextBlock, after: Sequence[TextBlock]) -> list[TextBlock]:
    """The blocks that a label in this block introduces."""
    if block.kind == "heading":
        return list(takewhile(lambda other: other.kind != "heading", after))
    if block.kind == "row" and not block.is_header:
        return [block]
    if not after or (not block.is_header and not _text(block).endswith((":", "："))):
        return []
    if block.level or after[0].level:
        return list(takewhile(lambda other: other.level > block.level, after))
    return list(next(groupby(after, lambda other: other.kind))[1])


def _lead_ins(block: TextBlock, at: int, before: Sequence[TextBlock]) -> list[str]:
    """A cell's row and column, or else the lead-in of a list and the sentence before."""
    if block.kind == "row":
        header = next((other for other in reversed(before) if other.is_header), None)
        if block.is_header or not header:
            return []
        return [block.statements[0].text if at else "", header.statements[at].text]
    outer = next((other for other in reversed(before) if other.level < block.level), None)
    lead_in = outer.statements[-1].text if outer and outer.statements and outer.kind != "heading" else ""
    return [lead_in, block.statements[at - 1].text if at else ""]


def _evidence_of(blocks: Sequence[TextBlock], first: Sequence[EvidenceEntry] = ()) -> tuple[EvidenceEntry, ...]:
    cited = (entry for block in blocks for statement in block.statements for entry in statement.evidence)
    return tuple(dict.fromkeys([*first, *cited]))


def _text(block: TextBlock) -> str:
    return " ".join(statement.text for statement in block.statements)
