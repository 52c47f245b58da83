"""Writes a number as a spreadsheet's format code shows it.

No library does this: ssf fails with current releases of Babel, and openpyxl only reads the codes.
"""

import operator
import re
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache

# Quoted text, escapes, padding and [colour] or [$currency-locale] codes: everything that stands for no digit.
LITERAL = re.compile(r'"[^"]*"|\\.|[_*].|\[(?![hms]+\])[^\]]*\]', re.IGNORECASE)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=) *(-?\d*\.?\d+)\]")
_COMPARE = {
    "<=": operator.le,
    ">=": operator.ge,
    "<>": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}
_DIGITS = re.compile(r"\.?[#0?](?:.*[#0?])?\.?,*")
_FRACTION = re.compile(r"(?P<whole>[#0?,]+[ \0]+)?[#0?]+/(?P<below>[1-9]\d{0,5}|[#0?]{1,6})")
_EXACT = Context(prec=1000, rounding=ROUND_HALF_UP)  # Excel rounds halves up, and Python to even


@dataclass(frozen=True)
class Section:
    """One of the parts between semicolons: for positive numbers, negative ones, zero and text."""

    code: str
    bare: str  # the code with a null for each character of a literal

    def text(self, start: int = 0, end: int | None = None) -> str:
        """What this stretch of the code prints as it stands, such as a currency or a unit."""
        return LITERAL.sub(_printed, self.code[start:end])

    @property
    def marks(self) -> str:
        return re.sub(r"[\s#0?,.]", "", self.text())


@lru_cache(maxsize=1024)
def sections(number_format: str) -> list[Section]:
    code = (number_format or "General")[:255]  # Excel's own limit
    bare = LITERAL.sub(lambda literal: "\0" * len(literal[0]), code)
    return [Section(code[part.start(1) : part.end(1)], part[1]) for part in re.finditer(r"(?:^|;)([^;]*)", bare)]


def number(value: float, number_format: str) -> str:
    # Excel keeps 15 digits; the rest is binary noise, as in 0.1 + 0.2.
    exact = Decimal(f"{value:.15g}" if isinstance(value, float) else value)
    parts = [section for section in sections(number_format)[:3] if "@" not in section.bare]
    section = _section_for(exact, parts)
    if section is None or not exact.is_finite():
        return f"{exact:f}"
    text = " ".join(_written(abs(exact), section).split())
    # Brackets, a minus or a word such as "Cr" show a negative number. A colour alone would be lost.
    has_sign = section is not parts[0] and section.marks != parts[0].marks and not _CONDITION.search(parts[0].code)
    if exact < 0 and not has_sign and re.search(r"[1-9]", text) and not re.match(r"\D*[-−(]", text):
        return f"-{text.removeprefix('+')}"
    return text


def _section_for(value: Decimal, parts: list[Section]) -> Section | None:
    for at, section in enumerate(parts):
        if condition := _CONDITION.search(section.code):
            applies = _COMPARE[condition[1]](value, Decimal(condition[2]))
        else:
            applies = at == len(parts) - 1 or (value < 0 if at else value > 0 or (not value and len(parts) == 2))
        if applies:
            return section
    return None


def _written(value: Decimal, section: Section) -> str:
    # An exponent hides digits that somebody may search for, so such a number is given in full.
    if place := re.search(r"(?i)general|[#0?.,]+e[-+][#0?]+", section.bare):
        digits = f"{value:f}"
    elif place := _FRACTION.search(section.bare):
        digits = _fraction(value, place["below"], mixed=bool(place["whole"]))
    elif place := _DIGITS.search(section.bare):
        digits = _decimal(value.scaleb(2 * section.bare.count("%")), section, place)
    else:
        return section.text()
    return section.text(0, place.start()) + digits + section.text(place.end())


def _fraction(value: Decimal, below: str, *, mixed: bool) -> str:
    if below[0] in "#0?":
        top, bottom = Fraction(value).limit_denominator(10 ** len(below) - 1).as_integer_ratio()
    else:
        top, bottom = int(_EXACT.to_integral_value(value * int(below))), int(below)
    whole, top = divmod(top, bottom) if mixed else (0, top)
    return f"{whole or ''} {top}/{bottom}".lstrip() if top else str(whole)


def _decimal(value: Decimal, section: Section, place: re.Match[str]) -> str:
    before, _, after = place[0].partition(".")
    # Each comma after the last digit divides by a thousand.
    thousands = sum(len(part) - len(part.rstrip(",")) for part in (before, after))
    places = re.sub(r"[^#0?]", "", after)
    rounded = value.scaleb(-3 * thousands).quantize(Decimal(10) ** -len(places), context=_EXACT)
    whole, _, decimals = f"{rounded:f}".partition(".")
    decimals = decimals.rstrip("0").ljust(places.rfind("0") + 1, "0")
    slots = [place.start() + slot.start() for slot in re.finditer(r"[#0?]", before)]
    if whole == "0" and not decimals and "0" not in place[0]:
        return "" if "?" in place[0] else whole  # accountants' formats pad a dash with `??`
    whole = whole.zfill(len(re.sub(r"[^#0?]", "", before).lstrip("#?")))  # postcodes and staff numbers
    if re.search(r"[^#0?,]", before):
        whole = _in_slots(whole, section, slots, place.start() + len(before))
    elif "," in before.rstrip(","):
        whole = re.sub(r"(?<=\d)(?=(?:\d{3})+$)", ",", whole)
    return f"{whole}.{decimals}" if decimals else whole


def _in_slots(digits: str, section: Section, slots: list[int], end: int) -> str:
    """Fills a pattern such as `000-00-0000` from the right. Its first place takes any digits that are left."""
    text = ""
    for slot in reversed(slots):
        taken = len(digits) if slot == slots[0] else 1
        text = digits[-taken:] + section.text(slot + 1, end) + text if digits else text
        digits, end = digits[:-taken], slot
    return text


def _printed(literal: re.Match[str]) -> str:
    code = literal[0]
    if code.startswith("[$"):
        return code[2:-1].partition("-")[0]
    return {'"': code[1:-1], "\\": code[1:]}.get(code[0], "")
