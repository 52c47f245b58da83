"""Reads a table's cells as amounts or dates. What one cell leaves open, such as 1.200, its column decides."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal

_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩₽₺₪₫฿]|(?:USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|BRL|MXN|ZAR|SGD)) ?"
_AMOUNT = re.compile(
    rf"(?P<sign>[-−+]?) ?(?P<currency>{_CURRENCY})?(?P<inner_sign>[-−]?)(?P<digits>[\d.,'’ ]{{0,40}}\d)"
    r" ?(?P<unit>%|[$€£¥₹₩₽₺₪₫฿]|[^\W\d_]{1,12})?"
)
_BRACKETED = re.compile(rf"({_CURRENCY})?\((.*)\)( ?%| ?{_CURRENCY})?")  # as accountants write a loss
_SCALES = {"k": 3, "m": 6, "mn": 6, "million": 6, "b": 9, "bn": 9, "billion": 9}
# By decimal mark. Groups of two are Indian.
_DIGITS = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}([,'’ ]\d{2,3})*[,'’ ]\d{3})(\.\d+)?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}([.'’ ]\d{3})+)(,\d+)?"),
}
_ISO_DATE = re.compile(r"(\d{4})[-/](\d\d?)[-/](\d\d?)([ T]\d\d?:\d\d.*)?")
_SHORT_DATE = re.compile(r"(\d\d?)([./-])(\d\d?)\2(\d{4})( \d\d?:\d\d.*)?")
_WRITTEN_DATES = ("%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y", "%d-%b-%Y", "%d-%b-%y")
_MONTHS = ("%Y-%m", "%B %Y", "%b %Y")


@dataclass(frozen=True, slots=True)
class Amount:
    number: Decimal
    unit: str = ""  # a currency, "%" or a word

    def __str__(self) -> str:
        digits = f"{abs(self.number):,f}"
        if "." in digits:
            digits = digits.rstrip("0").rstrip(".")
        sign = "-" if self.number < 0 else ""
        if re.fullmatch(_CURRENCY, self.unit) and not self.unit.isalpha():
            return f"{sign}{self.unit}{digits}{'0' if digits[-2:-1] == '.' else ''}"
        return f"{sign}{digits}{self.unit}" if self.unit in ("", "%") else f"{sign}{digits} {self.unit}"


def decimal_mark(cells: Collection[str]) -> str:
    """A comma only if more cells can be read that way. So 1,200 alone is twelve hundred."""
    marked = [cell for cell in cells if "," in cell or cell.count(".") > 1]
    return max(".,", key=lambda mark: sum(amount(cell, mark) is not None for cell in marked))


def amount(cell: str, mark: str = ".") -> Amount | None:
    text = " ".join(cell.split())
    bracketed = _BRACKETED.fullmatch(text)
    match = _AMOUNT.fullmatch("".join(bracketed.groups("")) if bracketed else text)
    if not match or not _DIGITS[mark].fullmatch(match["digits"]):
        return None
    number = Decimal(re.sub(rf"[^\d{mark}]", "", match["digits"]).replace(",", "."))
    currency, unit = (match["currency"] or "").strip(), match["unit"] or ""
    # Without a currency, 5m may be metres or minutes.
    if currency and unit.lower() in _SCALES:
        number, unit = number.scaleb(_SCALES[unit.lower()]), ""
    if currency and unit:
        return None
    negative = bracketed or match["sign"] in ("-", "−") or match["inner_sign"]
    return Amount(-number if negative else number, currency or unit)


def is_day_first(cells: Collection[str]) -> bool | None:
    """Whether 03/04/2026 is in April. None if no cell of the column tells."""
    matches = [match for cell in cells if (match := _SHORT_DATE.fullmatch(cell))]
    day_first = any(int(match[1]) > 12 or match[2] == "." for match in matches)
    month_first = any(int(match[3]) > 12 for match in matches)
    return None if day_first == month_first else day_first


def iso_date(cell: str, *, day_first: bool | None = None) -> str | None:
    """A day as YYYY-MM-DD, or a month as YYYY-MM."""
    with suppress(ValueError):
        if match := _ISO_DATE.fullmatch(cell):
            return date(int(match[1]), int(match[2]), int(match[3])).isoformat()
        if (match := _SHORT_DATE.fullmatch(cell)) and (day_first is not None or match[1] == match[3]):
            day, month = (match[1], match[3]) if day_first else (match[3], match[1])
            return date(int(match[4]), int(month), int(day)).isoformat()
    if len(cell) <= 20 and re.search(r"\d{4}|-\d\d$", cell):
        for layout in (*_WRITTEN_DATES, *_MONTHS):
            with suppress(ValueError):
                read = datetime.strptime(cell.replace(",", ""), layout).date().isoformat()  # noqa: DTZ007
                return read[:7] if layout in _MONTHS else read
    return None
