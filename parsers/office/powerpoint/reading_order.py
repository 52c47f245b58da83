"""The order in which people read the shapes of a slide."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class ShapeBox:
    left: float
    top: float
    width: float
    height: float


def reading_order(boxes: Sequence[ShapeBox]) -> list[int]:
    """The boxes' indexes from the top down, except that cards side by side are read one at a time."""
    found: list[int] = []
    waiting = [list(range(len(boxes)))]
    while waiting:
        group = waiting.pop()
        rows, row_gaps = _bands([(boxes[i].top, boxes[i].height, i) for i in group])
        columns, column_gaps = _bands([(boxes[i].left, boxes[i].width, i) for i in group])
        # More rows than columns are labels with their values, which belong together.
        if len(columns) > 1 and len(rows) <= len(columns) and max(column_gaps) > max(row_gaps, default=-1):
            waiting += reversed(columns)
        elif len(rows) > 1:
            cut = row_gaps.index(max(row_gaps)) + 1 if len(columns) == 1 and len(rows[0]) > 1 else 1
            waiting += [[i for band in rows[cut:] for i in band], [i for band in rows[:cut] for i in band]]
        else:
            found += sorted(group, key=lambda i: (boxes[i].top, boxes[i].left))
    return found


def _bands(spans: list[tuple[float, float, int]]) -> tuple[list[list[int]], list[float]]:
    """Groups that do not overlap along one axis, and the gaps between them."""
    bands: list[list[int]] = []
    gaps: list[float] = []
    reach = 0.0
    for start, length, index in sorted(spans):
        if not bands or start >= reach:
            gaps += [start - reach] if bands else []
            bands.append([])
            reach = start
        bands[-1].append(index)
        # Boxes are drawn larger than their text, so a slight overlap is none.
        reach = max(reach, start + length * 0.9)
    return bands, gaps
