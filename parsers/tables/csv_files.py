"""Reads CSV and TSV files, whatever their delimiter is.

We choose the delimiter ourselves. csv.Sniffer fails on a title above the header, and both it and CleverCSV are misled
by cells that hold prose or web addresses, as exports of tickets do.
"""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from itertools import islice

from parsers import limits
from parsers.decoding import decode
from parsers.tables import find_tables
from parsers.tables.rows import plain
from schema.documents import Document
from schema.errors import UnreadableError

# In order of preference: commas also occur inside the values of files split by the others.
_DELIMITERS = "\t;|,"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[ \t,;]*\n', re.IGNORECASE)
_FENCED = re.compile(r"```\w*\n(.*)\n```", re.DOTALL)  # as copied from a chat
_SAMPLE_ROWS = 200


def parse(data: bytes) -> Document:
    text = decode(data)
    limits.check(len(text), limits.CHARACTERS, "characters")
    csv.field_size_limit(2 * limits.CHARACTERS)  # its own limit is shorter than some tickets and contracts
    if fenced := _FENCED.fullmatch(text.strip()):
        text = fenced[1]
    if hint := _EXCEL_HINT.match(text):
        text, delimiter = text[hint.end() :], hint[1]
    else:
        delimiter = max(_DELIMITERS, key=lambda candidate: _delimiter_score(text, candidate))
    rows = [list(map(plain, cells)) for cells in _rows(text, delimiter)]
    return Document(blocks=tuple(find_tables.blocks(rows)))


def _delimiter_score(text: str, delimiter: str) -> tuple[float, int]:
    """The share of rows that split into the same number of columns, and that number."""
    widths: Counter[int] = Counter()
    with suppress(csv.Error):
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        widths.update(len(cells) for cells in islice(reader, _SAMPLE_ROWS) if "".join(cells).strip())
    count, width = max(((count, width) for width, count in widths.items() if width > 1), default=(0, 0))
    # A delimiter that most rows lack is only punctuation, unless they are title lines.
    if widths[1] > max(count * 3, 6):
        return 0, 0
    return count / max(widths.total(), 1), width


def _rows(text: str, delimiter: str) -> list[list[str]]:
    # The added last line is missing from the rows only if a quote was left open.
    reader = csv.reader(io.StringIO(f"{text}\n\0"), delimiter=delimiter, skipinitialspace=True)
    rows: list[list[str]] = []
    start = line = 1
    count = 0
    for cells in reader:
        rows.append(cells)
        count += len(cells) - cells.count("")
        limits.check(count, limits.CELLS, "cells or more")
        start, line = line, reader.line_num + 1
    if rows.pop() != ["\0"]:
        raise UnreadableError(f"the row on line {start} has a quote that is never closed")
    return rows
