"""Lays an HTML table out as a grid, with merged cells filled in."""

from bs4 import Tag

from connectors.parsers import grids
from connectors.parsers.html_events import BREAKS, HEADINGS, Run, integer, is_hidden, walk
from connectors.parsers.lines import Line
from connectors.parsers.rows import EMPTY, Value, check_size, linked_table
from schema.documents import Block

_MAX_SPAN = 100
_MAX_HEADER = 80


def is_layout(table: Tag) -> bool:
    """Whether the table only positions content, which is then better read as ordinary flow."""
    rows = _rows(table)
    if table.get("role") == "presentation" or all(len(_cells(row)) < 2 for row in rows):
        return True
    if any(cell.name == "th" for row in rows for cell in _cells(row)):
        return False
    return table.find(["table", *HEADINGS]) is not None


def blocks(table: Tag) -> list[Block]:
    rows = _rows(table)
    grid = _grid(rows)
    found: list[Block] = []
    if isinstance(caption := table.find("caption", recursive=False), Tag):
        found += linked_table([[_value(caption)]])

    depth = next((index for index, row in enumerate(rows) if not _is_header(row)), len(rows))
    if depth == 0 or (depth == len(rows) and depth > 1):
        sideways = depth == 0 and len(grid[0]) == 2 and all(cells[0].name == "th" for cells in map(_cells, rows))
        return found + grids.blocks(grid, header_rows=0 if sideways else None)
    # Markdown has no table without a header, so a list of labels and values puts its first pair there.
    pair = depth == 1 and len(_cells(rows[0])) == len(grid[0]) == 2 and len(grid[0][1].text) > _MAX_HEADER
    return found + grids.blocks(grid, header_rows=0 if pair else depth)


def _rows(table: Tag) -> list[Tag]:
    """The table's own visible rows, not those of a table inside it."""
    rows: list[Tag] = []
    skip: set[int] = set()
    for event in walk(table, skip=skip):
        if not isinstance(event, Run) and event.side == "open" and event.tag.name in ("tr", "table"):
            skip.add(id(event.tag))
            if _cells(event.tag):
                rows.append(event.tag)
    return rows


def _cells(row: Tag) -> list[Tag]:
    tags = (child for child in row.children if isinstance(child, Tag))
    return [tag for tag in tags if tag.name in ("td", "th") and not is_hidden(tag)]


def _is_header(row: Tag) -> bool:
    if row.parent is not None and row.parent.name == "thead":
        return True
    cells = _cells(row)
    corner = len(cells) > 1 and not cells[0].get_text(strip=True)
    return all(cell.name == "th" for cell in cells[corner:])


def _grid(rows: list[Tag]) -> list[list[Value]]:
    placed: list[dict[int, Value]] = [{} for _ in rows]
    for index, row in enumerate(rows):
        column = 0
        for cell in _cells(row):
            while column in placed[index]:
                column += 1
            value = _value(cell)
            width = min(max(integer(cell, "colspan", 1), 1), _MAX_SPAN)
            check_size(len(rows), column + width)
            for covered in placed[index : index + max(integer(cell, "rowspan", 1), 1)]:
                covered.update(dict.fromkeys(range(column, column + width), value))
            column += width
    columns = range(max(max(values) for values in placed) + 1)
    return [[values.get(column, EMPTY) for column in columns] for values in placed]


def _value(cell: Tag) -> Value:
    line = Line()
    broken = False
    for event in walk(cell):
        if isinstance(event, Run):
            if broken and (text := event.text.strip()):
                broken = False
                if text[0].isupper() or text[0].isdigit():
                    line.separate(",")
            line.add(event.text, url=event.url)
        elif event.tag.name == "li" and event.side == "open":
            line.separate(",")
        elif event.tag.name in BREAKS or event.tag.name == "br":
            broken = True
            line.add(" ")
    return line.value()
