"""Removes a PDF's running headers, footers, page numbers and stamps."""

import re
from collections import Counter
from collections.abc import Sequence

from connectors.parsers.pdf_lines import Line

_MARGIN = 0.18  # of the page's height; TeX sets page numbers this far in
_MOST_LINES = 4
_NUMBER = re.compile(r"\d{1,9}")
_PAGE_NUMBER = re.compile(
    r"[-–—\[( ]*(?:(?:[Pp]age|PAGE|p\.) ?)?(?:\d{1,3}|(?=[ivx])x{0,3}(?:ix|iv|v?i{0,3}))"
    r"(?: ?(?:of|/) ?\d+)?[-–—\]) ]*"
)

_Signature = tuple[str, float, int]


def without_margins(pages: Sequence[Sequence[Line]], body_size: float) -> list[Line]:
    pages = [_without_stamps(page) for page in pages]
    edges = [edge for page in pages for edge in _edges(page)]
    counts = Counter(key for edge in edges for line in edge[:_MOST_LINES] for key in _signatures(line))
    needed = 2 if len(pages) <= 4 else 3

    def is_running(line: Line) -> bool:
        depth = line.baseline / line.page_height if line.page_height else 0.5
        if _MARGIN < depth < 1 - _MARGIN:
            return False
        if line.size > 1.1 * body_size:
            # Large type is a heading ("Step 2" on page 2) unless it is a banner repeated word for word.
            return line.page > 1 and counts[_signatures(line)[0]] >= max(needed, 0.8 * len(pages))
        repeats = max(counts[key] for key in _signatures(line))
        return repeats >= needed or bool(_PAGE_NUMBER.fullmatch(line.text))

    dropped: set[Line] = set()
    for edge in edges:
        for index, line in enumerate(edge[:_MOST_LINES]):
            if not is_running(line):
                break
            # Only what stands apart from the body goes: a table's repeated header row does not.
            inner = edge[index + 1] if index + 1 < len(edge) else None
            if inner is None or abs(inner.baseline - line.baseline) > 1.7 * line.size:
                dropped.update(edge[: index + 1])
    return [line for page in pages for line in page if line not in dropped]


def _without_stamps(page: Sequence[Line]) -> list[Line]:
    """Drops a diagonal watermark, and text set sideways along the page's edge."""
    letters: Counter[int] = Counter()
    for line in page:
        letters[line.angle] += len(line.text)
    usual = max(letters, key=letters.__getitem__, default=0)

    def is_stamp(line: Line) -> bool:
        turn = (line.angle - usual) % 180
        if 80 < turn < 100:
            return not 0.08 * line.page_height < line.baseline < 0.92 * line.page_height
        return 20 < turn < 160 and line.size >= 24

    return [line for line in page if not is_stamp(line)]


def _edges(page: Sequence[Line]) -> tuple[list[Line], list[Line]]:
    """The page's upper and lower half, each from the outside in."""
    ordered = sorted(page, key=lambda line: line.baseline)
    upper = sum(line.baseline < line.page_height / 2 for line in ordered)
    return ordered[:upper], ordered[upper:][::-1]


def _signatures(line: Line) -> list[_Signature]:
    """Two lines share a signature if they are equal but for a number that advances with the page."""
    texts = [line.text] + [
        f"{line.text[: number.start()]}\0{int(number.group()) - line.page}\0{line.text[number.end() :]}"
        for number in _NUMBER.finditer(line.text)
    ]
    return [(text, line.size, round(line.baseline / 6)) for text in texts]
