"""Finds what a page draws besides text: straight lines, small shapes and pictures."""

import ctypes
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import islice, pairwise, repeat
from typing import Any, NamedTuple

import pypdfium2 as pdfium

from parsers.pdf.coordinates import Frame
from parsers.pdf.page import Rule
from parsers.pdf.text_layer.glyphs import unchecked

raw = pdfium.raw
_TYPE = unchecked(raw.FPDFPageObj_GetType)
_PAGE_OBJECT = unchecked(raw.FPDFPage_GetObject, raw.FPDF_PAGEOBJECT)
_FORM_OBJECT = unchecked(raw.FPDFFormObj_GetObject, raw.FPDF_PAGEOBJECT)
_BOUNDS = unchecked(raw.FPDFPageObj_GetBounds)
_MODE = unchecked(raw.FPDFPath_GetDrawMode)
_COUNT = unchecked(raw.FPDFPath_CountSegments)
_SEGMENT = unchecked(raw.FPDFPath_GetPathSegment, ctypes.c_void_p)
_SEGMENT_TYPE = unchecked(raw.FPDFPathSegment_GetType)
_POINT = unchecked(raw.FPDFPathSegment_GetPoint)
_THIN, _SHORT = 2.5, 5
_MAX_ICON = 24
# More than these is a map or a chart.
_MAX_PATHS, _MAX_SEGMENTS = 8000, 4000
_MAX_DEPTH = 8
_IDENTITY = pdfium.PdfMatrix()
_SIDES = (ctypes.c_float * 4)()
_SIDE_SLOTS = [ctypes.byref(_SIDES, 4 * slot) for slot in range(4)]


Bounds = tuple[float, ...]  # left, bottom, right and top, as the PDF has them
Colour = tuple[int, ...]


class Path(NamedTuple):
    handle: Any
    outer: Any  # the matrix of the forms that it is drawn in
    bounds: Bounds

    def paint(self) -> tuple[Colour | None, Colour | None]:
        """The colours that fill and outline it. None is no paint."""
        filled, stroked = _mode(self.handle)
        return (
            _colour(raw.FPDFPageObj_GetFillColor, self.handle) if filled else None,
            _colour(raw.FPDFPageObj_GetStrokeColor, self.handle) if stroked else None,
        )

    def points(self) -> list[tuple[int, float, float]]:
        """Each segment's kind and its end on the page. A curve has three."""
        matrix = _matrix(self.handle).multiply(self.outer)
        segments = _segments(self.handle, min(_COUNT(self.handle), 80))
        return [(kind, x, y) for kind, *own in segments for x, y in [matrix.on_point(*own)]]


class Stroke(NamedTuple):
    """A level or upright line, whether it is stroked or a thin filled shape."""

    bounds: Bounds
    path: int = -1  # its place in the drawing; an annotation has none
    is_side: bool = False  # of a larger outline


class Drawing:
    """A page's paths, in the order in which they are painted."""

    def __init__(self, page: pdfium.PdfPage) -> None:
        self.paths: list[Path] = []
        self.strokes: list[Stroke] = []
        self.icons: list[Path] = []  # about the size of a letter
        for at, (handle, outer) in enumerate(islice(_objects(page.raw, raw.FPDF_PAGEOBJ_PATH), _MAX_PATHS)):
            own = _bounds(handle)
            left, bottom, right, top = bounds = own if outer is _IDENTITY else outer.on_rect(*own)
            self.paths.append(path := Path(handle, outer, bounds))
            short, long = sorted((right - left, top - bottom))
            if short < _THIN or (short < 2 * _THIN and long > 4 * short and _COUNT(handle) < 6):
                self.strokes.append(Stroke(bounds, at))
            elif long >= _SHORT:
                self.strokes += _strokes(path, at)
            if short >= _THIN and long < min(_MAX_ICON, 2.2 * short):
                self.icons.append(path)

    def rules(self, frame: Frame, strikes: Collection[Stroke] = ()) -> tuple[list[Rule], list[Rule]]:
        """The page's horizontal ruled lines, and its vertical ones."""
        across, down = [], []
        kept = [stroke for stroke in self.strokes if stroke not in strikes] if strikes else self.strokes
        for stroke, (left, top, right, bottom) in zip(
            kept, frame.boxes([stroke.bounds for stroke in kept]).tolist(), strict=True
        ):
            if min(bottom - top, right - left) >= _THIN and self.pen(stroke)[0] >= _THIN:
                continue
            if right - left > max(_SHORT, bottom - top):
                across.append(Rule((top + bottom) / 2, left, right))
            elif bottom - top > _SHORT:
                down.append(Rule((left + right) / 2, top, bottom))
        return across, down

    def pen(self, stroke: Stroke) -> tuple[float, float]:
        """How thick a line is, and how far its bounds reach past each end: for a stroked line, by its width."""
        left, bottom, right, top = stroke.bounds
        short = min(right - left, top - bottom)
        return (short / 2, short / 2) if stroke.path >= 0 and _mode(self.paths[stroke.path].handle)[1] else (short, 0)

    def shows(self, stroke: Stroke, x: float, y: float, text: Colour) -> bool:
        """Whether a line can be seen on the character at this point. A label may cover it with its own background."""
        if stroke.path < 0:
            return True
        fill, outline = self.paths[stroke.path].paint()
        colour = outline or fill
        if not colour or (is_white(colour) and not is_white(text)):
            return False
        return not any(
            at > stroke.path and left < x < right and bottom < y < top
            for at, (left, bottom, right, top) in self._covers
        )

    @cached_property
    def _covers(self) -> list[tuple[int, Bounds]]:
        """The opaque rectangles, but for highlights, which are blended with what lies under them."""
        return [
            (at, path.bounds)
            for at, path in enumerate(self.paths)
            if min(path.bounds[2] - path.bounds[0], path.bounds[3] - path.bounds[1]) > _SHORT
            and path.paint()[0]
            and _COUNT(path.handle) < 20
            and not raw.FPDFPageObj_HasTransparency(path.handle)
        ]


def is_white(colour: Colour) -> bool:
    return min(colour) > 235


def pictures(page: pdfium.PdfPage) -> Iterator[tuple[tuple[float, float, float, float], int]]:
    """Yields each picture's corners in the PDF's own coordinates, and its number of pixels."""
    for picture, matrix in _objects(page.raw, raw.FPDF_PAGEOBJ_IMAGE):
        width, height = ctypes.c_uint(), ctypes.c_uint()
        raw.FPDFImageObj_GetImagePixelSize(picture, width, height)
        yield matrix.on_rect(*_bounds(picture)), width.value * height.value


def _objects(parent: Any, kind: int, matrix: Any = _IDENTITY, depth: int = 0) -> Iterator[tuple[Any, Any]]:
    count = raw.FPDFFormObj_CountObjects if depth else raw.FPDFPage_CountObjects
    get = _FORM_OBJECT if depth else _PAGE_OBJECT
    children = list(map(get, repeat(parent), range(count(parent))))
    for child, found in zip(children, map(_TYPE, children), strict=True):
        if found == kind:
            yield child, matrix
        elif found == raw.FPDF_PAGEOBJ_FORM and depth < _MAX_DEPTH:
            yield from _objects(child, kind, _matrix(child).multiply(matrix), depth + 1)


def _matrix(child: Any) -> Any:
    matrix = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(child, matrix)
    return pdfium.PdfMatrix.from_raw(matrix)


def _bounds(child: Any) -> Bounds:
    _BOUNDS(child, *_SIDE_SLOTS)
    return tuple(_SIDES[:])


def _mode(path: Any) -> tuple[int, int]:
    """Whether the path is filled, and whether it is stroked."""
    filled, stroked = ctypes.c_int(), ctypes.c_int()
    _MODE(path, ctypes.byref(filled), ctypes.byref(stroked))
    return filled.value, stroked.value


def _colour(getter: Any, path: Any) -> Colour | None:
    parts = [ctypes.c_uint() for _ in "rgba"]
    getter(path, *parts)
    return tuple(part.value for part in parts[:3]) if parts[3].value else None


def _segments(path: Any, count: int) -> Iterator[tuple[int, float, float]]:
    x, y = ctypes.c_float(), ctypes.c_float()
    for index in range(count):
        segment = ctypes.c_void_p(_SEGMENT(path, index))
        _POINT(segment, ctypes.byref(x), ctypes.byref(y))
        yield _SEGMENT_TYPE(segment), x.value, y.value


def _strokes(path: Path, at: int) -> list[Stroke]:
    """The lines in a path that is not itself one: its level and upright strokes, or its thin filled shapes."""
    count, stroked = _COUNT(path.handle), _mode(path.handle)[1]
    shapes = _straight_shapes(path.handle, count) if (stroked or count > 5) and count <= _MAX_SEGMENTS else []
    if not shapes:
        return []
    matrix = _matrix(path.handle)
    matrix = matrix if path.outer is _IDENTITY else matrix.multiply(path.outer)
    found = []
    for shape in shapes:
        points = [matrix.on_point(*point) for point in shape]
        for part in pairwise(points) if stroked else [points]:
            xs, ys = zip(*part, strict=True)
            if min(max(xs) - min(xs), max(ys) - min(ys)) < _THIN:
                found.append(Stroke((min(xs), min(ys), max(xs), max(ys)), at, bool(stroked) and len(shape) > 2))
    return found


def _straight_shapes(path: Any, count: int) -> list[list[tuple[float, float]]]:
    """The path's horizontal and vertical outlines. A drawing, which has slopes or many curves, gives none."""
    shapes: list[list[tuple[float, float]]] = []
    curves = 0
    for index, (kind, x, y) in enumerate(_segments(path, count)):
        curves += kind == raw.FPDF_SEGMENT_BEZIERTO
        if curves > min(12, index // 4 * 3 + 3):
            return []
        if kind != raw.FPDF_SEGMENT_LINETO or not shapes:
            shapes.append([])
        else:
            steps = abs(x - shapes[-1][-1][0]), abs(y - shapes[-1][-1][1])
            if min(steps) > 0.02 * max(steps):
                return []
        shapes[-1].append((x, y))
    return [shape for shape in shapes if len(shape) > 1]
