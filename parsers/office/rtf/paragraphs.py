"""Gathers the text of an RTF body, note or text box into paragraphs and tables."""

import re
from bisect import bisect_left
from dataclasses import dataclass
from typing import NamedTuple

from parsers import symbols
from parsers.numbering import labelled
from parsers.office.outline import note
from parsers.office.text_runs import Run, could_be_heading, join_blocks, join_runs
from parsers.tables import merged_cells
from parsers.tables.rows import EMPTY, Bold, Value, check_size
from schema.documents import Block
from schema.errors import UnreadableError

_MAX_DEPTH = 20  # how deeply text boxes and notes may nest
_EDGE_TOLERANCE = 60  # twips by which the edges of one column differ from row to row


@dataclass(frozen=True, kw_only=True)
class ParagraphFormat:
    style: str = ""
    rank: int = 0
    depth: int = 1  # if it has a bullet
    in_table: bool = False


class _Cell(NamedTuple):
    blocks: list[Block]
    is_bold: bool


class TextFlow:
    """One run of paragraphs and tables: the body, a note, a text box, or the page headers and footers."""

    def __init__(self, *, margin: bool = False, depth: int = 0) -> None:
        self.title: str | None = None
        self.bold: set[Block] = set()
        self.bullet = ""
        self._margin, self._depth = margin, depth
        self._blocks: list[Block] = []
        self._runs: list[Run] = []
        self._all_bold = True
        self._nested: list[tuple[int | None, TextFlow]] = []  # notes with their numbers, and text boxes
        self._notes = 0
        self._cell: list[Block] = []
        self._cell_is_bold = False
        self._cells: list[_Cell] = []
        self._edges: list[tuple[int, str]] = []  # each cell's right edge, and how it is merged
        self._merge = ""
        self._rows: list[list[tuple[_Cell, int, str]]] = []

    def add(self, text: str, url: str | None, *, bold: bool) -> None:
        self._runs.append((text, url))
        self._all_bold = self._all_bold and (bold or not text.strip())

    def nested_flow(self, *, is_note: bool) -> "TextFlow":
        if self._depth == _MAX_DEPTH:
            raise UnreadableError("the file nests text boxes or notes too deeply; open it and save it again")
        flow = TextFlow(depth=self._depth + 1)
        if is_note:
            self._notes += 1
            self._runs.append((f"[{self._notes}]", None))
        self._nested.append((self._notes if is_note else None, flow))
        return flow

    def end_paragraph(self, paragraph: ParagraphFormat) -> None:
        block = self._block(paragraph)
        if paragraph.in_table:
            self._cell += [block] if block else []
            return
        self._end_table()
        if block and paragraph.style == "title" and self.title is None and not self._margin and not self._depth:
            self.title = block.text
        elif block:
            self._blocks.append(block)
        nested, self._nested = self._nested, []
        for number, flow in nested:
            if number is None:
                self._blocks += flow.finish()
            elif (value := join_blocks(flow.finish())).text:
                self._blocks.append(note(number, value, block.level if block and block.kind == "item" else 0))

    def table_command(self, word: str, number: int, paragraph: ParagraphFormat) -> None:
        """A row's layout may come before its cells, after them, or only with the first row."""
        if word == "trowd":
            self._edges = []
        elif word in ("clmrg", "clvmrg"):
            self._merge = word
        elif word == "cellx":
            self._edges.append((number, self._merge))
            self._merge = ""
        elif word == "cell":
            blocks = [*self._cell, *filter(None, [self._block(paragraph)])]
            self._cells.append(_Cell(blocks, is_bold=self._cell_is_bold))
            self._cell = []
        elif word == "row":
            self._end_row()

    def finish(self) -> list[Block]:
        self.end_paragraph(ParagraphFormat())
        return self._blocks

    def _block(self, paragraph: ParagraphFormat) -> Block | None:
        # RTF writes a character such as an emoji as two UTF-16 surrogates.
        text, links = join_runs(self._runs)
        whole = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "ignore")
        text, links = whole, links if whole == text else ()
        bullet, bold = self.bullet, self._all_bold
        self._runs, self.bullet, self._all_bold = [], "", True
        # "o" is Word's hollow bullet.
        label = bullet if bullet.strip() in symbols.MARKS or re.search(r"[^\Wo]|o[.)]", bullet) else ""
        only_label = label and paragraph.in_table and not self._cell  # as in a table's first column
        if not (text.strip() or only_label) or re.fullmatch(r"(?:toc|contents) (?:\d|heading)", paragraph.style):
            return None
        named = re.fullmatch(r"heading ([1-9])", paragraph.style)
        if rank := int(named[1]) if named else paragraph.rank:
            return labelled(Block(kind="heading", text=text, level=rank, links=links), label)
        if bullet:
            return labelled(Block(kind="item", text=text, level=paragraph.depth, links=links), label)
        is_caption = paragraph.style == "caption" and not paragraph.in_table
        block = Block(kind="caption" if is_caption else "paragraph", text=text, links=links)
        if paragraph.in_table:
            self._cell_is_bold = bold and (self._cell_is_bold or not self._cell)
        if bold and not paragraph.in_table and could_be_heading(text):
            self.bold.add(block)
        return block

    def _end_row(self) -> None:
        cells, self._cells = self._cells, []
        edges = self._edges
        while len(cells) > len(edges) > 0 and not cells[-1].blocks:
            cells.pop()
        if len(edges) < len(cells):
            edges = [(1000 * (index + 1), "") for index in range(len(cells))]
        self._rows += (
            [[(cell, edge, merge) for cell, (edge, merge) in zip(cells, edges, strict=False)]] if cells else []
        )

    def _end_table(self) -> None:
        self._end_row()
        rows, self._rows = self._rows, []
        if self._margin or len(rows) < 2 or all(len(row) == 1 for row in rows):
            # Such a table only frames ordinary text, and has no headers.
            self._blocks += [block for row in rows for cell, _, _ in row for block in cell.blocks]
        else:
            self._blocks += merged_cells.blocks(_grid(rows))
        self._blocks += self._cell
        self._cell = []


def _grid(rows: list[list[tuple[_Cell, int, str]]]) -> merged_cells.Grid:
    """Lays the rows out as a grid. A cell spans several columns if it reaches past the cell edges of other rows."""
    columns: list[int] = []
    for edge in sorted({edge for row in rows for _, edge, _ in row}):
        if not columns or edge > columns[-1] + _EDGE_TOLERANCE:
            columns.append(edge)
    check_size(len(rows), len(columns))
    even = len({len(row) for row in rows}) == 1
    grid: merged_cells.Grid = []
    for row in rows:
        values: list[Value] = []
        for cell, edge, merge in row:
            value = join_blocks(cell.blocks)
            value = Bold(text=value.text, links=value.links) if cell.is_bold and value.text else value
            if not value.text and merge == "clmrg" and values:
                value = values[-1]
            elif not value.text and merge == "clvmrg" and grid:
                value = next(iter(grid[-1][len(values) :]), EMPTY)
            values += [value] * (1 if even else max(bisect_left(columns, edge - _EDGE_TOLERANCE) + 1 - len(values), 1))
        grid.append(values)
    return grid
