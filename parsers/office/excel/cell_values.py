"""A spreadsheet cell's value, written much as its number format shows it."""

import re
from datetime import datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal

# Quoted text, escapes, padding and [colour] or [$currency-locale] codes: everything but the digits.
_LITERAL = re.compile(r'"[^"]*"|\\.|[_*].|\[[^\]]*\]')
_DIGITS = re.compile(r"[#0?][#0?,]*(?:\.([#0?]+))?")
_EXACT = Context(prec=400, rounding=ROUND_HALF_UP)  # Excel rounds halves up, and Python to even


def display(value: object, number_format: str) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "TRUE" if value else "FALSE"
        case datetime():
            # ISO order, because 01/02 means two different days.
            day = value.date().isoformat()
            return f"{day} {_clock(value.time())}" if value.time() != time() else day
        case time():
            return _clock(value)
        case timedelta():
            minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
            sign = "-" if value < timedelta() else ""
            return f"{sign}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        case int() | float():
            return _number(value, number_format)
    return " ".join(str(value).split())


def _clock(moment: time) -> str:
    return moment.isoformat("seconds" if moment.second else "minutes")


def _number(value: float, number_format: str) -> str:
    # Excel keeps 15 digits; the rest is binary noise, as in 0.1 + 0.2.
    number = Decimal(f"{value:.15g}" if isinstance(value, float) else value)
    section, *others = number_format.split(";")
    # Negative amounts may have a word of their own, as in `0 "Dr";0 "Cr"`.
    if number < 0 and others and _words(others[0]) != _words(section):
        section = re.sub(r"(?<![_*])\\?[()-](?![^\[]*\])", "", others[0])  # its own sign would be a second
    bare = _LITERAL.sub(lambda literal: "\0" * len(literal[0]), section)
    patterns = list(_DIGITS.finditer(bare))
    # Fractions, exponents, phone numbers and amounts scaled to thousands are given in full.
    if len(patterns) != 1 or re.search(r",(?![#0?])", bare) or not number.is_finite():
        return f"{number:f}"
    digits = patterns[0]
    decimals = digits[1] or ""
    scaled = abs(number) * (100 if "%" in bare else 1)
    rounded = scaled.quantize(Decimal(10) ** -len(decimals), context=_EXACT)
    whole, _, fraction = format(rounded, ",f" if "," in digits[0] else "f").partition(".")
    whole = whole.zfill(digits[0].partition(".")[0].count("0"))  # postcodes and staff numbers
    fraction = fraction.rstrip("0").ljust(decimals.count("0"), "0")
    before, after = _shown(section[: digits.start()]).lstrip(), _shown(section[digits.end() :]).rstrip()
    sign = "-" if number < 0 and rounded else ""
    amount = f"{whole}.{fraction}" if fraction else whole
    return f"{sign}{before.removeprefix('+') if sign else before}{amount}{after}"


def _words(section: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|[▲▼↑↓]", _shown(section))


def _shown(affix: str) -> str:
    """The currency, unit or percent sign that a format puts beside the digits."""

    def text(literal: re.Match[str]) -> str:
        code = literal[0]
        if code.startswith("[$"):
            return code[2:-1].partition("-")[0]
        return {'"': code[1:-1], "\\": code[1:]}.get(code[0], "")

    return _LITERAL.sub(text, affix)
