"""A PDF page's lines of text, with the place and font of each."""

import re
import unicodedata
from array import array
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median

import numpy as np
from numpy.typing import NDArray

from parsers.pdf.coordinates import Frame
from parsers.pdf.page import GAP, UNSPACED, Line, PageContent, Word, joined, rows_of
from parsers.pdf.text_layer.bidi import RIGHT_TO_LEFT, logical, mostly_right_to_left, unreversed
from parsers.pdf.text_layer.glyphs import Glyphs, Style
from parsers.pdf.text_layer.repair import normalize_characters
from parsers.pdf.text_layer.symbols import MARKS

# PDFium puts one of these marks, and no line break, where a line ends in a hyphen.
_LINE = re.compile(r"\x00?[^\s\x00\x02\ufffe][^\r\n\x02\ufffe]*[\x02\ufffe]?")
_WORD = re.compile(r"\S+")
_SPACES = np.array([chr(code).isspace() for code in range(0x3002)])
_IDEOGRAPH = re.compile(f"[{UNSPACED}]")
# Word's bullets are private-use glyphs of symbol fonts.
BULLETS = "•◦‣⁃∙●○■□▪▫◆❖➢►❏❐❑❒\x7f\uf000-\uf0ff"
_BULLET = re.compile(f"[{BULLETS}{MARKS}]\u200b?")
_SHORT_LABEL = 30
_NOTE_MARK = re.compile(r"(?:\(\w\w?\),? ?)+")
_MAX_NOTE_MARKS = 100
_STRUCK = "\x01"
# Between struck words, before them if punctuation follows, and after them if a bracket or currency sign opens.
_STRUCK_SPACES = re.compile(r"(?<=\x01) +(?=\x01)| (?=\x01[\x01 ]*[.,;:)](?!\w))|(?<=[($€£])\x01[\x01 ]*(?=\w)")


def read_lines(
    glyphs: Glyphs, text: str, bounds: tuple[float, float, float, float], number: int, struck: Collection[int] = ()
) -> tuple[PageContent, Frame]:
    """Reads a page's lines, in the orientation that makes most of its text upright.

    The characters whose indexes are in `struck` are left out.
    """
    kept = _marked(text, struck) if struck else text
    spans: dict[int, list[tuple[int, int]]] = defaultdict(list)
    letters: Counter[int] = Counter()
    vertical = _is_vertical(glyphs, text)
    for start, end, style in _spans(glyphs, text):
        angle = 270 if vertical and not style.angle else round(style.angle / 90) % 4 * 90
        if 20 < style.angle % 90 < 70 and style.size >= 24:
            continue  # a watermark
        spans[angle].append((start, end))
        letters[angle] += end - start
    mixed = bool(RIGHT_TO_LEFT.search(text))
    frame = Frame(bounds, max(letters, key=letters.__getitem__, default=0), mixed and mostly_right_to_left(text))

    def read(view: Frame) -> list[Line]:
        if mixed:
            lines = _rejoined(list(_by_glyph(glyphs, kept.replace(_STRUCK, "\0"), spans[view.angle], view, number)))
        else:
            lines = _rejoined(list(_by_word(glyphs, text, kept, spans[view.angle], view, number)))
        return [line for line in lines if line.right > 0 and line.left < view.width and _is_within(line, view, 0)]

    lines, sideways = read(frame), []
    for angle in sorted(letters.keys() - {frame.angle}):
        view = replace(frame, angle=angle)
        # Sideways along the page's edge stand stamps and printer's marks.
        turned = [line for line in read(view) if _is_within(line, view, 0.08)]
        if (
            len(turned) > 2
            and len(rows_of(turned)) == len(turned)
            and max(line.length for line in turned) < _SHORT_LABEL
        ):
            lines += [_as_upright(line, view, frame) for line in turned]
        elif turned:
            sideways.append(PageContent(number=number, height=view.height, lines=turned))
    return PageContent(number=number, height=frame.height, lines=lines, sideways=sideways), frame


def _marked(text: str, struck: Collection[int]) -> str:
    """The text with a mark in the place of each struck character, and of the spaces that go with them."""
    marked = "".join(_STRUCK if at in struck else character for at, character in enumerate(text))
    return _STRUCK_SPACES.sub(lambda match: _STRUCK * len(match[0]), marked)


def _spans(glyphs: Glyphs, text: str) -> Iterator[tuple[int, int, Style]]:
    """PDFium's lines, cut where it ran on into text at another angle."""
    for match in _LINE.finditer(text):
        start, end = match.start(), match.start() + len(match[0].rstrip())
        style = glyphs.style(start)
        if style.angle != glyphs.style(end - 1).angle:
            for at in range(start + 1, end):
                if not text[at].isspace() and glyphs.style(at).angle != style.angle:
                    yield start, at, style
                    start, style = at, glyphs.style(at)
        yield start, end, style


def _is_within(line: Line, frame: Frame, margin: float) -> bool:
    return margin * frame.height < line.middle < (1 - margin) * frame.height


def _as_upright(line: Line, view: Frame, frame: Frame) -> Line:
    """A turned label, such as the header of a narrow column, as a short upright line where it starts."""
    x, y = line.left + line.size - view.width / 2, line.middle - view.height / 2
    for _ in range((view.angle - frame.angle) % 360 // 90):
        x, y = y, -x
    x, y = x + frame.width / 2, y + frame.height / 2
    return replace(line, left=x - line.size / 2, right=x + line.size / 2, baseline=y, edges=())


def _is_vertical(glyphs: Glyphs, text: str) -> bool:
    """Whether upright ideographs run down the page. Turned a quarter, their columns are lines like any other."""
    indexes = [] if text.isascii() else [match.start() for match in _IDEOGRAPH.finditer(text, 0, 600)]
    if len(indexes) < 10 or glyphs.style(indexes[0]).angle:
        return False
    steps = np.diff(glyphs.boxes(indexes), axis=0)
    return bool(np.mean(-steps[:, 1] > 3 * np.abs(steps[:, 0])) > 0.7)


def _extents(boxes: NDArray[np.float32], frame: Frame) -> NDArray[np.float32]:
    """Where each box starts and ends, from the left as the text is seen."""
    left, bottom, right, top = frame.bounds
    if frame.angle in (0, 90):
        return boxes[:, [3, 1]] - bottom if frame.angle else boxes[:, [0, 2]] - left
    return right - boxes[:, [2, 0]] if frame.angle == 180 else top - boxes[:, [1, 3]]


def _words(text: str, spans: Sequence[tuple[int, int]]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The index of each word's first and last character."""
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    inside = np.zeros(len(text) + 2, bool)
    for start, end in spans:
        inside[start + 1 : end + 1] = True
    inside[1:-1] &= ~_SPACES[np.minimum(codes, len(_SPACES) - 1)]
    joins = inside[:-1] & inside[1:]
    joins[[start for start, _ in spans]] = False
    starts, lasts = np.flatnonzero(inside[1:] & ~joins), np.flatnonzero(inside[:-1] & ~joins) - 1
    named = (codes[starts] > 0) | (codes[lasts] > 0) | (lasts - starts > 1)
    return starts[named], lasts[named]


def _by_word(
    glyphs: Glyphs, text: str, kept: str, spans: Sequence[tuple[int, int]], frame: Frame, page: int
) -> Iterator[Line]:
    if not spans:
        return
    first_indexes, last_indexes = _words(text, spans)
    starts, lasts = first_indexes.tolist(), last_indexes.tolist()
    places = _extents(glyphs.boxes(starts), frame)
    places[:, 1] = _extents(glyphs.boxes(lasts), frame)[:, 1]
    span = np.searchsorted([start for start, _ in spans], first_indexes, "right") - 1
    sizes = np.array([glyphs.style(start).size for start, _ in spans])[span]
    gaps = (places[1:, 0] - places[:-1, 1]) / sizes[1:]
    cuts = np.flatnonzero((gaps >= GAP) | (gaps <= -2 * GAP) | (span[1:] != span[:-1])) + 1
    edges = array("f", places.tobytes())
    for start, stop in pairwise([0, *cuts.tolist(), len(starts)] if starts else []):
        # Three samples see past a bullet, a bold lead-in or a footnote mark.
        first, last = glyphs.style(starts[start]), glyphs.style(lasts[stop - 1])
        style = first if first is last else _median_style([first, glyphs.style(starts[(start + stop) // 2]), last])
        words = " ".join(text[starts[start] : lasts[stop - 1] + 1].split())
        line = _line(words, edges[2 * start : 2 * stop], style, frame, page)
        if kept is not text and _STRUCK in kept[starts[start] : lasts[stop - 1] + 1]:
            yield from [_in_force(line, glyphs, kept, starts[start], lasts[stop - 1] + 1, frame)] if line.text else []
        elif not words.isascii() and _IDEOGRAPH.search(line.text):
            yield joined([line.part([word]) for word in line.words()])
        elif line.text:
            yield line


def _in_force(line: Line, glyphs: Glyphs, kept: str, start: int, end: int, frame: Frame) -> Line:
    """The line without its struck characters."""
    found = [[at for at in range(*word.span()) if kept[at] != _STRUCK] for word in _WORD.finditer(kept, start, end)]
    words = [
        Word(text, *_extents(glyphs.boxes([indexes[0], indexes[-1]]), frame).diagonal().tolist())
        for indexes in found
        if (text := normalize_characters("".join(kept[at] for at in indexes)))
    ]
    if not words:
        return replace(line, is_void=True)
    return replace(line.part(words), left=line.left, right=line.right, struck=kept.count(_STRUCK, start, end))


def _median_style(styles: Sequence[Style]) -> Style:
    size, angle, _, x, y, _ = sorted(styles)[1]
    return Style(size, angle, all(style.bold for style in styles), x, y)


def _line(text: str, edges: Sequence[float], style: Style, frame: Frame, page: int) -> Line:
    return Line(
        text=" ".join(normalize_characters(text).split()) if "\0" in text else normalize_characters(text),
        page=page,
        left=min(edges[0], edges[-2]),
        right=max(edges[1], edges[-1]),
        baseline=frame.point(style.x, style.y)[1],
        size=style.size,
        bold=style.bold,
        edges=edges,
    )


def _by_glyph(glyphs: Glyphs, text: str, spans: Sequence[tuple[int, int]], frame: Frame, page: int) -> Iterator[Line]:
    """Builds lines from glyph positions. PDFium's own order cannot be trusted on pages with right-to-left text."""
    indexes = [at for span in spans for at in range(*span) if text[at] != "\0" and not text[at].isspace()]
    pieces: list[Line] = []
    for at, (left, right) in zip(indexes, _extents(glyphs.boxes(indexes), frame).tolist(), strict=True):
        if pieces and pieces[-1].order == at - 1 and (pieces[-1].left, pieces[-1].right) == (left, right):
            pieces[-1].text += text[at]  # a ligature
        else:
            pieces.append(_line(text[at], [left, right], glyphs.style(at), frame, page))
        pieces[-1].order = at
    # Some writers also label a Latin glyph with the right-to-left word beside it.
    latin = {(piece.left, piece.right, piece.baseline) for piece in pieces if piece.text.isascii()}
    pieces = [
        piece for piece in pieces if piece.text.isascii() or (piece.left, piece.right, piece.baseline) not in latin
    ]
    for piece in pieces:
        piece.text = unreversed(piece.text)
    for before, piece in pairwise(pieces):
        if piece.size < before.size and abs(piece.baseline - before.baseline) < 0.7 * before.size:
            piece.baseline, piece.size = before.baseline, before.size  # a superscript stays in its line
    lines = []
    for row in rows_of(_with_marks([piece for piece in pieces if piece.text])):
        cuts = [at for at in range(1, len(row)) if row[at].left - row[at - 1].right > GAP * row[at].size]
        lines += [_in_reading_order(row[start:stop], text, frame) for start, stop in pairwise([0, *cuts, len(row)])]
    yield from sorted(lines, key=lambda line: line.order)


def _with_marks(pieces: Sequence[Line]) -> list[Line]:
    """Attaches each vowel sign to the nearest letter among those drawn at about the same time."""
    marks = {at for at, piece in enumerate(pieces) if all(map(unicodedata.combining, piece.text))}
    for at in sorted(marks):
        mark = pieces[at]
        near = [pieces[other] for other in range(max(at - 4, 0), min(at + 5, len(pieces))) if other not in marks]
        if at and at - 1 not in marks and abs(pieces[at - 1].left - mark.right) < 0.1 < mark.right - mark.left:
            # PDFium shares a cluster's box out among its characters.
            pieces[at - 1].text, pieces[at - 1].left = pieces[at - 1].text + mark.text, mark.left
        elif near:
            min(near, key=lambda piece: abs(piece.left + piece.right - mark.left - mark.right)).text += mark.text
    return [piece for at, piece in enumerate(pieces) if at not in marks]


def _in_reading_order(pieces: Sequence[Line], text: str, frame: Frame) -> Line:
    seen, edges = [pieces[0].text], [pieces[0].left]
    for before, piece in pairwise(pieces):
        # The boxes of joined letters are too narrow, so a small gap counts only where the text has a space too.
        first, last = sorted((before.order, piece.order))
        unbroken = last - first < 5 and " " not in text[first:last] and (before.text[0] + piece.text[0]).isalpha()
        least = 0.5 if unbroken else 0.18
        if piece.left - before.right > least * piece.size:
            seen.append(" ")
            edges += [before.right, piece.left]
        seen.append(piece.text)
    edges.append(pieces[-1].right)
    if frame.mirrored:
        edges = [frame.width - edge for edge in reversed(edges)]
    whole = "".join(seen)
    leftward = mostly_right_to_left(whole) or (frame.mirrored and bool(RIGHT_TO_LEFT.search(whole)))
    return replace(
        pieces[len(pieces) // 2],
        text=logical(seen, right_to_left=leftward),
        left=edges[0],
        right=edges[-1],
        size=median(piece.size for piece in pieces),
        bold=all(piece.bold for piece in pieces),
        order=min(piece.order for piece in pieces),
        edges=edges,
    )


def _rejoined(pieces: Sequence[Line]) -> list[Line]:
    """Rejoins the lines that PDFium broke at superscripts, accents and bullets."""
    groups: list[list[Line]] = []
    for piece in pieces:
        # A tick that is not the first in its row, or that stands beside another, is a table's cell.
        is_cell = bool(groups) and (
            groups[-1][-1].text in MARKS
            and (piece.text in MARKS or (len(groups) > 1 and abs(groups[-2][-1].baseline - piece.baseline) < 2))
        )
        if groups and _follows(groups[-1][-1], piece, is_cell=is_cell):
            groups[-1].append(piece)
        else:
            groups.append([piece])
    lines = _with_note_marks([joined(group) for group in groups])
    for order, line in enumerate(lines):
        line.order = order
    return lines


def _with_note_marks(lines: list[Line]) -> list[Line]:
    """Puts each raised mark such as `(1)` after its word. Some writers draw them apart from their lines."""
    for mark in [line for line in lines if line.text[0] == "(" and _NOTE_MARK.fullmatch(line.text)][:_MAX_NOTE_MARKS]:
        for at, line in enumerate(lines):
            is_raised = mark.size < 0.9 * line.size and 0.1 < (line.baseline - mark.baseline) / line.size < 0.75
            if is_raised and line.left - line.size < mark.right and mark.left < line.right + line.size:
                words = sorted([*line.words(), *mark.words()], key=lambda word: word.left)
                lines[at] = line if mark.is_void else line.part(words)
                lines.remove(mark)
                break
    return lines


def _follows(first: Line, second: Line, *, is_cell: bool) -> bool:
    size = max(first.size, second.size)
    if abs(first.baseline - second.baseline) > 0.7 * size or second.right < first.left:
        return False
    return -2 < (second.left - first.right) / size < (3 if _BULLET.fullmatch(first.text) and not is_cell else GAP)
