"""Units and currencies, their spellings, and the exact conversions between them."""

import re
from fractions import Fraction

# The first spelling names the unit. A plural in -s is implied.
_SPELLINGS = """
    $ dollar usd buck us$ | € euro eur | £ pound gbp lb | ¥ yen jpy | ₹ rupee inr | cad c$ | aud a$ | chf franc | cent ¢
    | % percent pct percentage | millisecond ms | second sec s | minute min | hour hr h | day workday weekday night d
    | week wk | fortnight | month mo | quarter | year yr | decade
    | mm millimetre millimeter | cm centimetre centimeter | metre meter m | km kilometre kilometer | mile mi
    | inch inches | foot feet ft | gram g | kg kilogram kilo | tonne ton | ounce oz | litre liter | ml | gallon
    | byte | kb kilobyte | mb megabyte | gb gigabyte gig | tb terabyte | volt v | watt w | kw kilowatt | kwh | amp
    | newton n | hz hertz | khz | mhz | ghz | mph | kph | degree ° | celsius °c | fahrenheit °f | times x
"""
UNITS = {
    spelling + ending: line.split()[0]
    for line in _SPELLINGS.split("|")
    for spelling in line.split()
    for ending in (("", "s") if len(spelling) > 1 else ("",))
}
CURRENCIES = frozenset(("$", "€", "£", "¥", "₹", "cad", "aud", "chf"))
DURATIONS = frozenset(("second", "minute", "hour", "day", "week", "fortnight", "month", "quarter", "year", "decade"))
_SIZES = (
    {"millisecond": 1, "second": 1000, "minute": 60_000, "hour": 3_600_000, "day": 86_400_000}
    | {"week": 604_800_000, "fortnight": 1_209_600_000},
    {"month": 1, "quarter": 3, "year": 12, "decade": 120},
    {"mm": 1, "cm": 10, "metre": 1000, "km": 10**6},
    {"gram": 1, "kg": 1000},
    {"cent": 1, "$": 100},
)
_ADVERBS = {
    "hourly": "hour",
    "daily": "day",
    "nightly": "night",
    "overnight": "night",
    "tonight": "night",
    "diem": "day",
    "weekly": "week",
    "biweekly": "fortnight",
    "fortnightly": "fortnight",
    "monthly": "month",
    "quarterly": "quarter",
    "yearly": "year",
    "annual": "year",
    "annually": "year",
    "annum": "year",
}
_SPAN = r"(?<=per )second|minute|hour|day|night|week|month|quarter|year"
_RATE = re.compile(
    r"(?:\b(?:per|an?|each|every|first|last|next|same|this|of the)[ -]|/ ?)"
    rf"(?:(?:calendar|fiscal|working|work|business) )?({_SPAN})\b|\b({'|'.join(_ADVERBS)})\b"
)


def in_base_unit(value: Fraction, unit: str) -> tuple[Fraction, str]:
    for sizes in _SIZES:
        if unit in sizes:
            return value * sizes[unit], next(iter(sizes))
    return value, unit


def changed_period(sentence: str, evidence: str) -> str | None:
    """Finds "$600 a month" where the evidence has "$600 a year"."""
    sentence, evidence = sentence.lower(), evidence.lower()
    if _rates(evidence).keys() - _spans(sentence):
        known = _spans(evidence)
        for span, wording in _rates(sentence).items():
            if span not in known:
                return f'the period "{wording}" is not in the evidence'
    return None


def _rates(text: str) -> dict[str, str]:
    return {match[1] or _ADVERBS[match[2]]: match[0] for match in _RATE.finditer(text)}


def _spans(text: str) -> set[str]:
    found = {*_rates(text), *re.findall(rf"\b(?:work)?({_SPAN})s?\b", text)}
    if found & {"week", "fortnight"} and re.search(r"\b(?:two|2|other|second)\b", text):
        found |= {"week", "fortnight"}
    return found
