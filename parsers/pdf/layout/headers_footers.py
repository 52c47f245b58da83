"""Removes a PDF's running headers, footers and page numbers."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from heapq import nlargest
from itertools import pairwise

from parsers.pdf.layout.figure_cells import is_period
from parsers.pdf.layout.table_rows import is_amount
from parsers.pdf.page import Line, PageContent, joined, rows_of
from parsers.tables.captions import is_unit_line

_MARGIN = 0.18  # of the page's height; TeX sets page numbers this far in
_MAX_ROWS = 4
_NUMBER = re.compile(r"\d{1,9}")
_PAGE_NUMBER = re.compile(
    r"[-–—\[( ]*(?:(?:[Pp]age|PAGE|p\.|Seite|Página) ?)?(?:\d{1,3}|(?=[ivx])x{0,3}(?:ix|iv|v?i{0,3}))"
    r"(?: ?(?:of|von|sur|de|/) ?\d+)?[-–—\]) ]*"
)

_Row = Sequence[Line]
_Signature = tuple[str, int, int]


def without_margins(pages: Sequence[PageContent], body_size: float) -> list[PageContent]:
    edges = [(page, edge) for page in pages for edge in _edges(page)]
    counts = Counter(
        key
        for _, edge in edges
        for row in edge[:_MAX_ROWS]
        for key in {*_signatures(row), *_page_number_signatures(row)}
    )
    needed = 2 if len(pages) <= 4 else 3

    def repeats(keys: Sequence[_Signature]) -> int:
        # A scan's lines wander a little from page to page.
        return max((sum(counts[text, size, at + by] for by in (-1, 0, 1)) for text, size, at in keys), default=0)

    def is_running(row: _Row, page: PageContent) -> bool:
        line = joined(row)
        if line.is_field or _MARGIN * page.height < line.baseline < (1 - _MARGIN) * page.height:
            return False
        if line.size > 1.1 * body_size:
            # Large type is a heading ("Step 2" on page 2) unless it is a banner repeated word for word.
            return line.page > 1 and repeats(_signatures(row)[:1]) >= max(needed, 0.8 * len(pages))
        return repeats([*_signatures(row), *_page_number_signatures(row)]) >= needed or bool(
            _PAGE_NUMBER.fullmatch(line.text)
        )

    dropped = _closing_numbers(pages)
    for page, edge in edges:
        for index, row in enumerate(edge[: _rows_over_statement(edge, page)]):
            if not is_running(row, page):
                break
            # Only what stands apart from the body goes, and never a table's repeated header.
            inner = edge[index + 1] if index + 1 < len(edge) else None
            if inner is None or (
                abs(inner[0].baseline - row[0].baseline) > 1.7 * row[0].size and not _is_table_header(row, inner)
            ):
                dropped.update(line for outer in edge[: index + 1] for line in outer)
    return [replace(page, lines=[line for line in page.lines if line not in dropped]) for page in pages]


def _closing_numbers(pages: Sequence[PageContent]) -> set[Line]:
    """Numbers that count up under the text of each page. Printed from a browser, they stand wherever that ends."""
    ends = [nlargest(2, page.lines, key=lambda line: line.baseline) for page in pages]
    numbers = [
        last
        for last, *others in filter(None, ends)
        if len(last.text) < 4 and last.text.isdecimal() and not last.is_field
        if all(last.baseline - other.baseline > last.size for other in others)
    ]
    runs = zip(numbers, numbers[1:], numbers[2:], strict=False)
    return {line for run in runs if all(int(b.text) - int(a.text) == 1 for a, b in pairwise(run)) for line in run}


def _rows_over_statement(edge: Sequence[_Row], page: PageContent) -> int:
    """How many rows may be a running header. A statement's title, unit and years are not, however often they repeat."""
    for at, row in enumerate(edge):
        names_years = sum(is_period(line.text) for line in row) > 1
        is_unit = row[0].text[0] == "(" and is_unit_line(row[0].text)
        if (names_years or is_unit) and sum(is_amount(line.text) for line in page.lines) > 2:
            while at and 0 < edge[at][0].baseline - edge[at - 1][0].baseline < 2.6 * row[0].size:
                at -= 1
            return at
    return _MAX_ROWS


def _is_table_header(row: _Row, inner: _Row) -> bool:
    if len(row) < 2 or len(inner) < 2 or not 0 < inner[0].baseline - row[0].baseline < 3.5 * row[0].size:
        return False
    under = [sum(line.left < lower.right and lower.left < line.right for lower in inner) for line in row]
    return not _page_number_signatures(row) and (under.count(1) >= 0.6 * len(row) or len(row) == len(inner))


def _edges(page: PageContent) -> tuple[Sequence[_Row], Sequence[_Row]]:
    """The outermost rows of the page's upper and lower half, each from the outside in."""
    rows = rows_of(page.lines)
    upper = sum(row[0].baseline < page.height / 2 for row in rows)
    return rows[:upper][: _MAX_ROWS + 1], rows[upper:][::-1][: _MAX_ROWS + 1]


def _signatures(row: _Row) -> list[_Signature]:
    """Two rows share a signature if they are equal but for a number that advances with the page."""
    text, line = " ".join(line.text for line in row), row[0]
    texts = [text] + [
        f"{text[: number.start()]}\0{int(number[0]) - line.page}\0{text[number.end() :]}"
        for number in list(_NUMBER.finditer(text))[:12]
    ]
    return [(variant, round(line.size), round(line.baseline / 6)) for variant in texts]


def _page_number_signatures(row: _Row) -> list[_Signature]:
    """Signatures of a page number at either end of a row. They reveal a header whose words change by chapter."""
    ends = [line for line in (row[0], row[-1]) if 1 < len(row) < 4 and _NUMBER.fullmatch(line.text)]
    return [(f"\0{int(line.text) - line.page}", 0, round(line.baseline / 6)) for line in ends]
