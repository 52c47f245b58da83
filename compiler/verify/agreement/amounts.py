"""Whether each figure of a sentence is in the evidence, with its unit, its bound and its place."""

import re
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations

from compiler.verify.agreement.bounds import amount_bound, flipped, offset, time_bound
from compiler.verify.agreement.figures import CLOCK, Figure, read_figures
from compiler.verify.agreement.normalize import after, before, content
from compiler.verify.agreement.timeline import Timeline
from compiler.verify.agreement.units import DURATIONS, UNITS, in_base_unit

# Figures are compared in pairs, so only this many of a kind are.
_PAIRED = 40


class Amounts:
    """The figures of the evidence."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline, self._text = timeline, timeline.rest
        self._figures = read_figures(self._text)
        self._stems = set(content(self._text))
        self._words = set(re.findall(r"[a-z]+|[$€£¥₹%]", self._text.lower()))
        self._units = {UNITS[word] for word in self._words if word in UNITS and word not in ("s", "m", "d")}
        self._attached = {figure.unit for figure in self._figures}
        self._by_value: dict[object, dict[object, Figure]] = defaultdict(dict)
        for figure in self._figures:
            for key in _keys(figure):
                # Past the limit, one of each unit is kept.
                same = self._by_value[key]
                same[figure if len(same) < _PAIRED else figure.unit] = figure

    def unknown(self, sentence: str) -> str | None:
        placed: list[tuple[Figure, list[Figure]]] = []
        figures = read_figures(sentence)
        seen = set()
        for figure in figures:
            if len(placed) == _PAIRED and (figure.text, figure.noun) in seen:
                continue
            seen.add((figure.text, figure.noun))
            sources = self._sources(figure)
            if not sources and not self._excused(figure, figures):
                return f"the figure {figure.text} is not in the evidence"
            if sources and not figure.loose and len(placed) < _PAIRED:
                placed.append((figure, sources))
        for figure, sources in placed:
            theirs = [_bounds(source, self._text) for source in sources]
            for index, bound in enumerate(_bounds(figure, sentence)):
                if flipped(bound, [other[index] for other in theirs]):
                    return f"the evidence bounds {figure.text} the other way"
        return self._misplaced(placed, sentence, figures)

    def _sources(self, figure: Figure) -> list[Figure]:
        near = {other: None for key in _keys(figure) for other in self._by_value.get(key, {}).values()}
        return [other for other in near if self._same(figure, other)]

    def _same(self, ours: Figure, theirs: Figure) -> bool:
        if ours.unit == theirs.unit == CLOCK:
            return bool(ours.values & theirs.values)
        if CLOCK in (ours.unit, theirs.unit):
            return not (ours.unit and theirs.unit) and not theirs.loose
        if ours.kind and theirs.kind and ours.kind != theirs.kind:
            return False
        if ours.unit and theirs.unit:
            return bool(_measured(ours) & _measured(theirs))
        if ours.code and ours.code != theirs.code:
            return ours.code in ("q", "fy", "h") or (not theirs.code and ours.code in self._words)
        if ours.unit:
            # A table gives the unit in its header, and chat often gives none.
            if theirs.code or (theirs.loose and theirs.text.lower() != "one"):
                return False
            if ours.unit in self._units:
                return not theirs.noun or ours.unit not in self._attached
            return not (theirs.noun or theirs.loose or self._units - self._attached)
        if not theirs.unit and all(re.fullmatch(r"\D*\d+\.\d+", one.text) for one in (ours, theirs)):
            return ours.text.partition(".")[2] == theirs.text.partition(".")[2]  # version 2.10 is not 2.1
        if theirs.unit and ours.noun and not ours.ordinal:
            return ours.noun in self._stems or theirs.unit == "times"
        return True

    def _excused(self, figure: Figure, figures: list[Figure]) -> bool:
        if figure.loose:
            # "One approval" is a figure after all where the evidence counts two.
            if figure.text.lower().split()[0] in ("both", "pair", "couple", "double") or not (
                figure.unit or figure.noun
            ):
                return True
            given = {value for other in figures[:_PAIRED] for value in other.values}
            return not any(
                (other.unit or other.noun, other.ordinal) == (figure.unit or figure.noun, figure.ordinal)
                and not other.values & given
                and figure.text.lower().split()[0] not in ("a", "an")
                for other in self._figures[:_PAIRED]
            )
        if figure.unit:
            return False
        years = self._timeline.years
        if figure.code == "fy":
            years = years | {year % 100 for year in years}
        return bool(figure.values & (self._timeline.days if figure.ordinal else years))

    def _misplaced(self, placed: list[tuple[Figure, list[Figure]]], sentence: str, figures: list[Figure]) -> str | None:
        """A figure that stands among the words of another."""
        if len(self._figures) > 10 * _PAIRED:
            return None
        ours, theirs = _neighbours(figures, sentence), _neighbours(self._figures, self._text)

        def fit(figure: Figure, sources: list[Figure]) -> int:
            return max(len(ours[figure] & theirs.get(source, set())) for source in sources)

        for (one, its), (two, others) in combinations(placed, 2):
            if one.unit == two.unit and not one.values & two.values:
                gains = fit(one, others) - fit(one, its), fit(two, its) - fit(two, others)
                if min(gains) >= 0 and sum(gains) >= 2:
                    return f"the figures {one.text} and {two.text} are swapped"
        for figure, sources in placed:
            for rival in theirs:
                if rival.unit != figure.unit or rival.values & figure.values or bool(rival.code) != bool(figure.code):
                    continue
                if rival.ordinal != figure.ordinal or _ranged(rival, sources):
                    continue
                counted = not figure.unit and figure.noun and figure.noun == rival.noun
                if counted and all(source.noun and figure.noun not in theirs.get(source, ()) for source in sources):
                    return f"the figure {figure.text} counts something else in the evidence"
                absent = not any(rival.values & other.values for other, _ in placed)
                # One word is enough where it is all that tells two clauses apart.
                alone = len(theirs[rival]) == 1 and all(theirs.get(source) for source in sources)
                margin = fit(figure, [rival]) - 2 * fit(figure, sources)
                if absent and margin >= (1 if alone else 2):
                    return f"the evidence has {rival.text} where the sentence has {figure.text}"
        return None


def _ranged(rival: Figure, sources: list[Figure]) -> bool:
    return any(max(rival.start - source.end, source.start - rival.end) <= 5 for source in sources)


def _measured(figure: Figure) -> set[object]:
    return {in_base_unit(value, figure.unit) for value in figure.values if isinstance(value, Fraction)}


def _keys(figure: Figure) -> Iterator[object]:
    for value in figure.values:
        if isinstance(value, str):
            yield value
        elif figure.unit == CLOCK:
            yield value, CLOCK
            if value % 60 == 0:  # "at 6"
                yield value // 60 % 12 or 12
        else:
            yield value
            if figure.unit:
                yield in_base_unit(value, figure.unit)
            if figure.unit == "%" and value == 50:
                yield Fraction(1, 2)
            if figure.code == "fy" and value < 100:
                yield value + 2000


def _bounds(figure: Figure, text: str) -> tuple[str, str]:
    if figure.unit == CLOCK:
        return "", time_bound(text, figure.start)
    side = offset(text, figure.start, figure.end) if figure.unit in DURATIONS else ""
    return amount_bound(text, figure.start, figure.end), side


def _neighbours(figures: list[Figure], text: str) -> dict[Figure, set[str]]:
    """The words of each figure's clause, as far as the figures beside it."""
    found: dict[Figure, set[str]] = {}
    firm = [figure for figure in figures if not figure.loose]
    for index, figure in enumerate(firm):
        start = firm[index - 1].end if index else 0
        end = firm[index + 1].start if index + 1 < len(firm) else len(text)
        # A table's header belongs to its cell.
        head = text[max(start, figure.start - 120) : figure.start].replace(": ", " ")
        left, right = before(head, len(head)), after(text, figure.end, min(120, max(0, end - figure.end)))
        found[figure] = set(content(f"{left} {right}")) | {f"{word} " for word in re.findall(r"\b(from|to) $", left)}
    return found
