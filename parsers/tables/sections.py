"""Gives each row of a table the section rows above it, such as `Current assets` or `Europe`."""

import re
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass, replace

from parsers.tables.rows import Bold, Grid, Value, distinct, is_figure, joined

_MAX_NAME = 100
_TOTAL = re.compile(
    r"(?i)\b(?:sub-?)?tota(?:l|le|les|al|ux)\b|\b(?:zwischen)?summe\b|\bgesamt|合計|小計|合计|小计|итого"
)
# Lines of a financial statement that sum up what is above them, without saying "total".
_RESULT = re.compile(
    r"(?i)(?:net|gross|operating) \(?(?:income|profit|loss|assets|cash|increase|decrease|change|earnings|margin)\b"
    r"|EBIT|(?:income|profit|loss|earnings)\b.{0,12} (?:before|after|for the|from operations)\b"
)
_SUBTOTAL = re.compile(r"(?i)sub-?tota|sous-total|zwischensumme|小計|小计")


@dataclass(frozen=True, kw_only=True)
class _Section:
    name: Value
    look: tuple[bool, ...]  # sections of one rank are set alike


def of_rows(body: Grid, *, has_stub_header: bool) -> dict[int, Value]:
    """The section of each row that is in one, by the row's index. A row that names a section is left out of `body`."""
    starts = _section_rows(body, has_stub_header)
    if not starts:
        return {}
    totals = [(at, values[0].text) for at, values in enumerate(body) if is_total(values)]
    last_totals = {_summed(text): at for at, text in totals}
    # One `Total` under several sections is the table's own.
    bare_totals = sum(bool(_TOTAL.fullmatch(text.rstrip(":"))) for _, text in totals)
    found: dict[int, Value] = {}
    above: list[_Section] = []
    unused: list[int] = []
    named: set[int] = set()
    for at, values in enumerate(body):
        if at in starts:
            opened = _Section(name=_name(values), look=_look(values))
            if at - 1 not in starts:
                above = _still_open(above, opened, last_totals, at, has_inner=at + 1 in starts)
                unused = []
            above.append(opened)
            unused.append(at)
            continue
        inside, above = _place(above, values, body[at - 1], at - 1 in starts, subtotals=bare_totals > 1)
        if inside and len(distinct(values)) > 1:
            found[at] = joined([section.name for section in inside], " › ")
            named.update(unused)
    kept = [at for at in range(len(body)) if at not in named]
    body[:] = [body[at] for at in kept]
    return {index: found[at] for index, at in enumerate(kept) if at in found}


def join_wrapped_labels(body: Grid) -> None:
    """A long label may run over two rows. Its first part would pass for a section, and its rest means little alone."""
    if sum(values[0].text[:1].islower() for values in body) * 3 > len(body):
        return
    for at in reversed(range(1, len(body))):
        upper, lower = body[at - 1], body[at]
        is_lone = lower[0].text[:1].islower() and upper[0].text and len(distinct(upper)) == 1 and not any(_look(upper))
        if is_lone and any(map(is_figure, lower[1:])):
            body[at - 1 : at + 1] = [[replace(joined([upper[0], lower[0]], " "), indent=upper[0].indent), *lower[1:]]]


def _section_rows(body: Grid, has_stub_header: bool) -> set[int]:
    """A row with only a label may also be a record whose other values are missing, so it takes a further sign."""
    lone = {at for at, values in enumerate(body[:-1]) if _could_name_section(values)}
    if not lone:
        return lone
    full = [values for values in body if len(distinct(values)) > 1]
    if not full:
        return set()
    usual = [sum(marks) * 2 > len(full) for marks in zip(*map(_look, full), strict=True)]
    totals = [at for at, values in enumerate(body) if is_total(values)]
    summed = {_summed(body[at][0].text) for at in totals}
    marked = {
        at
        for at in lone
        if _look(body[at])[0]
        or any(mark and not common for mark, common in zip(_look(body[at]), usual, strict=True))
        or body[at + 1][0].indent > body[at][0].indent
        or (not body[at + 1][0].text and not any(values[0].text for values in full))
        or _name(body[at]).text.casefold() in summed
        or ((after := bisect(totals, at)) < len(totals) and _names(body[totals[after]][0].text, _name(body[at])))
    }
    figures = sum(any(map(is_figure, values[1:])) for values in full) * 2 > len(full)
    labels = [values[0].text for values in full if values[0].text]
    regular = 0 in lone and len(lone) > 1 and not any(at + 1 in lone for at in lone)
    # The same labels under each, as `North` and `South` under `2025` and `2026`, are told apart by nothing else.
    repeats = len(set(labels)) < len(labels)
    # Records that lack every value would be among others that lack some.
    dense = len(body[0]) > 2 and (figures or all(value.text for values in full for value in values))
    are_words = not any(re.search(r"\d", body[at][0].text) for at in lone)
    if regular and (repeats or (dense and are_words and not marked)):
        return lone
    return lone if figures and not has_stub_header else marked


def _could_name_section(values: Sequence[Value]) -> bool:
    own = distinct(values)
    if len(own) != 1 or not (values[0].text or _look(values)[0]):
        return False
    text = own[0].text
    is_note = len(text) > _MAX_NAME or ": " in text or (text.endswith((".", "!")) and text.count(" ") > 2)
    # "Commitments (Note 15)" is a line of a balance sheet, whose figures are in that note.
    return not is_note and not re.search(r"(?i)\bnotes? \d[^()]*\)$", text) and not text.startswith(("*", "("))


def _name(values: Sequence[Value]) -> Value:
    (value,) = distinct(values)
    return value if value.links else Value(text=value.text.rstrip(": ") or value.text, indent=value.indent)


def _look(values: Sequence[Value]) -> tuple[bool, ...]:
    """Whether the row's label is merged across it, bold, in capitals, and ends in a colon."""
    label = next(value for value in values if value.text)
    merged = sum(value is label for value in values) > 1 and len(distinct(values)) == 1
    capitals = label.text.isupper() and len(label.text) > 4 and not re.search(r"\d", label.text)
    return merged, isinstance(label, Bold), capitals, label.text.endswith(":")


def _still_open(
    above: list[_Section], opened: _Section, last_totals: dict[str, int], at: int, *, has_inner: bool
) -> list[_Section]:
    """The sections that a new one lies inside. Where nothing shows that it does, it is taken to lie in none."""
    kept: list[_Section] = []
    for depth, section in enumerate(above):
        is_outer = depth < len(above) - 1 and not has_inner and section.look != opened.look == above[-1].look
        awaits_total = last_totals.get(section.name.text.casefold(), 0) > at
        if section.name.text == opened.name.text or not (
            section.name.indent < opened.name.indent or is_outer or awaits_total
        ):
            break
        kept.append(section)
    return kept


def _place(
    above: list[_Section], values: list[Value], before: list[Value], is_first: bool, *, subtotals: bool
) -> tuple[list[_Section], list[_Section]]:
    """The sections that a row is in, and those that stay open after it. A total ends what it sums."""
    label = values[0]
    if is_first or not above:
        return above, above
    if not label.text:  # under labelled rows, figures alone are their sum
        is_sum = before[0].text and all(map(is_figure, distinct(values)))
        return above, above[:-1] if is_sum else above
    stands_out = isinstance(label, Bold) and not isinstance(before[0], Bold)
    outdented = label.indent < before[0].indent and label.indent <= above[-1].name.indent
    if not (is_total(values) or _RESULT.match(label.text) or stands_out or outdented):
        return above, above
    for exactly in (True, False):
        for depth in reversed(range(len(above))):
            if _names(label.text, above[depth].name, exactly=exactly):
                return above[: depth + 1], above[:depth]
    if _SUBTOTAL.search(label.text) or (subtotals and _TOTAL.fullmatch(label.text.rstrip(":"))):
        return above, above[:-1]
    outer = [section for section in above if section.name.indent < label.indent]
    return outer, outer


def is_total(values: Sequence[Value]) -> bool:
    return bool(_TOTAL.search(values[0].text)) and len(distinct(values)) > 1


def _summed(label: str) -> str:
    return _TOTAL.sub("", label).casefold().strip(" :,-–")


def _names(label: str, section: Value, *, exactly: bool = False) -> bool:
    """Whether a label such as `Total current assets` speaks of this section."""
    name, rest = section.text.casefold(), _summed(label)
    return rest == name if exactly else bool(re.search(rf"(?<![\w-]){re.escape(name)}(?!\w)", rest))
