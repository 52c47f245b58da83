"""Reads the figures of a text: amounts, times of day, versions and ids."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction

from compiler.verify.agreement.normalize import BLANK, content
from compiler.verify.agreement.numerals import NUMERAL, ORDINALS, SCALES, value_of
from compiler.verify.agreement.units import CURRENCIES, DURATIONS, UNITS
from text.word_lists import FUNCTION_WORDS

CLOCK = "clock"

_FLAGS = re.IGNORECASE | re.ASCII
_HOUR = r"(?:2[0-4]|[01]?\d)"
_HALF = r"(?: ?[ap]\.?m\b|[ap]\b)"
_TO = r"(?: ?- ?| (?:to|and|or|until|through) )"
_CLOCK = re.compile(
    rf"(?<![\w$€£])(?<!\d[.,:])(?P<hour>{_HOUR})"
    rf"(?:(?:[:.]?(?P<minute>[0-5]\d))?(?:(?P<half>{_HALF})| o'clock|(?={_TO}{_HOUR}(?:[:.]\d\d)?(?P<later>{_HALF})))"
    r"|:(?P<exact>[0-5]\d)(?::00)?(?!\d))|\b(?:12(?::00)? ?)?(?P<word>noon|midday|midnight)\b",
    _FLAGS,
)
_VERSION = re.compile(r"(?<![\d.])\d{1,9}(?:\.\d{1,9}){2,8}", _FLAGS)
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "tenth": 10}
_TIMES = {"once": 1, "twice": 2, "double": 2, "doubled": 2, "doubles": 2, "thrice": 3, "triple": 3, "tripled": 3}
# Words that can stand behind a figure without being one themselves.
_HINTS = {"single": 1, "both": 2, "pair": 2, "couple": 2, "every other": 2, "biweekly": 2, "a": 1, "an": 1}
_NUMBER = re.compile(
    r"(?P<currency>(?:\b(?:US|[AC]))?[$€£¥₹] ?|\b(?:USD|EUR|GBP|CAD|AUD|CHF|JPY|INR) ?)?"
    r"(?:(?:(?P<whole>\d{1,9}) )?(?P<above>\d)/(?P<below>[2-9])(?!\d)"
    r"|\b(?P<parts>one|two|three|a)[ -](?P<part>half|(?:third|quarter|fourth|fifth|tenth)(?:s\b|(?= of\b)))"
    rf"|(?:(?=\d)|\b)(?P<numeral>{NUMERAL}|(?<![\w.])\.\d{{1,9}})(?P<half>[ -]and[ -]a[ -]half)?"
    r"(?:(?P<nth>st|nd|rd|th)\b|(?P<scale>k|bn|(?-i:M|B))\b)?"
    r"|(?<= )(?P<decimal>\.\d{1,9})"
    rf"|\b(?P<word>half(?:[ -]an?\b)?|{'|'.join([*ORDINALS, *_TIMES, *_HINTS])})\b(?! (?:half|{'|'.join(SCALES)})\b))",
    _FLAGS,
)
_FOLLOWING = re.compile(r"\+?(?: ?\([\w ]{1,12}\)|\))?[ -]?(%|¢|[$€£¥₹](?! ?\d)|° ?[cf]\b|°|[a-z]+(?:[ -][a-z]+){0,3})")
_PREFIX = re.compile(r"(?<![A-Za-z])(?:([A-Za-z]{1,12})|([A-Z]{1,8})-)$")
_KINDS = {"business": "working", "working": "working", "work": "working", "calendar": "calendar"}


@dataclass(frozen=True, kw_only=True)
class Figure:
    text: str
    start: int
    end: int
    values: frozenset[Fraction | str]  # two for a time of day without "am" or "pm"
    unit: str = ""
    kind: str = ""  # working or calendar days
    code: str = ""  # the letters of an id
    noun: str = ""  # what is counted
    ordinal: bool = False
    loose: bool = False  # may be an ordinary word, as in "one of the teams"


def read_figures(text: str) -> list[Figure]:
    found: list[Figure] = []
    military = bool(re.search(r"\b(?:1[3-9]|2[0-3]):[0-5]\d", text))

    def take(match: re.Match[str]) -> str:
        clock = match.re is _CLOCK
        values: frozenset[Fraction | str] = _minutes(match, military) if clock else frozenset([match[0]])
        found.append(Figure(text=match[0], start=match.start(), end=match.end(), values=values, unit=CLOCK * clock))
        return BLANK * len(match[0])

    rest = _VERSION.sub(take, _CLOCK.sub(take, text))
    amounts = [figure for match in _NUMBER.finditer(rest) if (figure := _amount(match))]
    return sorted(found + _share_units(amounts, rest), key=lambda figure: figure.start)


def _minutes(match: re.Match[str], military: bool) -> frozenset[Fraction]:
    if match["word"]:
        return frozenset([Fraction(0 if match["word"].lower() == "midnight" else 720)])
    hour, minute = int(match["hour"]), int(match["minute"] or match["exact"] or 0)
    if hour > 12 or (not match["half"] and (match["hour"][0] == "0" or military)):
        hours = [hour % 24]
    elif match["half"]:
        hours = [hour % 12 + 12 * ("p" in match["half"].lower())]
    else:
        hours = [hour] if hour >= 10 and not match["later"] else [hour % 12, hour % 12 + 12]
    return frozenset(Fraction(60 * one + minute) for one in hours)


def _value(match: re.Match[str]) -> Fraction:
    if match["above"]:
        return int(match["whole"] or 0) + Fraction(int(match["above"]), int(match["below"]))
    if match["part"]:
        count = Fraction(1) if match["parts"].lower() == "a" else value_of(match["parts"])
        return count / _PARTS[match["part"].lower().removesuffix("s")]
    if word := (match["word"] or "").lower():
        return Fraction(1, 2) if word.startswith("half") else Fraction((ORDINALS | _TIMES | _HINTS)[word])
    value = value_of(match["numeral"] or match["decimal"]) + (Fraction(1, 2) if match["half"] else 0)
    return value * {"": 1, "k": 10**3, "m": 10**6, "b": 10**9}[(match["scale"] or "").lower()[:1]]


def _amount(match: re.Match[str]) -> Figure | None:
    text, (start, end), value = match.string, match.span(), _value(match)
    word, head = (match["word"] or "").lower(), text[max(0, start - 14) : start]
    following = _FOLLOWING.match(text[end : end + 70].lower())
    phrase = re.split(r"[ -]", following[1].replace("per cent", "%").replace("° ", "°")) if following else []
    ordinal = word in ORDINALS or bool(match["nth"])
    unit, kind = _unit(phrase[:1] if word in _HINTS else phrase)
    if match["currency"]:
        value *= 10**6 if re.match(r"m\b", text[end : end + 2]) else 1
        unit, kind = UNITS[match["currency"].strip().lower()], ""
    elif word in _TIMES:
        unit, kind = "times", ""
    elif word == "biweekly":
        unit = "week"
    elif ordinal and unit not in DURATIONS:
        unit = ""
    if word in ("a", "an") and not unit:
        return None
    if re.search(r"(?:[^\W\d] |\(|: |^)-$|\bminus $", head) and match["numeral"] and start > 1:
        value = -value
    prefix = _PREFIX.search(head) if match[0][0].isdigit() else None
    code = (prefix[1] or prefix[2]).lower() if prefix else ""
    if not (code or unit) and (suffix := re.match(r"[A-Za-z]{1,2}\b", text[end : end + 3])):
        code = suffix[0].lower()
    loose = word in (*_HINTS, "first", "second", "once", "double") or (match[0].lower() == "one" and not unit)
    loose |= bool(re.match(r"[ -]part(?:y|ies)", text[end : end + 9])) or (
        word == "half" and not unit and "of" not in phrase[:1]
    )
    nouns = content(phrase[0]) if phrase else []
    shown = (
        text[start : end + following.end(1) - len(following[1]) + len(phrase[0])]
        if following and unit and not match["currency"] and word not in _TIMES
        else match[0]
    )
    return Figure(
        text=(prefix[0] if prefix else "") + shown,
        start=start,
        end=end,
        values=frozenset([value]),
        unit="" if code else unit,
        kind=kind,
        code="" if code in ("v", "x") else code,
        noun=nouns[0] if nouns and not code else "",
        ordinal=ordinal,
        loose=loose,
    )


def _unit(phrase: list[str]) -> tuple[str, str]:
    """The unit may follow a few adjectives: "five unused vacation days"."""
    kind = ""
    for index, word in enumerate(phrase):
        if word in UNITS and (index == 0 or len(word) > 2):
            if UNITS[word] == "degree" and UNITS.get("".join(phrase[index + 1 : index + 2])):
                continue
            return UNITS[word], "working" if word.startswith(("workday", "weekday")) else kind
        if (word in FUNCTION_WORDS and word not in ("more", "us")) or re.search(r"[^su]s$", word):
            break
        if re.fullmatch(NUMERAL, word) or word in ("last", "next", "first"):
            break
        kind = _KINDS.get(word, kind)
    return "", ""


def _share_units(figures: list[Figure], text: str) -> list[Figure]:
    """Both ends of "3 to 5 days" and "$10-20k" have the unit and the scale."""
    for index in range(len(figures) - 1):
        low, high = figures[index : index + 2]
        if high.start - low.end > 9 or not re.fullmatch(_TO, text[low.end : high.start]) or high.loose:
            continue
        if low.unit in CURRENCIES and not high.unit:
            figures[index + 1] = replace(high, unit=low.unit)
        if not low.unit and not low.code and high.unit not in CURRENCIES:
            low = replace(low, unit=high.unit, kind=high.kind, noun=high.noun)
        if scale := re.search(r"(?<=\d)k\b|(?<=\d)m\b|million", text[high.start : high.end].lower()):
            factor = 1000 if scale[0] == "k" else 10**6
            scaled = {value * factor for value in low.values if isinstance(value, Fraction) and value < 1000}
            low = replace(low, values=low.values | scaled)
        figures[index] = low
    return figures
