"""Finds what a page draws besides text: the ruled lines of its tables, and its pictures."""

import ctypes
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Any

import pypdfium2 as pdfium

from parsers.pdf.coordinates import Frame
from parsers.pdf.page import Box, Rule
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
# More than these is a map or a chart.
_MAX_PATHS, _MAX_SEGMENTS = 8000, 4000
_MAX_DEPTH = 8
_IDENTITY = pdfium.PdfMatrix()


def rules(page: pdfium.PdfPage, frame: Frame) -> tuple[list[Rule], list[Rule]]:
    """The page's horizontal ruled lines, and its vertical ones."""
    across, down = [], []
    for path, matrix in islice(_objects(page.raw, raw.FPDF_PAGEOBJ_PATH), _MAX_PATHS):
        for corners in _strokes(path):
            left, top, right, bottom = frame.box(*(corners if matrix is _IDENTITY else matrix.on_rect(*corners)))
            if bottom - top < _THIN and right - left > _SHORT:
                across.append(Rule((top + bottom) / 2, left, right))
            elif right - left < _THIN and bottom - top > _SHORT:
                down.append(Rule((left + right) / 2, top, bottom))
    return across, down


def pictures(page: pdfium.PdfPage, frame: Frame) -> Iterator[tuple[Box, int]]:
    """Yields the position of each picture, and its number of pixels."""
    for picture, matrix in _objects(page.raw, raw.FPDF_PAGEOBJ_IMAGE):
        width, height = ctypes.c_uint(), ctypes.c_uint()
        raw.FPDFImageObj_GetImagePixelSize(picture, width, height)
        yield frame.box(*matrix.on_rect(*_bounds(picture))), width.value * height.value


def _objects(parent: Any, kind: int, matrix: Any = _IDENTITY, depth: int = 0) -> Iterator[tuple[Any, Any]]:
    count = raw.FPDFFormObj_CountObjects if depth else raw.FPDFPage_CountObjects
    get = _FORM_OBJECT if depth else _PAGE_OBJECT
    for index in range(count(parent)):
        child = get(parent, index)
        found = _TYPE(child)
        if found == kind:
            yield child, matrix
        elif found == raw.FPDF_PAGEOBJ_FORM and depth < _MAX_DEPTH:
            yield from _objects(child, kind, _matrix(child).multiply(matrix), depth + 1)


def _matrix(child: Any) -> Any:
    matrix = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(child, matrix)
    return pdfium.PdfMatrix.from_raw(matrix)


def _bounds(child: Any) -> tuple[float, ...]:
    sides = (ctypes.c_float * 4)()
    _BOUNDS(child, sides, ctypes.byref(sides, 4), ctypes.byref(sides, 8), ctypes.byref(sides, 12))
    return tuple(sides)


def _strokes(path: Any) -> list[tuple[float, ...]]:
    """The box around each level or upright stroke, and each thin filled shape, since many rules are rectangles."""
    left, bottom, right, top = bounds = _bounds(path)
    count = _COUNT(path)
    if count > _MAX_SEGMENTS or max(right - left, top - bottom) < _SHORT:
        return []
    if min(right - left, top - bottom) < _THIN:
        return [bounds]
    fill, stroked = ctypes.c_int(), ctypes.c_int()
    _MODE(path, ctypes.byref(fill), ctypes.byref(stroked))
    shapes = _straight_shapes(path, count) if stroked.value or count > 5 else []
    if not shapes:
        return []
    matrix = _matrix(path)
    if stroked.value:
        return [(*matrix.on_point(*a), *matrix.on_point(*b)) for shape in shapes for a, b in pairwise(shape)]
    corners = (zip(*shape, strict=True) for shape in shapes)
    return [matrix.on_rect(min(xs), min(ys), max(xs), max(ys)) for xs, ys in corners]


def _straight_shapes(path: Any, count: int) -> list[list[tuple[float, float]]]:
    """The path's horizontal and vertical outlines. A drawing, which has slopes or many curves, gives none."""
    x, y = ctypes.c_float(), ctypes.c_float()
    shapes: list[list[tuple[float, float]]] = []
    curves = 0
    for index in range(count):
        segment = ctypes.c_void_p(_SEGMENT(path, index))
        kind = _SEGMENT_TYPE(segment)
        _POINT(segment, ctypes.byref(x), ctypes.byref(y))
        curves += kind == raw.FPDF_SEGMENT_BEZIERTO
        if curves > min(12, index // 4 * 3 + 3):
            return []
        if kind != raw.FPDF_SEGMENT_LINETO or not shapes:
            shapes.append([])
        else:
            steps = abs(x.value - shapes[-1][-1][0]), abs(y.value - shapes[-1][-1][1])
            if min(steps) > 0.02 * max(steps):
                return []
        shapes[-1].append((x.value, y.value))
    return [shape for shape in shapes if len(shape) > 1]
