"""Adds a page's filled form fields, typed notes and web links to its text, and finds what annotations strike out."""

import ctypes
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import pypdfium2 as pdfium

from parsers.pdf.checkboxes import without_marks
from parsers.pdf.coordinates import Frame
from parsers.pdf.graphics import Bounds, Stroke
from parsers.pdf.layout.ruled_tables import grids, merge_rules, ruled_tables
from parsers.pdf.layout.table_rows import PageTable
from parsers.pdf.page import Box, Line, PageContent

raw = pdfium.raw
_CHECK_FIELDS = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_TEXT_FIELDS = (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
_HIDDEN_FLAGS = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_STATES = ("not checked", "checked")
_WEB = re.compile(r"https?://|mailto:", re.IGNORECASE)
_WITH_TEXT = (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_WIDGET)
_STRIKING = (raw.FPDF_ANNOT_STRIKEOUT, raw.FPDF_ANNOT_LINE, raw.FPDF_ANNOT_INK)
_MAX_ANNOTATIONS = 2000
_MAX_WOBBLE = 5  # in points


def with_annotations(page: PageContent, source: pdfium.PdfPage, frame: Frame) -> PageContent:
    lines = list(page.lines)
    form = source.pdf.formenv
    tables: list[PageTable] | None = None
    for kind, annotation, bounds in _annotations(source, _WITH_TEXT):
        box = frame.box(*bounds)
        if kind == raw.FPDF_ANNOT_LINK:
            _link(lines, box, _address(source.pdf, annotation))
        elif kind == raw.FPDF_ANNOT_FREETEXT:
            if note := _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents"):
                lines.append(_placed(note, box, page, lines))
        elif kind == raw.FPDF_ANNOT_WIDGET and (value := _value(form, annotation)):
            if value in _STATES:
                lines = without_marks(lines, box)
            if tables is None:
                tables = ruled_tables(page.lines, grids(merge_rules(page.across), merge_rules(page.down)))[0]
            field = _placed(value, box, page, lines)
            # In a table, the cell or its header is the label.
            if not any(table.box.holds((box.left + box.right) / 2, field.middle) for table in tables):
                field = _labelled(field, box, form, annotation, lines)
            lines.append(field)
    return replace(page, lines=lines)


def strike_marks(source: pdfium.PdfPage) -> tuple[list[Bounds], list[Stroke]]:
    """The areas that are marked as struck out, and the lines drawn on the page with a viewer's line tool or pen."""
    areas: list[Bounds] = []
    lines = []
    for kind, annotation, bounds in _annotations(source, _STRIKING):
        if kind == raw.FPDF_ANNOT_STRIKEOUT:
            areas += list(_quadrilaterals(annotation)) or [bounds]
            continue
        for points in _pen_strokes(annotation):
            left, bottom, right, top = _around([(point.x, point.y) for point in points])
            x, y = (left + right) / 2, (bottom + top) / 2
            if top - bottom < min(_MAX_WOBBLE, (right - left) / 4):
                lines.append(Stroke((left, y, right, y)))
            elif right - left < min(_MAX_WOBBLE, (top - bottom) / 4):
                lines.append(Stroke((x, bottom, x, top)))
    return areas, lines


def _quadrilaterals(annotation: Any) -> Iterator[Bounds]:
    for index in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
        if raw.FPDFAnnot_GetAttachmentPoints(annotation, index, quad := raw.FS_QUADPOINTSF()):
            yield _around([(quad.x1, quad.y1), (quad.x2, quad.y2), (quad.x3, quad.y3), (quad.x4, quad.y4)])


def _pen_strokes(annotation: Any) -> Iterator[Sequence[Any]]:
    # A broad or translucent pen is a highlighter.
    width, opacity = ctypes.c_float(1), ctypes.c_float(1)
    raw.FPDFAnnot_GetBorder(annotation, ctypes.c_float(), ctypes.c_float(), width)
    raw.FPDFAnnot_GetNumberValue(annotation, b"CA", opacity)
    if width.value > 3 or opacity.value < 0.9:
        return
    if raw.FPDFAnnot_GetLine(annotation, start := raw.FS_POINTF(), end := raw.FS_POINTF()):
        yield start, end
    for index in range(raw.FPDFAnnot_GetInkListCount(annotation)):
        if count := raw.FPDFAnnot_GetInkListPath(annotation, index, None, 0):
            raw.FPDFAnnot_GetInkListPath(annotation, index, points := (raw.FS_POINTF * count)(), count)
            yield list(points)


def _around(points: Sequence[tuple[float, float]]) -> Bounds:
    xs, ys = zip(*points, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def _annotations(page: pdfium.PdfPage, kinds: Sequence[int]) -> Iterator[tuple[int, Any, Bounds]]:
    handle = page.raw
    for index in range(min(raw.FPDFPage_GetAnnotCount(handle), _MAX_ANNOTATIONS)):
        annotation = raw.FPDFPage_GetAnnot(handle, index)
        try:
            kind = raw.FPDFAnnot_GetSubtype(annotation)
            shown = kind in kinds and not raw.FPDFAnnot_GetFlags(annotation) & _HIDDEN_FLAGS
            if shown and raw.FPDFAnnot_GetRect(annotation, rect := raw.FS_RECTF()):
                yield kind, annotation, (rect.left, rect.bottom, rect.right, rect.top)
        finally:
            raw.FPDFPage_CloseAnnot(annotation)


def _string(getter: Callable[..., int], *arguments: Any) -> str:
    size = getter(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return " ".join(buffer.raw[:-2].decode("utf-16-le", "ignore").split())


def _address(pdf: pdfium.PdfDocument, annotation: Any) -> str:
    action = raw.FPDFLink_GetAction(raw.FPDFAnnot_GetLink(annotation))
    buffer = ctypes.create_string_buffer(raw.FPDFAction_GetURIPath(pdf, action, None, 0) if action else 0)
    if len(buffer):
        raw.FPDFAction_GetURIPath(pdf, action, buffer, len(buffer))
    return buffer.value.decode(errors="ignore")


def _link(lines: Sequence[Line], box: Box, address: str) -> None:
    for line in lines if _WEB.match(address) else ():
        if box.top < line.middle < box.bottom:
            words = [word.text for word in line.words() if box.left < (word.left + word.right) / 2 < box.right]
            if text := " ".join(words).strip(".,;: "):
                line.links += ((text, address),)


def _value(form: Any, annotation: Any) -> str:
    kind = raw.FPDFAnnot_GetFormFieldType(form, annotation) if form else None
    # Merging PDFs often drops the form and keeps its boxes, which still say what they show.
    state = _string(raw.FPDFAnnot_GetStringValue, annotation, b"AS")
    if kind in _CHECK_FIELDS or (state and not form):
        # The printed label stays either way, and alone it would read as a yes.
        return _STATES[state != "Off" if state else bool(raw.FPDFAnnot_IsChecked(form, annotation))]
    if kind not in _TEXT_FIELDS or raw.FPDFAnnot_GetFormFieldFlags(form, annotation) & raw.FPDF_FORMFLAG_TEXT_PASSWORD:
        return ""
    # A choice's value may be a code for what is shown.
    options = range(raw.FPDFAnnot_GetOptionCount(form, annotation))
    chosen = [at for at in options if raw.FPDFAnnot_IsOptionSelected(form, annotation, at)]
    shown = ", ".join(_string(raw.FPDFAnnot_GetOptionLabel, form, annotation, at) for at in chosen)
    return shown or _string(raw.FPDFAnnot_GetFormFieldValue, form, annotation)


def _placed(text: str, box: Box, page: PageContent, lines: Sequence[Line]) -> Line:
    size = min((line.size for line in page.lines), default=10)
    baseline = min((box.top + box.bottom) / 2, box.top + 1.2 * size) + 0.3 * size
    order = max((line.order for line in lines if line.middle < box.bottom and line.left < box.right), default=0)
    return Line(
        text=text,
        page=page.number,
        left=box.left,
        right=box.right,
        baseline=baseline,
        size=size,
        order=order,
        is_field=True,
    )


def _labelled(field: Line, box: Box, form: Any, annotation: Any, lines: list[Line]) -> Line:
    """Joins a field to its printed label, which is removed from `lines`, or else to its tooltip or name."""
    printed = [line for line in lines if not line.is_field]
    level = [line for line in printed if box.top - 2 < line.middle < box.bottom + 2]
    taken = max(
        (line.right for line in lines if line.is_field and box.top < line.middle < box.bottom and line.left < box.left),
        default=0,
    )
    before = [
        (box.left - line.right, line)
        for line in level
        if taken - 2 < line.left < box.left and box.left - line.right < 25 * line.size
    ]
    after = [(line.left - box.right, line) for line in level if -2 < line.left - box.right < 3 * line.size]
    above = [
        (box.top - line.baseline, line)
        for line in printed
        if -line.size < box.top - line.baseline < 2 * line.size and abs(line.left - box.left) < 2 * line.size
    ]
    # A box may stand on either side of its label, and is nearer to its own.
    if near := (after + before) if field.text in _STATES else (before or above):
        label = min(near, key=lambda pair: pair[0])[1]
        lines.remove(label)
        left, right = min(label.left, field.left), max(label.right, field.right)
        text = f"{label.text.rstrip(':_. ')}: {field.text}"
        return replace(label, text=text, left=left, right=right, edges=(), bold=False, is_field=True)
    name = _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, annotation)
    name = name or _string(raw.FPDFAnnot_GetFormFieldName, form, annotation).rpartition(".")[2]
    return replace(field, text=f"{name.rstrip(': ')}: {field.text}") if name else field
