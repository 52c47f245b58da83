"""The value of a number, in digits or in words."""

import re
from fractions import Fraction

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NTH = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth
    fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"""
ORDINALS = {word: value for value, word in enumerate(_NTH.split(), start=1)} | {"thirtieth": 30}
_VALUES = (
    {word: value for value, word in enumerate(_SMALL.split())}
    | {word: 10 * value for value, word in enumerate(_TENS.split(), start=2)}
    | ORDINALS
)
SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}

_BELOW_100 = (
    rf"(?:(?:{'|'.join(_TENS.split())})(?:[ -](?:{'|'.join(_SMALL.split()[1:10])})|-(?:{'|'.join(_NTH.split()[:9])}))?"
    rf"|{'|'.join(_SMALL.split())})\b"
)
_SCALE = rf"(?:{'|'.join(SCALES)})\b"
_SPELLED = rf"(?:{_BELOW_100}|{_SCALE})(?:[ -]{_SCALE}(?:(?: and)? {_BELOW_100})?){{0,4}}"
_DIGITS = r"(?:[0-9]{1,3}(?:,[0-9]{2,3}){0,5},[0-9]{3}(?![0-9])|[0-9]{1,40})(?:\.[0-9]{1,20})?"
NUMERAL = rf"(?:{_DIGITS}(?:[ -]{_SCALE})?|{_SPELLED})"


def value_of(numeral: str) -> Fraction:
    total = group = Fraction(0)
    for part in re.split(r"[ -]", numeral.lower().replace(",", "")):
        if part in SCALES:
            group = (group or Fraction(1)) * SCALES[part]
            if SCALES[part] >= 1000:
                total, group = total + group, Fraction(0)
        elif part != "and":
            group += _VALUES[part] if part in _VALUES else Fraction(part)
    return total + group
