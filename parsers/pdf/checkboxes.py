"""Reads checkboxes, radio buttons, ticks and crosses that are drawn as shapes, and marks typed over a printed box."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median

import numpy as np
import pypdfium2 as pdfium
from numpy.typing import NDArray

from parsers.pdf.coordinates import Frame
from parsers.pdf.graphics import Drawing, Path, is_white
from parsers.pdf.page import GAP, Box, Line, PageContent, Word, joined
from parsers.pdf.text_layer.symbols import CROSSES, MARKS, TICKS

_TYPED = dict.fromkeys(f"{TICKS}√●•■", "☑") | dict.fromkeys(f"{CROSSES}Xx×", "☒")
_BLANK = "blank"  # a white shape without an outline, such as the background of a cell
_MIN_BOX = 6  # in points; bullets are smaller
_MAX_ICONS = 400  # more are the points of a chart
_MAX_LABEL_GAP = 2.5  # in font sizes

_Shapes = Sequence[tuple[str, Box]]


def with_drawn_marks(page: PageContent, drawing: Drawing, frame: Frame) -> PageContent:
    """Adds a character for each box, tick and cross that is drawn in line with the text."""
    lines = _with_overtyped_boxes(page.lines)
    if len(drawing.icons) <= _MAX_ICONS and any(_could_be_mark(path) for path in drawing.icons):
        boxes = frame.boxes([path.bounds for path in drawing.icons])
        placed = [(drawing.icons[at], Box(*boxes[at].tolist())) for at in _in_line(boxes, lines)]
        large = [box for path, box in placed if _could_be_mark(path)]
        shapes = [
            (_shape(path, frame), box) for path, box in placed if any(outer.holds(*_centre(box)) for outer in large)
        ]
        marks = list(_marks(shapes, lines)) if any(shape in "□○■✓" for shape, _ in shapes) else []
        ticked = any(mark in "☑☒✓" for mark, _ in marks)
        for mark, box in marks:
            # Lone squares, circles and crosses are also bullets and the keys of charts.
            if ticked or (mark == "☐" and len(marks) > 1 and _has_label(box, lines)):
                lines = _inserted("☐" if mark == "○" else mark, box, without_marks(lines, box))
    return page if lines is page.lines else replace(page, lines=lines)


def without_marks(lines: Sequence[Line], box: Box) -> list[Line]:
    """Removes the printed boxes and ticks at a place whose state is known."""
    kept = []
    for line in lines:
        words = line.words() if box.top < line.middle < box.bottom else []
        rest = [word for word in words if not (_is_inside(word, box) and (word.text in MARKS or word.text in _TYPED))]
        if len(rest) == len(words):
            kept.append(line)
        else:
            sides = [word for word in rest if word.left < box.left], [word for word in rest if word.left >= box.left]
            kept += [line.part(side) for side in sides if side]
    return kept


def _with_overtyped_boxes(lines: Sequence[Line]) -> Sequence[Line]:
    printed = [(line, word) for line in lines if "☐" in line.text for word in line.words() if word.text == "☐"]
    for line, word in printed[:_MAX_ICONS]:
        box = Box(word.left, line.baseline - line.size, word.right, line.baseline + 0.2 * line.size)
        if typed := [_TYPED[text] for text in _texts_in(box, lines) if text in _TYPED]:
            lines = _inserted(typed[0], box, without_marks(lines, box))
    return lines


def _is_inside(word: Word, box: Box) -> bool:
    return box.left < (word.left + word.right) / 2 < box.right


def _level(box: Box, lines: Sequence[Line]) -> list[Line]:
    return [line for line in lines if box.top - 1 < line.middle < box.bottom + 1]


def _texts_in(box: Box, lines: Sequence[Line]) -> list[str]:
    level = [word for line in _level(box, lines) for word in line.words()]
    return [word.text for word in level if word.left < box.right - 1.5 and word.right > box.left + 1.5]


def _in_line(boxes: NDArray[np.float64], lines: Sequence[Line]) -> list[int]:
    """The indexes of the boxes that stand level with a line of text, and are about as tall."""
    middles, sizes = np.array([(line.middle, line.size) for line in lines if len(line.text) > 1]).reshape(-1, 2).T
    top, bottom = boxes[:, 1:2], boxes[:, 3:4]
    level = (top - 1 < middles) & (middles < bottom + 1) & (bottom - top < 2.4 * sizes)
    return list(np.flatnonzero(level.any(axis=1)))


def _could_be_mark(path: Path) -> bool:
    return path.bounds[2] - path.bounds[0] >= _MIN_BOX


def _has_label(box: Box, lines: Sequence[Line]) -> bool:
    gaps = (min(abs(line.left - box.right), abs(box.left - line.right)) / line.size for line in _level(box, lines))
    return any(gap < _MAX_LABEL_GAP for gap in gaps)


def _shape(path: Path, frame: Frame) -> str:
    """What a small path looks like: a square or circle, hollow or solid, a tick, a cross, a slash, or neither."""
    segments = path.points()
    points = [frame.point(x, y) for _, x, y in segments]
    if len(points) < 2:
        return "?"
    xs, ys = zip(*points, strict=True)
    width, height = max(xs) - min(xs), max(ys) - min(ys)
    if min(width, height) < 1:
        return "?"
    # From 0 to 1, from the top left.
    unit = [((x - min(xs)) / width, (y - min(ys)) / height) for x, y in points]
    kinds = [kind for kind, _, _ in segments]
    curves = kinds.count(pdfium.raw.FPDF_SEGMENT_BEZIERTO)
    outlines = kinds.count(pdfium.raw.FPDF_SEGMENT_MOVETO)
    fill, outline = path.paint()
    diagonal = all(min(abs(a[0] - b[0]), abs(a[1] - b[1])) > 0.8 for a, b in zip(unit[::2], unit[1::2], strict=False))
    if diagonal and not curves and len(unit) in (2, 4) and outlines == len(unit) / 2:
        return "✗" if outlines == 2 else "/" if min(unit)[1] > 0.5 else "\\"
    if _is_tick(unit):
        return "✓"
    on_edge = [min(x, y, 1 - x, 1 - y) < 0.16 for x, y in unit]
    sides = [(a, b) for kind, (a, b) in zip(kinds[1:], pairwise(unit), strict=True) if kind == 0]
    upright = all(min(abs(a[0] - b[0]), abs(a[1] - b[1])) < 0.03 for a, b in sides)
    if not (0.85 < width / height < 1.18 and all(on_edge) and upright and len(unit) > 3):
        return "?"
    square = sum(math.dist(a, b) for a, b in sides) > 1.5
    if not any(colour and not is_white(colour) for colour in (fill, outline)):
        return _BLANK
    hollow = not fill or is_white(fill) or outlines == 2
    return ("□" if hollow else "■") if square else ("○" if hollow else "●")


def _is_tick(unit: Sequence[tuple[float, float]]) -> bool:
    """Whether all points lie along a short stroke down and a longer one up."""
    start, corner, end = min(unit), max(unit, key=lambda point: point[1]), max(unit)
    if not (0.15 < corner[0] < 0.48 and 0.25 < start[1] < 0.8 and end[1] < 0.25):
        return False
    # A triangle has the same corners, and returns to its start.
    if len(set(unit)) == 3 and len(unit) > 3 and unit[0] == unit[-1]:
        return False
    legs = [(start, corner) if x < corner[0] else (corner, end) for x, _ in unit]
    return all(
        abs(a[1] + (b[1] - a[1]) * (x - a[0]) / (b[0] - a[0]) - y) < 0.4
        for (x, y), (a, b) in zip(unit, legs, strict=True)
    )


def _marks(shapes: _Shapes, lines: Sequence[Line]) -> Iterator[tuple[str, Box]]:
    """One character for each group of shapes that lie on each other."""
    waiting = sorted(shapes, key=lambda shape: shape[1].left - shape[1].right)
    while waiting:
        box = waiting[0][1]
        group = [pair for pair in waiting if box.holds(*_centre(pair[1]))] or waiting[:1]
        waiting = [pair for pair in waiting if pair not in group]
        seen = [shape for shape, _ in group]
        frames = [place for shape, place in group if shape in "□■○●" and place.right - place.left >= _MIN_BOX]
        texts = _texts_in(frames[0] if frames else box, lines)
        typed = [_TYPED[text] for text in texts if text in _TYPED]
        # Two separate strokes make a cross if they share their middle, and otherwise a tick.
        legs = [_centre(place) for shape, place in group if shape in "/\\"]
        crossed = "✗" in seen or ({"/", "\\"} <= {*seen} and math.dist(*legs[:2]) < 1.5)
        ticked = "✓" in seen or (len(legs) == 2 and {"/", "\\"} <= {*seen})
        if any(text not in _TYPED and text != "☐" for text in texts):
            continue
        if not frames and "☐" not in texts:
            if crossed or ticked:
                yield "✗" if crossed else "✓", box
        elif crossed or typed or ticked:
            yield "☒" if crossed else typed[0] if typed else "☑", frames[0] if frames else box
        elif frames and {"□", "○"} & {*seen} and "?" not in seen and not legs:
            width = frames[0].right - frames[0].left
            if any(shape in "■●" and place.right - place.left < 0.75 * width for shape, place in group):
                yield "☑", frames[0]
            elif not {"■", "●"} & {*seen} or _BLANK in seen:  # greyed out, not filled in
                yield "☐" if "□" in seen else "○", frames[0]


def _centre(box: Box) -> tuple[float, float]:
    return (box.left + box.right) / 2, (box.top + box.bottom) / 2


def _inserted(mark: str, box: Box, lines: Sequence[Line]) -> list[Line]:
    """The lines with a mark put in its place, as a word of the text around it."""
    level = _level(box, lines)
    if not level:
        return list(lines)
    nearest = min(level, key=lambda line: max(line.left - box.right, box.left - line.right))
    size = median(line.size for line in level)
    word = Word(mark, box.left + 0.15 * size, box.right - 0.15 * size)
    own = replace(nearest.part([word]), struck=0, is_void=False, bold=False)
    first = all(line.left > box.left for line in level)
    reach = (_MAX_LABEL_GAP if first else GAP) * size
    near = [line for line in level if line.left - box.right < reach and box.left - line.right < GAP * size]
    if not near:
        return [*lines, own]
    words = sorted([word, *(other for line in near for other in line.words())], key=lambda other: other.left)
    return [*(line for line in lines if line not in near), joined(near).part(words)]
