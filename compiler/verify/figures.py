"""Reads the numbers in a text of any language. Where a number can be read in two ways, both are kept."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from compiler.verify import vocabulary
from text.words import UNSPACED, fold, superscripts_apart

# A figure with trailing zeros may stand for a value that is this far from it, as a share of the value.
MAX_ROUNDING = Decimal("0.05")
_MARKS = str.maketrans("’‘ʼ–—‑‐−⁄`*٫٬", "'''-----/  .,")
_FIGURE = re.compile(
    r"(?P<digits>\d{1,3}(?:[ ']\d{3}(?!\d)){1,6}(?:[.,]\d{1,20})?|\d{1,30}(?:[.,]\d{1,20}){0,8})"
    r"(?=[ -]?(?P<next>%|[^\W\d_]{1,20})|)"
)
# Chinese, Japanese and Korean write 46,000 as 4万6000 or 4万6千.
_MYRIAD = r"(\d[\d,]{0,4})([千百천백]?)([兆億亿억万萬만]?)"
_MYRIADS = re.compile(
    r"(?<![\d.,])(?:\d[\d,]{0,4}[千百천백]?[兆億亿억万萬만]){1,3}"
    r"(?:\d(?:,?\d){0,3}[千百천백]?[万萬만]?)?"
)
_MYRIAD_POWERS = {"": 0} | {
    sign: power for signs, power in {"百백": 2, "千천": 3, "万萬만": 4, "億亿억": 8, "兆": 12}.items() for sign in signs
}
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:([.,' ])\d{2,3}(?=\1))*[.,' ]\d{3}")


@dataclass(frozen=True, kw_only=True)
class Figure:
    text: str
    values: frozenset[Decimal]  # "24.000" is 24 or 24000
    scales: frozenset[int]  # what the word after it may multiply it by
    percent: bool

    @property
    def scaled(self) -> set[Decimal]:
        return {(value * scale).normalize() for value in self.values for scale in self.scales}

    @property
    def parts(self) -> list["Figure"]:
        """The separate numbers that it may be instead, as in "3,4,5" or "in week 12 300 came"."""
        pieces = re.split("[ ,]" if " " in self.text or not self.values else " ", self.text)
        pieces = self.text.split(".") if len(pieces) == 1 and not self.values else pieces
        return [figure for piece in pieces for figure in read_figures(piece)] if len(pieces) > 1 else []


def plain(text: str) -> str:
    """The form of a text that all comparisons read: ASCII digits, one kind of dash, and single spaces."""
    text = re.sub(r"(?<=\d)(?=[¼½¾])", " ", text.encode(errors="replace").decode())
    text = unicodedata.normalize("NFKC", superscripts_apart(text)).translate(_MARKS)
    text = re.sub(r"(?![0-9])\d", lambda digit: str(int(digit[0])), text)
    text = _MYRIADS.sub(_in_digits, text)
    return re.sub(r"[^\S\n]+", " ", re.sub(r"[\u00ad\u200b-\u200f\ufeff]", "", text)).strip()


def read_figures(text: str) -> Iterator[Figure]:
    for match in _FIGURE.finditer(text):
        word = fold(match["next"] or "")
        scales = vocabulary.scales().get(word[0] if UNSPACED.match(word) else word, ())
        values = frozenset(_values(match["digits"]))
        yield Figure(text=match["digits"], values=values, scales=frozenset(scales), percent=word == "%")


def rounds_to(value: Decimal, written: Decimal) -> bool:
    """Whether `written` is the value, or a fair rounding of it."""
    step = Decimal(1).scaleb(int(written.normalize().as_tuple().exponent))
    return abs(value - written) <= min(step / 2, MAX_ROUNDING * value)


def _in_digits(number: re.Match[str]) -> str:
    groups = re.findall(_MYRIAD, number[0])
    return str(sum(int(n.replace(",", "")) * 10 ** (_MYRIAD_POWERS[a] + _MYRIAD_POWERS[b]) for n, a, b in groups))


def _values(digits: str) -> Iterator[Decimal]:
    if _GROUPED.fullmatch(digits) or digits.isdigit():
        yield Decimal(re.sub(r"\D", "", digits))
    if decimal := re.fullmatch(r"(.+)([.,])(\d+)", digits):
        whole, mark, fraction = decimal.groups()
        if whole.isdigit() or (mark not in whole and _GROUPED.fullmatch(whole)):
            yield Decimal(re.sub(r"\D", "", whole) + "." + fraction)
