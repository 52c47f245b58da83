"""Prepares the picture of a page for OCR: straightens it, and removes the ruled lines of its tables."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from parsers.pdf.layout.ruled_tables import RuledGrid, cell_boxes, grids, merge_rules
from parsers.pdf.page import Rule

Pixels = NDArray[np.uint8]
_CONTRAST = 40
_MIN_SIDE = 16  # pixels


class CellImage(NamedTuple):
    pixels: Pixels
    left: int
    top: int


def is_blank(picture: Image.Image) -> bool:
    """Whether a picture is too small or too uniform to hold a word. A scanner's specks do not count."""
    if min(picture.size) < _MIN_SIDE or max(picture.size) < 3 * _MIN_SIDE:
        return True
    small = np.asarray(picture.reduce(max(1, max(picture.size) // 1200)), dtype=np.int16)
    return int((np.abs(np.diff(small, axis=1)) > _CONTRAST / 2).sum()) < 40


def straightened(picture: Image.Image) -> Image.Image:
    """Rotates the picture by the few degrees that make its lines of text level."""
    small = picture.reduce(max(1, max(picture.size) // 900))
    paper = np.asarray(small.filter(ImageFilter.BoxBlur(8)), dtype=np.int16)
    ys, xs = np.nonzero(np.asarray(small) < paper - _CONTRAST / 2)
    if not len(ys):
        return picture

    def sharpness(degrees: float) -> float:
        levels = np.rint(ys - xs * np.tan(np.radians(degrees))).astype(np.int64)
        return float(np.square(np.bincount(levels - levels.min())).sum())

    rough = max(np.arange(-6, 6.1, 0.5), key=sharpness)
    degrees = float(max(rough + np.arange(-0.4, 0.41, 0.1), key=sharpness))
    if abs(degrees) < 0.15 or sharpness(degrees) < 1.03 * sharpness(0):
        return picture
    return picture.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=int(np.median(paper)))


def find_rules(pixels: Pixels, scale: float) -> tuple[list[Rule], list[RuledGrid]]:
    """Finds the horizontal ruled lines and the table grids, in points. `scale` is the pixels per point."""
    across = [rule for rule in merge_rules(_rules(pixels, scale, 20)) if rule.end - rule.start > 40]
    down = merge_rules(_rules(pixels.T, scale, 11)) if len(across) > 1 else []
    # The stem of a large letter is no rule, even where it touches one.
    down = [
        rule
        for rule in down
        if sum(
            rule.start - 3 < other.at < rule.end + 3 and other.start - 3 < rule.at < other.end + 3 for other in across
        )
        > 1
    ]
    return across, [grid for grid in grids(across, down) if len(grid.ys) > 2]


def _rules(pixels: Pixels, scale: float, shortest: float) -> list[Rule]:
    """Long runs of pixels that are darker than those a little above and below, or that lie on a sharp edge."""
    reach = max(2, round(2 * scale))
    if len(pixels) <= 2 * reach:
        return []
    padded = np.pad(pixels, ((reach, reach), (0, 0)), constant_values=255)
    around = np.minimum(padded[: -2 * reach], padded[2 * reach :])
    thin = (around > pixels) & (around - pixels > _CONTRAST)
    # The edge of a dark band hides the rule that runs along it.
    thin[1:-1] |= np.maximum(pixels[2:], pixels[:-2]) - np.minimum(pixels[2:], pixels[:-2]) > 2 * _CONTRAST
    found = []
    for y in np.flatnonzero(thin.sum(axis=1) > shortest * scale):
        ends = np.flatnonzero(np.diff(thin[y], prepend=False, append=False)).reshape(-1, 2)
        long = ends[ends[:, 1] - ends[:, 0] > shortest * scale]
        found += [Rule(float(y / scale), float(start / scale), float(end / scale)) for start, end in long]
    return found


def extract_cells(pixels: Pixels, grid: RuledGrid, scale: float) -> list[CellImage]:
    """Cuts a table out of `pixels`, and returns each cell black on white, without lines that could read as letters."""
    table = pixels.copy()
    boxes = [[max(round(side * scale), 0) for side in box] for box in cell_boxes(grid)]
    for left, top, right, bottom in boxes:
        if (cell := pixels[top:bottom, left:right]).size:
            dark, shade, light = np.percentile(cell, (1, 50, 99))
            if shade < 128 and light - shade > shade - dark:
                cell, shade = 255 - cell, 255 - shade
            table[top:bottom, left:right] = np.minimum(cell * (255 / max(shade, 1)), 255)
    _erase(table, grid.across, scale)
    _erase(table.T, grid.down, scale)
    images = []
    for left, top, right, bottom in boxes:
        ys, xs = np.nonzero(table[top:bottom, left:right] < 150)
        if len(ys) > scale**2:
            x, y = left + max(int(xs.min()) - 3, 0), top + max(int(ys.min()) - 3, 0)
            images.append(
                CellImage(table[y : min(top + ys.max() + 4, bottom), x : min(left + xs.max() + 4, right)], x, y)
            )
    left, top, right, bottom = (round(side * scale) for side in grid.box)
    margin = round(3 * scale)
    pixels[max(top - margin, 0) : bottom + margin, max(left - margin, 0) : right + margin] = np.median(pixels[::8, ::8])
    return images


def _erase(pixels: Pixels, rules: Sequence[Rule], scale: float) -> None:
    for rule in rules:
        at, start, end = (round(points * scale) for points in rule)
        reach = round(2.5 * scale)
        strip = pixels[max(at - reach, 0) : at + reach, max(start - reach, 0) : end + reach]
        inked = (strip < 200).mean(axis=1) > 0.35
        strip[np.convolve(inked, np.ones(3), "same") > 0] = 255
        pixels[max(at - 1, 0) : at + 2, max(start, 0) : end] = 255
