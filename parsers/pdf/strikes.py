"""Finds the characters that are struck out, by a drawn line or by an annotation. They are not in force."""

import math
from bisect import bisect
from collections.abc import Iterator, Sequence

import numpy as np
import pypdfium2 as pdfium
from numpy.typing import NDArray

from parsers.pdf.annotations import strike_marks
from parsers.pdf.coordinates import Frame
from parsers.pdf.graphics import Drawing, Stroke
from parsers.pdf.page import PageContent
from parsers.pdf.text_layer.glyphs import Glyphs

# Above the baseline, in font sizes. Underlines lie lower; overlines and the bars of fractions and roots lie higher.
_LOWEST, _HIGHEST = 0.14, 0.5
_MAX_THICKNESS = 0.33  # in font sizes; a wavy line is within it, and a highlight is thicker
_MAX_OVERHANG, _MAX_TAB = 1.2, 4  # in font sizes
_MAX_STROKES = 5000


def may_have_strikes(page: PageContent, frame: Frame, strokes: Sequence[Stroke]) -> bool:
    """A quick test on whole lines, which spares most pages the look at each character."""
    if not strokes or page.sideways or not all(line.edges for line in page.lines):
        return bool(strokes)
    left, top, right, bottom = frame.boxes([stroke.bounds for stroke in strokes[:_MAX_STROKES]]).T
    levels = np.where(right - left > bottom - top, (top + bottom) / 2, -1)
    order = np.argsort(levels)
    ordered = levels[order].tolist()
    for line in page.lines:
        first = bisect(ordered, line.baseline - _HIGHEST * line.size)
        if first < len(ordered) and ordered[first] < line.baseline - 0.1 * line.size:
            level = order[first : bisect(ordered, line.baseline - 0.1 * line.size)]
            words = np.array([word[1:] for word in line.words()])
            if ((left[level] < words[:, 1:] - 1.5) & (right[level] > words[:, :1] + 1.5)).any():
                return True
    return False


def struck_characters(
    source: pdfium.PdfPage, glyphs: Glyphs, text: str, drawing: Drawing, *, drawn: bool = True
) -> tuple[set[int], set[Stroke]]:
    """The indexes of struck characters, and the strokes that strike them. Without `drawn`, only annotations count."""
    areas, lines = strike_marks(source)
    strokes = [*lines, *(drawing.strokes if drawn else ())]
    if not (areas or strokes):
        return set(), set()
    indexes = [at for at, character in enumerate(text) if not character.isspace()]
    if not indexes:
        return set(), set()
    boxes, places = glyphs.boxes(indexes), np.array(indexes)
    styles = np.array([(style.angle, style.size, style.x, style.y) for style in map(glyphs.style, indexes)])
    struck: set[int] = set()
    used: set[Stroke] = set()
    for angle in (0, 90, 180, 270):
        chosen = np.abs((styles[:, 0] - angle + 180) % 360 - 180) < 3
        if not chosen.any():
            continue
        view = Frame(source.get_bbox(), angle)
        letters = _Letters(view, places[chosen], boxes[chosen], styles[chosen])
        for area in view.boxes(areas).tolist():
            struck.update(places[chosen][letters.within(*area)].tolist())
        joined = list(_joined(strokes[:_MAX_STROKES], view, drawing))
        crossed = [letters.crossed(*extent) for extent, _ in joined]
        clear = [extent for (extent, _), found in zip(joined, crossed, strict=True) if not found.size]
        for (extent, parts), found in zip(joined, crossed, strict=True):
            if not found.size or not letters.is_strike(found, extent, clear):
                continue
            shown = [
                index
                for index, (left, top, right, bottom) in zip(
                    places[chosen][found].tolist(), boxes[chosen][found].tolist(), strict=True
                )
                if drawing.shows(parts[0], (left + right) / 2, (top + bottom) / 2, glyphs.colour(index))
            ]
            struck.update(shown)
            used.update(parts if shown else ())
    return struck, used


_Extent = tuple[float, float, float, float]  # a level line's left, right, distance from the top and thickness


def _joined(strokes: Sequence[Stroke], view: Frame, drawing: Drawing) -> Iterator[tuple[_Extent, list[Stroke]]]:
    """The lines that run along the text, each with its pieces. Writers draw them run by run, or cell by cell."""
    placed = sorted(
        (round(top + bottom) / 2, left, right, (top + bottom) / 2, at)
        for at, (left, top, right, bottom) in enumerate(view.boxes([stroke.bounds for stroke in strokes]).tolist())
        if 2 * (right - left) > bottom - top and not strokes[at].is_side
    )
    start = 0
    while start < len(placed):
        row, left, right, level, _ = placed[start]
        end = start + 1
        while end < len(placed) and placed[end][0] == row and placed[end][1] < right + _reach(*placed[end][1:3]):
            right, end = max(right, placed[end][2]), end + 1
        parts = [strokes[place[-1]] for place in placed[start:end]]
        thickness, overshoot = drawing.pen(parts[0])
        yield (left + overshoot, right - overshoot, level, thickness), parts
        start = end


def _reach(left: float, right: float) -> float:
    """The widest gap before a piece of a line. Dots and dashes stand further apart."""
    return 3.5 if right - left < 5 else 1


class _Letters:
    """The characters that run in one direction, placed as they are read."""

    def __init__(
        self, view: Frame, indexes: NDArray[np.intp], boxes: NDArray[np.float32], styles: NDArray[np.float64]
    ) -> None:
        self._starts_word = np.append(np.diff(indexes, prepend=-2) > 1, True)
        self._left, _, self._right, _ = view.boxes(boxes).T
        self._centre = (self._left + self._right) / 2
        self._size = styles[:, 1]
        self._baseline = view.boxes(styles[:, [2, 3, 2, 3]])[:, 1]

    def within(self, left: float, top: float, right: float, bottom: float) -> NDArray[np.intp]:
        middle = self._baseline - 0.3 * self._size
        return np.flatnonzero((left < self._centre) & (self._centre < right) & (top < middle) & (middle < bottom))

    def crossed(self, left: float, right: float, level: float, thickness: float) -> NDArray[np.intp]:
        height = (self._baseline - level) / self._size
        through = (height > _LOWEST) & (height < _HIGHEST) & (thickness < _MAX_THICKNESS * self._size)
        return np.flatnonzero(through & (left < self._centre) & (self._centre < right))

    def is_strike(self, crossed: NDArray[np.intp], extent: _Extent, clear: Sequence[_Extent]) -> bool:
        """Whether a line was drawn for the characters that it crosses. `clear` are the lines that cross none."""
        left, right = extent[:2]
        first, last = self._left[crossed].min(), self._right[crossed].max()
        overhang = max(first - left, right - last) / self._size[crossed].max()
        # The axis of a chart may run from one label to another.
        if (self._right[crossed] - self._left[crossed]).sum() < 0.15 * (right - left):
            return False
        if overhang < _MAX_OVERHANG:
            return True
        if not (self._starts_word[crossed[0]] and self._starts_word[crossed[-1] + 1]):
            return False
        # A longer one may take in tabs or a whole row, unless it is one of a table's rules or a chart's grid.
        if sum(math.dist(other[:2], (left, right)) < 1 for other in clear) > 1:
            return False
        return bool(overhang < _MAX_TAB or last - first > 0.5 * (right - left))
