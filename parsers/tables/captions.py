"""Finds what belongs to a whole table: its caption, and the line that says in which unit its figures are."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from parsers.pictures.placing import with_pictures
from parsers.tables.rows import Value, inherit, is_amount, joined
from schema.documents import Block

UNIT, PERIOD = "Unit", "Period"
SEPARATOR = " · "
MAX_LENGTH = 200  # a longer one would not fit the context of a passage

_SCALE = r"(?:(?:thousand|million|billion|lakh|crore)s?|tausend|millionen|milliers|millones|miles de|mio\b\.?|mrd\b\.?)"
_CODES = "USD|EUR|GBP|CHF|JPY|CNY|RMB|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|BRL|MXN|SGD|HKD|ZAR"
_CURRENCY = rf"(?:[A-Z]{{0,2}}[$€£¥₹]|\b(?-i:{_CODES}))"
_COUNTED = rf"(?:{_CURRENCY}|U\.?S\b|(?:\w+ )?(?:dollar|euro|pound|yen|franc|rupee|kron|share|unit|ton))"
_UNIT = re.compile(
    rf"(?i)\b(?:in|en) (?:[\w.$€£]+ ){{0,2}}{_SCALE}(?!\w| of (?!{_COUNTED}))"
    rf"|\bin ['’]?000['’]?s?\b|\b000['’]?s omitted"
    rf"|{_CURRENCY},? ?(?:in )?(?:{_SCALE}|['’]?000['’]?s?|[mk]|mm|mn|bn)(?!\w)|\b(?-i:[TkKM](?:{_CODES}|€))(?!\w)"
    rf"|\b{_SCALE} of {_COUNTED}|^(?:units?: )?{_SCALE}$|^['’]000s?$"
    rf"|^(?:all )?(?:\w+ ){{0,2}}in {_CURRENCY}(?!\w)|^(?:単位|单位) ?[:：]"
)
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)|\bFY ?\d\d")
_OF_PICTURE = re.compile(r"(?i)(?:fig(?:ure|ura|uur)?|abb(?:ildung)?|illustration|image|photo|chart|diagram)\b")
_NUMBERED = re.compile(
    r"(?i)(?:table|tab\.|tabelle|tableau|tabla|tabela|tabella|tabel|tabell|exhibit|schedule|таблица|表) ?"
    r"(?-i:[A-Z]?[-.]?\d+(?:[-.]\d+)*[a-z]?|[IVX]+|[A-Z])(?:$|\s*[:.–—-](?!\d)|\s+(?-i:(?![a-z])))|table: "
)


def unit_in(text: str) -> str:
    """The words of a line that state a unit, such as `in millions, except per share`."""
    if len(text) > MAX_LENGTH:
        return ""
    bracketed: list[str] = re.findall(r"[(\[（]([^()\[\]（）]+)[)\]）]", text)
    for part in (*bracketed, text.strip("()[].: ")):
        # An amount of its own makes it a statement: "Sales were $4 million".
        if (unit := _UNIT.search(part)) and not re.search(r"[1-9]", part[unit.start() :]):
            if part in bracketed or (
                len(part[: unit.start()].split()) <= 4 and not re.search(r"\d", part[: unit.start()])
            ):
                return part.strip()
            return part[unit.start() :]
    return ""


def is_unit_line(text: str) -> bool:
    """Whether a line says little besides a unit."""
    return bool(unit := unit_in(text)) and len(unit) * 2 > len(text)


def could_be_caption(text: str) -> bool:
    """A sentence, or a label with its value, is a statement and must stay one."""
    if len(text) > MAX_LENGTH:
        return False
    return bool(_NUMBERED.match(text)) or is_unit_line(text) or not (text.endswith((".", "!")) or ": " in text)


def as_lines(block: Block) -> str:
    """A block's text, in which a caption's lines are apart again. Every offset holds."""
    return block.text.replace(SEPARATOR, "\n".rjust(len(SEPARATOR))) if block.kind == "caption" else block.text


def above(rows: Sequence[Block], lines: Sequence[Value], unit: str = "") -> list[Block]:
    """Puts the lines above a table's rows as one caption, and gives the rows the unit that it or `unit` states."""
    unit = unit or next(filter(None, (unit_in(line.text) for line in reversed(lines))), "")
    if unit and not any(cell.inherited and cell.header == UNIT for row in rows for cell in row.cells):
        if period := _period(rows, lines):
            rows = [inherit(row, PERIOD, Value(text=period)) if row.cells else row for row in rows]
        rows = [inherit(row, UNIT, Value(text=unit if _has_amount(row) else "")) if row.cells else row for row in rows]
    caption = joined(lines, SEPARATOR)
    if not caption.text:
        return list(rows)
    block = Block(kind="caption", text=caption.text, links=caption.links)
    found: list[Block] = []
    # A caption holds until something other than a row follows, so it is said again after a note.
    for are_rows, group in groupby(rows, lambda row: row.kind == "row"):
        run = list(group)
        found += [replace(block, page=run[0].page, sheet=run[0].sheet, level=run[0].level), *run] if are_rows else run
    return found if len(found) > len(rows) else [replace(block, kind="paragraph"), *found]


def _period(rows: Sequence[Block], lines: Sequence[Value]) -> str:
    """The line that dates a statement's figures, unless its headers or its rows do."""
    first = next((row for row in rows if row.cells), None)
    if first is None or any(_YEAR.search(cell.header) for cell in first.cells):
        return ""
    if _YEAR.search(first.text[: first.cells[0].end]):
        return ""
    parts = [part for line in lines for part in line.text.split(SEPARATOR)]
    return next((part for part in reversed(parts) if len(part) <= 60 and _YEAR.search(part)), "")


def attach(blocks: Sequence[Block]) -> list[Block]:
    """Gives each table of a document the caption and unit that stand beside it, or in the heading over it."""
    found: list[Block] = []
    are_below = _are_captions_below(blocks)
    at = 0
    while at < len(blocks):
        if not blocks[at].cells:
            found.append(blocks[at])
            at += 1
            continue
        own = found.pop() if found and found[-1].kind == "caption" and _is_caption(found[-1]) else None
        end = _end_of_table(blocks, at, own)
        rows = [block for block in blocks[at:end] if block.kind != "caption"]
        lines = [own] if own else []
        if not own and _is_period_line(found[-2:]):
            lines.append(found.pop())
        while found and len(lines) < 4 and _belongs_to_table(found[-1], lines):
            lines.insert(0, found.pop())
        is_named = any(_NUMBERED.match(line.text) for line in lines)
        if (
            not is_named
            and end < len(blocks)
            and _is_caption(blocks[end])
            and _stands_below(blocks, end, are_below and not own)
        ):
            lines.insert(0, blocks[end])
            end += 1
        unit = "" if any(unit_in(line.text) for line in lines) else _unit_before(found)
        if not unit and end < len(blocks) and _stands_below(blocks, end, False) and is_unit_line(blocks[end].text):
            unit = unit_in(blocks[end].text)
        first, *rest = above(rows, [Value(text=line.text, links=line.links) for line in lines], unit)
        found += [with_pictures(first, [picture for line in lines for picture in line.pictures]), *rest]
        at = end
    for at, block in enumerate(found):
        # What was styled as a caption may be a picture's.
        if block.kind == "caption" and not (_is_caption(block) and at + 1 < len(found) and found[at + 1].cells):
            found[at] = replace(block, kind="paragraph")
    return found


def _end_of_table(blocks: Sequence[Block], start: int, caption: Block | None) -> int:
    """The index after the last row with the same headers. A note among the rows does not end a table with a caption."""
    headers = [cell.header for cell in blocks[start].cells]
    end = start
    for at in range(start, len(blocks)):
        block = blocks[at]
        if block.cells and [cell.header for cell in block.cells] == headers:
            if at > end and not (caption and blocks[at - 1].kind == "caption" and blocks[at - 1].text == caption.text):
                break
            end = at + 1
        elif block.cells or block.kind == "heading" or at > end + 3:
            break
    return end


def _is_period_line(last: Sequence[Block]) -> bool:
    """Whether the second of two lines is something like `Year ended 31 March`, between a unit and its table."""
    if len(last) < 2 or any(block.kind != "paragraph" for block in last):
        return False
    return (
        is_unit_line(last[0].text)
        and len(last[1].text) <= 60
        and could_be_caption(last[1].text)
        and not _is_caption(last[1])
    )


def _belongs_to_table(block: Block, below: Sequence[Block]) -> bool:
    if block.kind not in ("paragraph", "caption") or sum(len(line.text) + 3 for line in (block, *below)) > MAX_LENGTH:
        return False
    if any(_NUMBERED.match(line.text) for line in below):
        return False
    if _is_caption(block) or is_unit_line(block.text):
        return True
    # The name of a statement stands above its unit.
    has_unit = bool(unit_in(block.text)) or (bool(below) and is_unit_line(below[0].text))
    return has_unit and could_be_caption(block.text) and not block.text.endswith(":")


def _is_caption(block: Block) -> bool:
    if block.kind == "caption":
        return not _OF_PICTURE.match(block.text)
    return block.kind == "paragraph" and len(block.text) <= MAX_LENGTH and bool(_NUMBERED.match(block.text))


def _are_captions_below(blocks: Sequence[Block]) -> bool:
    """A caption between two tables is read as the document's other captions are."""
    votes = 0
    for at, block in enumerate(blocks):
        after_table, before_table = at and blocks[at - 1].cells, at + 1 < len(blocks) and blocks[at + 1].cells
        if bool(after_table) != bool(before_table) and _is_caption(block):
            votes += 1 if after_table else -1
    return votes > 0


def _stands_below(blocks: Sequence[Block], at: int, by_custom: bool) -> bool:
    """Whether a line under a table is that table's, and not the next one's."""
    following = [block for block in blocks[at + 1 : at + 4] if block.cells or not is_unit_line(block.text)]
    is_above_next = bool(following) and (
        bool(following[0].cells) or (following[0].kind == "caption" and not _is_caption(blocks[at]))
    )
    return (
        blocks[at].kind in ("paragraph", "caption")
        and blocks[at].page == blocks[at - 1].page
        and (by_custom or not is_above_next)
    )


def _unit_before(found: Sequence[Block]) -> str:
    """The unit in the sentence that introduces a table, or in the headings right above it."""
    for block in reversed(found[-3:]):
        if block.kind not in ("heading", "paragraph"):
            break
        last = re.split(r"(?<=[a-z]\.) (?=[A-Z])", block.text[-MAX_LENGTH:])[-1]
        if (block.kind == "heading" or last.endswith((":", ")", ").")) or is_unit_line(last)) and (
            unit := unit_in(last)
        ):
            return unit
        if block.kind == "heading" or not could_be_caption(block.text):
            break
    return ""


def _has_amount(row: Block) -> bool:
    return any(is_amount(row.text[cell.start : cell.end]) for cell in row.cells[1:] if not cell.inherited)
