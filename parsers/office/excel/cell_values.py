"""A spreadsheet cell's value, written as its number format shows it."""

import calendar
import re
from datetime import date, datetime, time, timedelta
from functools import lru_cache

from parsers.office.excel import number_formats
from parsers.office.excel.number_formats import Section

_CODE = re.compile(r"(?i)am/pm|a/p|\[(?:h+|m+|s+)\]|y+|e+|m+|d+|h+|s+(?:\.0+)?")
_SECONDS = {"h": 3600, "n": 60, "s": 1}


def display(value: object, number_format: str) -> str:
    """Empty if the format shows nothing for this value."""
    parts = number_formats.sections(number_format)
    match value:
        case None:
            return ""
        case bool():
            return _text("TRUE" if value else "FALSE", parts)
        case datetime():
            return _moment(value, parts[0])
        case date():
            return _moment(datetime.combine(value, time()), parts[0])
        case time():
            return _clock(value, _codes(parts[0]))
        case timedelta():
            return _duration(value, _codes(parts[0]))
        case int() | float():
            return number_formats.number(value, number_format)
    return _text(str(value), parts)


def _text(text: str, parts: list[Section]) -> str:
    section = parts[-1]
    if (at := section.bare.find("@")) >= 0:
        text = section.text(0, at) + text + section.text(at + 1)
    elif len(parts) == 4 and "general" not in section.bare.lower():
        text = section.text()
    return " ".join(text.split())


@lru_cache(maxsize=1024)
def _codes(section: Section) -> dict[str, re.Match[str]]:
    """The codes in a format, by their letter. Here "n" stands for minutes, and "w" for the day of the week."""
    found = [] if "general" in section.bare.lower() else list(_CODE.finditer(section.bare))
    letters = [code[0].lower().lstrip("[")[0].replace("e", "y") for code in found]
    codes = {}
    for at, (letter, code) in enumerate(zip(letters, found, strict=True)):
        beside_clock = letters[at - 1 : at] == ["h"] or letters[at + 1 : at + 2] == ["s"]
        if letter == "m" and (code[0].startswith("[") or (beside_clock and len(code[0]) < 3)):
            codes["n"] = code
        else:
            codes["w" if letter == "d" and len(code[0]) > 2 else letter] = code
    return codes


def _moment(value: datetime, section: Section) -> str:
    """Only the parts that the format shows. A birthday typed as `3 May` is stored with the current year."""
    codes = _codes(section)
    shown = {letter: codes[letter] for letter in codes if letter in "ymdw"}
    clock = _clock(value.time(), codes) if not codes or codes.keys() & _SECONDS.keys() else ""
    if not codes or shown.keys() >= {"y", "m", "d"}:
        # ISO order, because 01/02 means two different days.
        return f"{value.date().isoformat()} {clock if value.time() != time() else ''}".rstrip()
    if not shown:
        return clock
    names = {"w": calendar.day_name[value.weekday()], "d": value.day, "m": calendar.month_name[value.month]}
    names["y"] = value.year
    if len(shown) > 1 and not re.search(r"[^\W\d]", re.sub(_CODE, "", section.text())):
        return " ".join([*(str(name) for letter, name in names.items() if letter in shown), clock]).rstrip()
    # The format has words of its own, as `"FY"yy` has.
    text, end = "", 0
    for letter, code in shown.items():
        short = {"y": value.year % 100, "m": value.month, "d": value.day}.get(letter) if len(code[0]) < 3 else None
        text += section.text(end, code.start()) + str(names[letter] if short is None else short).zfill(len(code[0]) % 3)
        end = code.end()
    rest = min((code.start() for code in codes.values() if code.start() >= end), default=None)
    return " ".join(f"{text}{section.text(end, rest)} {clock}".split())


def _clock(moment: time, codes: dict[str, re.Match[str]]) -> str:
    if "n" in codes and "h" not in codes:
        return f"{moment.minute:02}:{_seconds(moment.second + moment.microsecond / 1e6, codes)}"
    seconds = f":{moment.second:02}" if moment.second and ("s" in codes or not codes) else ""
    if "a" in codes:
        return f"{moment.hour % 12 or 12}:{moment.minute:02}{seconds} {'AM' if moment.hour < 12 else 'PM'}"
    return f"{moment.hour:02}:{moment.minute:02}{seconds}"


def _duration(value: timedelta, codes: dict[str, re.Match[str]]) -> str:
    first, *others = [letter for letter in _SECONDS if letter in codes] or _SECONDS
    has_fraction = "s" in codes and "." in codes["s"][0]
    count, rest = divmod(round(abs(value.total_seconds()), 3 if has_fraction else 0), _SECONDS[first])
    parts = [_seconds(rest % 60, codes) if letter == "s" else f"{int(rest // 60):02}" for letter in others]
    return ("-" if value < timedelta() else "") + ":".join([str(int(count)), *parts])


def _seconds(seconds: float, codes: dict[str, re.Match[str]]) -> str:
    places = codes["s"][0].count("0") if "s" in codes else 0
    return f"{seconds:0{places + 3}.{places}f}" if places else f"{int(seconds):02}"
