"""Lays an HTML table out as a grid, with merged cells filled in."""

import re

from bs4 import Tag

from parsers.hidden_content import HiddenContent
from parsers.html.visible_content import BREAKS, HEADINGS, TextRun, attribute, integer, is_hidden, walk
from parsers.line_builder import LineBuilder
from parsers.tables import merged_cells
from parsers.tables.rows import EMPTY, Bold, Value, check_size, is_figure
from schema.documents import Block

_MAX_SPAN = 100
_INDENT = re.compile(r"(?i)(?:padding-left|margin-left|text-indent)\s*:\s*(-?\d*\.?\d+)")


def remove_hidden(page: Tag, hidden: HiddenContent) -> None:
    """Marks the cells of hidden rows and columns as hidden. Saved spreadsheets hide a column only in its <col>."""
    for number, table in enumerate(page.find_all("table")):
        marks = [tag for tag in table.find_all("col") if tag.find_parent("table") is table]
        unseen = [
            _is_collapsed_or_hidden(tag)
            for tag in marks
            for _ in range(min(max(integer(tag, "span", 1), 1), _MAX_SPAN))
        ]
        taken: dict[int, int] = {}  # by column, the first row that no cell above reaches
        for index, row in enumerate(tag for tag in table.find_all("tr") if tag.find_parent("table") is table):
            column = 0
            if _is_collapsed_or_hidden(row) and row.get_text(strip=True):
                hidden.rows.add(id(row))
                row["hidden"] = ""
            for cell in row.find_all(["td", "th"], recursive=False):
                while taken.get(column, 0) > index:
                    column += 1
                span = range(column, column + min(max(integer(cell, "colspan", 1), 1), _MAX_SPAN))
                taken |= dict.fromkeys(span, index + integer(cell, "rowspan", 1))
                shown = sum(not (at < len(unseen) and unseen[at]) for at in span)
                if not shown or _is_collapsed_or_hidden(cell):
                    hidden.columns.update([number * 2**14 + column] if cell.get_text(strip=True) else [])
                    cell["hidden"] = ""
                elif shown < len(span):
                    cell["colspan"] = str(shown)
                column = span.stop


def _is_collapsed_or_hidden(tag: Tag) -> bool:
    collapsed = re.search(r"(?i)visibility\s*:\s*collapse", attribute(tag, "style"))
    return is_hidden(tag) or bool(collapsed) or (tag.name == "col" and attribute(tag, "width") == "0")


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
    caption = _value(tag) if isinstance(tag := table.find("caption", recursive=False), Tag) else EMPTY

    depth = next((index for index, row in enumerate(rows) if not _is_header(row)), len(rows))
    if depth == 0 or (depth == len(rows) and depth > 1):
        sideways = depth == 0 and all(_has_labels_beside_values(_cells(row)) for row in rows)
        sideways = sideways or (depth == 0 and _has_only_row_headers(rows, grid))
        return merged_cells.blocks(grid, header_rows=0 if sideways else None, caption=caption)
    return merged_cells.blocks(grid, header_rows=depth, caption=caption)


def _has_labels_beside_values(cells: list[Tag]) -> bool:
    return len(cells) == 1 or [cell.name for cell in cells] == ["th", "td"] * (len(cells) // 2)


def _has_only_row_headers(rows: list[Tag], grid: list[list[Value]]) -> bool:
    """Whether the first row is marked up like every other: a header cell, and then plain data."""
    first, *rest = grid[0]
    is_plain = bool(first.text) and not any(isinstance(value, Bold) or is_figure(value) for value in rest)
    has_figures = any(is_figure(value) for values in grid[1:] for value in values[1:])  # which the first row may name
    return is_plain and not has_figures and all(_cells(row)[0].name == "th" for row in rows)


def _rows(table: Tag) -> list[Tag]:
    """The table's own visible rows, not those of a table inside it."""
    rows: list[Tag] = []
    skip: set[int] = set()
    for event in walk(table, skip=skip):
        if not isinstance(event, TextRun) and event.side == "open" and event.tag.name in ("tr", "table"):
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
    line = LineBuilder()
    broken = False
    styles = attribute(cell, "style")
    for event in walk(cell):
        if isinstance(event, TextRun):
            if broken and (text := event.text.strip()):
                broken = False
                if text[0].isupper() or text[0].isdigit():
                    line.separate(",")
            line.add(event.text, url=event.url, bold=event.bold)
        elif event.tag.name == "li" and event.side == "open":
            line.separate(",")
        elif event.tag.name in BREAKS or event.tag.name == "br":
            broken = True
            line.add(" ")
            styles += attribute(event.tag, "style") if event.side == "open" else ""
    value = line.value()
    is_label = cell.name == "th" and (cell.find_next_sibling("td") is not None)
    spaces = re.match(r"[\xa0\u2002\u2003]*", cell.get_text().lstrip(" \t\r\n"))
    indent = sum(map(float, _INDENT.findall(styles))) + (spaces.end() if spaces else 0)
    return (Bold if value.text and (line.all_bold or is_label) else Value)(
        text=value.text, links=value.links, indent=indent
    )
