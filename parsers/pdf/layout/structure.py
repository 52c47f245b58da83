"""Infers a PDF's paragraphs, lists, headings and title from where its lines stand."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise, zip_longest
from statistics import median
from typing import cast

from parsers.pdf.layout.aligned_tables import LABEL
from parsers.pdf.layout.columns import in_order
from parsers.pdf.layout.headers_footers import without_margins
from parsers.pdf.layout.hyphenation import Unwrapper, hyperlinks
from parsers.pdf.layout.table_blocks import continued, table_blocks
from parsers.pdf.layout.table_rows import CONTINUED, PageTable
from parsers.pdf.page import UNSPACED, Line, PageContent
from parsers.pdf.text_layer.lines import BULLETS
from parsers.pdf.text_layer.symbols import MARKS
from parsers.tables.captions import could_be_caption, is_unit_line
from schema.documents import Block

_BULLET = re.compile(rf"[{BULLETS}](?!.* [□■○●] )[\s\u200b]*(?=\S)|(?=[{MARKS}])")  # a tick or a choice stays
# One level down, Word's bullet is the letter o.
_MARKER = re.compile(
    rf"{_BULLET.pattern}|(?:[-–*·]|o(?= [A-Z])|\(?(?P<number>\d{{1,3}})[.)])\u200b? (?=\S)"
    r"|(?=\(?(?:[a-z]|[ivx]{2,4})[.)] )"  # a letter stays in the text, since other clauses cite it
)
# In a redline, LibreOffice prints an item's former number in brackets after its new one.
_OLD_NUMBER = re.compile(r"^(\d[\d.]*[.)]|[a-z][.)]|)\[(?:\d[\d.]*|[a-z])[.)]\](?= |$)")
_SENTENCE_END = re.compile(r"[.!?:。！？؟][\"”’)]*$")
_NEXT_SENTENCE = re.compile(r"(?<=[^\WA-Z]{3})[.!?] (?=[A-ZÀ-ÞА-Я])|。(?=.)")
_SECTION = re.compile(r"(?:table of )?contents$|\d\.\d*\.? |1 ", re.IGNORECASE)
_NUMBERED = re.compile(r"(?:[^\W\d_]+ )?\d{1,2}[A-C]?(?:[.:]| [-–—]) ")
_CONTENTS_ENTRY = re.compile(r"(?:\. ?){4}\s*\d+$")
_FIRST_WORD = re.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]*")
_HEADING_SIZE_RATIO = 1.12
_MAX_HEADING_LENGTH = 160
_MAX_HEADING_LEVEL = 6
_MAX_STACKED = 4  # a company, a title, a date and a unit


@dataclass(frozen=True, kw_only=True)
class _Paragraph:
    text: str
    first: Line
    heading: tuple[float, bool] | None  # its size and weight, which sort by prominence
    linked: Sequence[Line]


def lay_out(pages: Sequence[PageContent], advance: Callable[[], None] = lambda: None) -> tuple[str | None, list[Block]]:
    """Returns the title, if the first page shows one, and the other blocks."""
    everything = [line for page in pages for part in (page, *page.sideways) for line in part.lines]
    if not everything:
        return None, []
    body = _body_style(everything)
    flow: list[Line | PageTable] = []
    trimmed = without_margins(pages, body[0])
    # If the pages are all alike, every line looks like a header. Keep them then.
    for page in trimmed if any(page.lines for page in trimmed) else pages:
        last = next(
            (part for part in reversed(flow[-2:]) if isinstance(part, PageTable) or not CONTINUED.fullmatch(part.text)),
            None,
        )
        flow += in_order(page, last.columns if isinstance(last, PageTable) else ())
        advance()
    unwrapper = Unwrapper(
        [line.text for part in flow for line in (part.lines if isinstance(part, PageTable) else [part])]
    )
    # Exhibits in larger type may outweigh the report that they follow, whose headings are then smaller than the body.
    smallest = {page.number: min(body[0], _body_style(page.lines)[0]) for page in pages if len(page.lines) > 10}
    spacing = _line_spacing([part for part in flow if isinstance(part, Line)])
    parts: list[_Paragraph | PageTable] = []
    for is_table, run in groupby(flow, key=lambda part: isinstance(part, PageTable)):
        if is_table:
            for table in cast(Iterable[PageTable], run):
                _add_table(parts, table)
        else:
            parts += _paragraphs(cast(list[Line], list(run)), spacing, body, smallest, unwrapper)
    title = _title([part for part in parts if isinstance(part, _Paragraph)]) if len(parts) > 1 else None
    return title.text if title else None, _blocks([part for part in parts if part is not title], unwrapper)


def _add_table(parts: list[_Paragraph | PageTable], table: PageTable) -> None:
    """Appends a table, or joins it to the one that it goes on from. A note that says so, or its title again, goes."""
    for at in range(len(parts) - 1, max(len(parts) - 6, -1), -1):
        before = parts[at]
        if isinstance(before, PageTable):
            between = cast(list[_Paragraph], parts[at + 1 :])
            titles = {part.text for part in parts[max(at - 5, 0) : at] if isinstance(part, _Paragraph)}
            is_repeat = all(part.text in titles or CONTINUED.fullmatch(part.text) for part in between)
            if is_repeat and (whole := continued(before, table)):
                parts[at:] = [whole]
                return
            break
    parts.append(table)


def _paragraphs(
    lines: Sequence[Line], spacing: float, body: tuple[float, bool], smallest: Mapping[int, float], unwrapper: Unwrapper
) -> Iterator[_Paragraph]:
    groups = [part for group in _group(lines, spacing) for part in _by_page(group)]
    for index, group in enumerate(groups):
        kept = [line for line in group if not line.is_void]
        text, first = unwrapper.join([line.text for line in kept] or [""]), group[0]
        text = _OLD_NUMBER.sub(r"\1", text)
        # Word processors do not strike the bullet or the number of a struck item.
        if not text or ((first.struck or first.is_void) and LABEL.fullmatch(text)):
            continue
        heading = None if first.is_field else _heading_style(text, group, body, smallest.get(first.page, body[0]))
        if heading and first.size < _HEADING_SIZE_RATIO * body[0] and not _stands_apart(groups, index, spacing):
            heading = None
        yield _Paragraph(text=text, first=first, heading=heading, linked=[line for line in group if line.links])


def _stands_apart(groups: Sequence[Sequence[Line]], index: int, spacing: float) -> bool:
    """Bold alone is weak evidence of a heading: close under text, or in a long run of bold, it is a table's cell."""
    start = end = index
    while start and index - start < _MAX_STACKED and _is_tight(groups[start - 1][-1], groups[start][0], spacing):
        start -= 1
    while (
        end + 1 < len(groups)
        and end - index < _MAX_STACKED
        and groups[end + 1][0].bold
        and _is_tight(groups[end][-1], groups[end + 1][0], spacing)
    ):
        end += 1
    return end - start < _MAX_STACKED and all(line.bold for group in groups[start:index] for line in group)


def _body_style(lines: Sequence[Line]) -> tuple[float, bool]:
    letters: Counter[tuple[float, bool]] = Counter()
    for line in lines:
        letters[line.size, line.bold] += len(line.text)
    # Long tables and small print can outweigh the prose, which must not then turn into headings.
    most = max(letters.values())
    size, bold = letters.most_common(1)[0][0]
    larger = [style for style, count in letters.items() if not style[1] and count > max(most / 3, 400)]
    return max([(size, bold), *larger])


def _is_tight(other: Line, line: Line, spacing: float) -> bool:
    return other.page == line.page and abs(line.baseline - other.baseline) < 1.2 * spacing * line.size


def _group(lines: Sequence[Line], spacing: float) -> list[list[Line]]:
    groups: list[list[Line]] = []
    for index, line in enumerate(lines):
        nearby = lines[max(index - 12, 0) : index + 12]
        if groups and _continues(groups[-1], line, nearby, spacing):
            groups[-1].append(line)
        else:
            groups.append([line])
    return groups


def _by_page(group: Sequence[Line]) -> Iterator[list[Line]]:
    """Cuts a paragraph after the sentence that crosses to a new page, so that the rest is cited where it stands."""
    part: list[Line] = []
    for line in group:
        crossed = part and line.page != part[0].page
        if crossed and _NEXT_SENTENCE.search(
            f"{part[-1].text[-8:]} {line.text[0]}", max(len(part[-1].text[-8:]) - 1, 0)
        ):
            yield part
            part = []
        elif crossed and (end := _NEXT_SENTENCE.search(line.text)):
            yield [*part, replace(line, text=line.text[: end.end()].rstrip())]
            part, line = [], replace(line, text=line.text[end.end() :])
        part.append(line)
    yield part


def _line_spacing(lines: Sequence[Line]) -> float:
    """The step from line to line, in font sizes, measured where a sentence plainly runs on."""
    steps = [
        step
        for above, line in pairwise(lines)
        if _runs_on(above, line) and 0.8 < (step := (line.baseline - above.baseline) / line.size) < 3
    ]
    return median(steps) if steps else 1.3


def _runs_on(above: Line, line: Line) -> bool:
    # A struck passage may take the start of a line, or the end of the one above, with it.
    goes_on = line.text[0].islower() or bool(above.struck and line.struck)
    return goes_on and not _SENTENCE_END.search(above.text) and not _MARKER.match(line.text)


def _continues(group: Sequence[Line], line: Line, nearby: Sequence[Line], spacing: float) -> bool:
    above = group[-1]
    if above.is_field or line.is_field or abs(line.size - above.size) > 0.08 * above.size or _starts_item(group, line):
        return False
    runs_on, ended = _runs_on(above, line), bool(_SENTENCE_END.search(above.text))
    step = (line.baseline - above.baseline) / line.size
    if line.page != above.page or step < 0:
        # A new page or column has no gap to go by. A sentence is kept whole, under the page it starts on.
        unfinished = not ended and above.bold == line.bold and not _is_row(above, line)
        return runs_on or (unfinished and above.length >= 25 and _is_full(above, line, nearby, 0))
    if step > spacing * (1.5 if runs_on else 1.2):
        return False
    if runs_on:
        return above.text.endswith("-") or above.length >= 45 or _is_full(above, line, nearby, 0.3)
    if _is_row(above, line) or (above.bold and line.text[0] == "(" and is_unit_line(line.text)):
        return False
    if len(group) == 1 and above.bold and not line.bold:
        return False
    if above.bold and line.bold and line.size > median(other.size for other in nearby) * _HEADING_SIZE_RATIO:
        return True  # a display heading is broken where it looks best, not where the line is full
    shift = (line.left - above.left) / line.size
    if _MARKER.match(group[0].text):
        if ended and line.left < group[0].left - 0.5 * line.size:
            return False
    elif ended and shift > 0.8:
        return False  # a first-line indent
    return above.length >= 25 and _is_full(above, line, nearby, 0)


def _is_row(above: Line, line: Line) -> bool:
    """Whether `above` looks like a table's row. It may fill the column, but joining it to `line` would mix figures."""
    # Latin prose takes about half its font size for each letter; gaps between cells add to that.
    spread = above.text.isascii() and above.right - above.left > 0.75 * above.size * above.length
    figures = above.text[-1].isdigit() and line.text[0].isdigit()
    return spread or figures or bool(_CONTENTS_ENTRY.search(above.text))


def _starts_item(group: Sequence[Line], line: Line) -> bool:
    if not _MARKER.match(line.text):
        return False
    if _BULLET.match(line.text):
        return True
    # A dash or a figure can also land at the start of a wrapped line: "extension / 204. Ask for".
    above = group[-1]
    if _MARKER.match(group[0].text):
        return True
    if _SENTENCE_END.search(above.text) or line.left > above.left + 0.5 * line.size:
        return True
    return len(above.text) < 45 or line.text.startswith(("1.", "1)"))


def _is_full(above: Line, line: Line, nearby: Sequence[Line], slack: float) -> bool:
    """Whether `line`'s first word would not have fitted on `above`, give or take a share of the column."""
    low, high, largest = above.left - 4 * above.size, above.left + 4 * above.size, above.size * _HEADING_SIZE_RATIO
    edge = max([other.right for other in (above, *nearby) if low < other.left < high and other.size <= largest])
    edge = min(edge, above.column_right)
    letters = len(_FIRST_WORD.findall(line.text[:60])[0]) + 1
    word = letters * (line.right - line.left) / (len(line.text) + line.struck)
    return edge - above.right < 1.2 * word + above.size + slack * (edge - above.left)


def _heading_style(
    text: str, group: Sequence[Line], body: tuple[float, bool], smallest: float
) -> tuple[float, bool] | None:
    size, bold = group[0].size, all(line.bold for line in group)
    if len(text) > _MAX_HEADING_LENGTH or _BULLET.match(text) or not re.search(r"[^\W\d_]{2}", text):
        return None
    if text[0] == "(" and text[-1] == ")":
        return None  # a remark under a heading, such as a table's unit
    if text.endswith((".", ",", ";", "。")) and size < 1.5 * body[0]:
        return None
    if size >= _HEADING_SIZE_RATIO * body[0]:
        return size, bold
    # A bold line that ends in a colon leads into what follows, and a bold "Fee: $40" is a fact.
    if bold and not body[1] and size >= 0.95 * smallest and len(group) == 1 and ":" not in text:
        return size, bold
    return None


def _title(paragraphs: Sequence[_Paragraph]) -> _Paragraph | None:
    """The heading near the top of the first page that no other heading there equals."""
    styles = [paragraph.heading for paragraph in paragraphs if paragraph.heading and paragraph.first.page == 1]
    if not styles or styles.count(top := max(styles)) > 1:
        return None
    index = next(index for index, paragraph in enumerate(paragraphs) if paragraph.heading == top)
    if _SECTION.match(paragraphs[index].text):
        return None
    before = sum(len(paragraph.text) for paragraph in paragraphs[:index])
    # With peers on later pages it is only the first chapter.
    peers = sum(paragraph.heading == top for paragraph in paragraphs)
    return paragraphs[index] if before < 300 and peers == 1 else None


def _is_major(heading: str) -> bool:
    """Among headings in the same type, those in capitals or with a number stand over the others."""
    return bool(_NUMBERED.match(heading)) or (heading.isupper() and " " in heading)


def _is_caption(paragraph: _Paragraph, table: PageTable) -> bool:
    """Whether a paragraph is a few words on one line right over a table, which they name."""
    line, text = paragraph.first, paragraph.text
    is_near = line.page == table.page and 0 < table.box.top - line.baseline < 2 * line.size
    is_name = len(text.split()) <= 10 and text[0].isupper() and text[-1] not in ":?" and could_be_caption(text)
    return is_near and is_name and text == line.text and not line.is_field and not any(mark in text for mark in MARKS)


def _blocks(parts: Sequence[_Paragraph | PageTable], unwrapper: Unwrapper) -> list[Block]:
    above: list[tuple[tuple[float, bool], bool]] = []  # the rank of each open heading
    blocks = []
    indents: list[float] = []  # the left edge of each open list
    for paragraph, after in zip_longest(parts, parts[1:]):
        if isinstance(paragraph, PageTable):
            indents.clear()
            blocks += table_blocks(paragraph, unwrapper)
            continue
        text, line = paragraph.text, paragraph.first
        if paragraph.heading:
            indents.clear()
            own = paragraph.heading, _is_major(text)
            above = [*(other for other in above if other > own), own]
            rank = min(len(above), _MAX_HEADING_LEVEL)
            blocks.append(Block(kind="heading", text=text, level=rank, page=line.page))
        elif marker := _MARKER.match(text):
            # Far to the right is the next column, not a sublist.
            if indents and line.left > indents[-1] + 8 * line.size:
                indents.clear()
            while indents and line.left < indents[-1] + 0.8 * line.size:
                indents.pop()
            indents.append(line.left)
            number = int(marker["number"]) if marker["number"] else None
            text = text[marker.end() :]
            blocks.append(Block(kind="item", text=text, level=len(indents), number=number, page=line.page))
        elif isinstance(after, PageTable) and _is_caption(paragraph, after):
            blocks.append(Block(kind="caption", text=text, page=line.page))
        elif text:
            while indents and not 0.5 < (line.left - indents[-1]) / line.size < 4:
                indents.pop()
            blocks.append(Block(kind="paragraph", text=text, level=len(indents), page=line.page))
        if text and paragraph.linked:
            blocks[-1] = replace(blocks[-1], links=hyperlinks(text, paragraph.linked))
    return blocks
