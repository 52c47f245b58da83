"""Splits a printed row into its label and the figures to the right of it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from parsers.pdf.page import GAP, Line, Word

_NOTE = r"(?:\(\w\)|\[\w\]|[*†‡⁰¹²³⁴-⁹])*"
_NUMBER = re.compile(
    rf"[-−–+(<>~]*(?:[A-Z]{{0,2}}[$€£¥₹])?[-−(]?\.?\d[\d.,'’]*(?<!,)(?:%?[-–]\d{{1,2}}\.\d+)?(?:[)%€£x]|p|k|m|bn|pp|bps?)*{_NOTE}"
)
_NO_FIGURE = re.compile(r"[$€£¥₹]?[-−–—]{1,3}%?|\*{1,3}|(?i:n[/.]?[am]\.?|nil)")
_OPENING = re.compile(r"[A-Z]{0,2}[$€£¥₹]\(?|\(")
_CLOSING = re.compile(r"[)%]+|bps|pts?\.?|pp|years|months|days")
_PERIOD = re.compile(rf"(?:\d\d?\.\d\d?\.)?(?:19|20)\d\d ?{_NOTE}")
_DOTS = re.compile(r"\.{3,}|…+|^\.$")
_MAX_WORDED_CELL = 30
_SPACE = 0.42  # in font sizes; words that are further apart are in different cells


class Figure(NamedTuple):
    line: Line  # its place is that of the digits
    start: float  # where its currency sign stands


@dataclass(frozen=True)
class FigureRow:
    lines: Sequence[Line]  # as printed
    label: Sequence[Line]
    figures: Sequence[Figure]

    @cached_property
    def names_periods(self) -> bool:
        """Whether its figures are the years that head the columns."""
        numbers = [figure.line.text for figure in self.figures if _is_figure(figure.line.text.split(" ")[0])]
        return bool(numbers) and all(map(_PERIOD.fullmatch, numbers))

    @property
    def is_data(self) -> bool:
        return bool(self.figures) and not self.names_periods


def split_row(row: Sequence[Line]) -> FigureRow:
    """A row that does not end in figures set apart from its words is all label."""
    if len(row) == 1 and not (".." in row[0].text or ". ." in row[0].text or _is_part(row[0].text.split(" ")[0])):
        return FigureRow(row, row, ())
    if mixed := _with_short_words(row):
        return mixed
    if not _is_part(row[-1].text.rpartition(" ")[2].rpartition("..")[2]):
        return FigureRow(row, row, ())
    words = _without_leaders([(line, word) for line in row for word in line.words()])
    if not words:
        return FigureRow(row, row, ())
    start = len(words)
    while start and _is_part(words[start - 1][1].text):
        start -= 1
    # A label may itself end in figures: "Balance at December 31, 2020".
    while 0 < start < len(words) and not _starts_cell(words[start - 1][1], *words[start]):
        start += 1
    # A year before amounts is their label.
    if not start and _PERIOD.fullmatch(words[0][1].text) and not FigureRow(row, (), _figures(words)).names_periods:
        start = next((at for at in range(1, len(words)) if _starts_cell(words[at - 1][1], *words[at])), 0)
    figures = _figures(words[start:])
    if not any(_is_figure(word.text) for _, word in words[start:]):
        return FigureRow(row, row, ())
    parts = [(line, [word for owner, word in words[:start] if owner is line]) for line in row]
    return FigureRow(row, [line.part(part) for line, part in parts if part], figures)


def _with_short_words(row: Sequence[Line]) -> FigureRow | None:
    """A row that has a few words, such as a date, in cells between or after its amounts."""
    if len(row) < 4:
        return None
    numeric = [all(map(_is_part, line.text.split(" "))) for line in row]
    first = numeric.index(True, 1) if any(numeric[1:]) else len(row)
    worded = [line for line, is_numeric in zip(row[first:], numeric[first:], strict=True) if not is_numeric]
    if numeric[0] or not worded or any(line.length > _MAX_WORDED_CELL for line in worded):
        return None
    figures: list[Figure] = []
    for is_worded, lines in groupby(row[first:], worded.__contains__):
        part = list(lines)
        if is_worded:
            figures += [Figure(line, line.left) for line in part]
        else:
            figures += _figures([(line, word) for line in part for word in line.words()])
    amounts = [figure for figure in figures if _is_figure(figure.line.text) and not is_period(figure.line.text)]
    return FigureRow(row, row[:first], figures) if len(amounts) >= max(2, len(worded)) else None


def row_step(above: FigureRow, row: FigureRow) -> float:
    """From one baseline to the next, in font sizes."""
    return (row.lines[0].baseline - above.lines[0].baseline) / row.lines[0].size


def is_period(text: str) -> bool:
    return bool(_PERIOD.fullmatch(text))


def _is_figure(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text) or _NO_FIGURE.fullmatch(text))


def _is_part(text: str) -> bool:
    return _is_figure(text) or bool(_OPENING.fullmatch(text) or _CLOSING.fullmatch(text))


def _without_leaders(words: Sequence[tuple[Line, Word]]) -> list[tuple[Line, Word]]:
    kept = []
    for line, word in words:
        if ("." not in word.text and "…" not in word.text) or not (dots := _DOTS.search(word.text)):
            kept.append((line, word))
            continue
        # Dots are about half as wide as letters.
        before, after = word.text[: dots.start()], word.text[dots.end() :]
        step = (word.right - word.left) / (len(word.text) + len(before) + len(after))
        parts = Word(before, word.left, word.left + 2 * step * len(before))
        kept += [(line, parts)] if before else []
        kept += [(line, Word(after, word.right - 2 * step * len(after), word.right))] if after else []
    return kept


def _starts_cell(before: Word, line: Line, word: Word) -> bool:
    return word.left - before.right > (0.5 * GAP if _OPENING.fullmatch(word.text) else 0.9 * GAP) * line.size


def _figures(words: Sequence[tuple[Line, Word]]) -> list[Figure]:
    """Joins each figure to its signs. Accountants set a currency at the far left, and a closing bracket apart."""
    found: list[Figure] = []
    opening: list[Word] = []
    for at, (line, word) in enumerate(words):
        last = found[-1].line if found and not opening else None
        is_near = last is not None and word.left - last.right < _SPACE * line.size
        follows = at + 1 < len(words) and _is_figure(words[at + 1][1].text.lstrip("("))
        if _OPENING.fullmatch(word.text) and not (is_near and (word.text == "€" or not follows)):
            opening.append(word)
        elif last and (
            is_near or _CLOSING.fullmatch(word.text) or (line.size < 0.85 * last.size and word.text[0] == "(")
        ):
            is_tight = word.text[0] in ")%"
            text = f"{last.text}{'' if is_tight else ' '}{word.text}"
            right = word.right if is_near and word.text[0].isdigit() else last.right
            found[-1] = found[-1]._replace(line=last.part([Word(text, last.left, right)]))
        else:
            text = "".join(sign.text for sign in opening) + word.text
            found.append(Figure(line.part([word._replace(text=text)]), (opening or [word])[0].left))
            opening = []
    # Signs without a figure, as in a form that is not filled in.
    return found + [Figure(words[-1][0].part([sign]), sign.left) for sign in opening]
