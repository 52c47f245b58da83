"""Takes the name of a file, a folder or a document apart into its subject and its marks, such as "v2" and "OLD"."""

import calendar
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

from compiler.verify.dates import read_dates
from schema.versions import Period, Stage
from text.words import fold, words

NUMBER = r"\d{1,3}(?:\.\d{1,3}){0,3}(?!\d)"
_VERSION = re.compile(
    rf"(?i)(?:\b(?:version|ver|revision|rev|edition|issue(?= ?\d+\.\d))\.? ?|\bv\.? ?"
    rf"|(?<=[a-z]{{3}})(?-i:V|v(?=\d+$)))({NUMBER}[a-z]?)\b"
    r"|\b(?:version |revision |rev\.? ?|rev-)([a-z])\b|\b(\d{1,2})(?:st|nd|rd|th) (?:edition|revision|version)\b"
)
_STAGES: dict[Stage, str] = {
    "old": r"old|older|archived?|archiv|obsolete|superseded|deprecated|retired|outdated|expired|withdrawn|previous"
    r"|backup|bak|veraltet|ancien(?:ne)?|obsoleto",
    "draft": r"draft|wip|proposed|unapproved|redline|for review|for comment|entwurf|brouillon|borrador",
    "final": r"final|approved|signed|current|latest|new|updated|revised|published|use this(?: one)?",
}
_STAGE = re.compile(
    rf"(?i)\b(?:{'|'.join(f'(?P<{stage}>{forms})' for stage, forms in _STAGES.items())})(?P<count> ?\d)?(?: version)?\b"
)
_UNUSABLE = re.compile(r"(?i)\b(?:do ?not|don['’]?t) use\b")
_COPY = re.compile(
    r"(?i)^(?:(?:copy|kopie|copie|copia) (?:\(\d+\) )?(?:of|von|de) )+|\(\d{1,2}\)|\([^()]*conflicted copy[^()]*\)"
    r"|\b(?:copy|kopie|copie|copia)(?: \d{1,2})?(?=[ )]*(?:\(\d+\))?$| - )|\bdo not edit\b"
)
_EDITS = re.compile(r"\b[A-Z]{2,3} (?i:edits|comments)\b|\((?:\w+(?:['’]s)? )(?i:edits|comments)\)")
_COMPACT_DAY = re.compile(r"(?<!\d)((?:19|20)\d\d)[ ]?([01]\d)[ ]?([0-3]\d)(?!\d)")
_YEAR = re.compile(r"(?i)(?:\bFY ?|(?<![\d.]))((?:19|20)\d\d)(?:[-/–](?:20)?\d\d)?(?!\d)")
_FOLDER_FILLER = frozenset(["version", "versions", "docs", "documents", "files", "stuff", "z", "zz", "zzz", "x", "and"])
_FOLDER_STAGES: dict[str, Stage] = {"archives": "old", "backups": "old", "drafts": "draft"}
_APART = "-–—:,()[]|"


@dataclass(frozen=True, kw_only=True)
class Name:
    subject: str
    number: tuple[int, ...] = ()
    stage: Stage | None = None
    is_copy: bool = False
    period: Period | None = None


def read(name: str, title: Collection[str] | None = None) -> Name:
    """`title` has the words of the document's own title. Any other word of its file's name may be a mark."""
    text, edited = _EDITS.subn("|", name.replace("_", " "))
    text, copied = _COPY.subn("|", text)
    text, unusable = _UNUSABLE.subn("|", text)
    number = next(iter(numbers_in(text)), ())
    text, period = _without_date(_VERSION.sub("|", text))
    stages: set[str | None] = {"old" if unusable else None, "draft" if edited else None}
    while mark := next((found for found in _STAGE.finditer(text) if _is_mark(found, title)), None):
        stages.update(stage for stage in _STAGES if mark[stage])
        number = number or number_of(mark["count"] or "")
        text = f"{text[: mark.start()]}|{text[mark.end() :]}"
    return Name(
        subject=" ".join(re.sub(r"[(\[][\s|,-]*[)\]]|[\s,:–—-]*\|[\s,:|–—-]*", " ", text).split()).strip(" ,:-–—."),
        number=number,
        stage=next((stage for stage in _STAGES if stage in stages), None),
        is_copy=bool(copied),
        period=period,
    )


def _is_mark(found: re.Match[str], title: Collection[str] | None) -> bool:
    """ "Old" is a mark in "Parking (old)", and not in "Old Street office" or "New starters"."""
    before, after = found.string[: found.start()], found.string[found.end() :]
    if title is not None and words(found[0])[0] not in title:
        return True
    if not words(before + after):
        return False
    opens = not before.strip() or before.rstrip()[-1] in _APART
    closes = not after.strip() or (after.lstrip()[0] in _APART and not re.match(r"-\w", after))
    shouted = found[0].isupper() and not found.string.isupper()
    is_last = closes and not re.search(r"(?i)\b(?:an?|the|is|s|to|get|first)[ -]$", before)
    return shouted or (opens and closes) or is_last or (opens and found[0].lower() == "draft")


@lru_cache(maxsize=4096)
def of_folder(name: str) -> Name:
    """A folder such as "Old versions" or "2025" has no subject. "Archived policies" is marked, and has one."""
    found = read(name, ())
    rest = [word for word in words(found.subject) if word not in _FOLDER_FILLER and not word.isdigit()]
    stage = found.stage or next(filter(None, map(_FOLDER_STAGES.get, rest)), None)
    rest = [word for word in rest if word not in _FOLDER_STAGES]
    if not rest and (stage or found.number or found.period or "version" in fold(name)):
        return Name(subject="", number=found.number, stage=stage, period=found.period)
    if stage == "old" and (rest == ["policies"] or re.search(r"(?i)\b(archived|superseded|obsolete)\b", name)):
        return Name(subject=" ".join(rest), stage=stage)
    plain = read(name)
    return plain if plain.stage in ("old", "draft") and not re.match(r"(?i)draft \w", name) else Name(subject=name)


def numbers_in(text: str) -> list[tuple[int, ...]]:
    return [number_of(found[1] or found[2] or found[3]) for found in _VERSION.finditer(text)]


def number_of(text: str) -> tuple[int, ...]:
    """Letters count from 1, and "2.0" is "2"."""
    parts = [int(part) if part.isdigit() else ord(part) - 96 for part in re.findall(r"\d+|[a-z]", text.lower())]
    while len(parts) > 1 and not parts[-1]:
        parts.pop()
    return tuple(parts)


def _without_date(text: str) -> tuple[str, Period | None]:
    text = _COMPACT_DAY.sub(r"\1-\2-\3", text)
    for start, end, period in periods(text):
        return f"{text[:start]}|{text[end:]}", period
    return text, None


def periods(text: str) -> Iterator[tuple[int, int, Period]]:
    """Each date that has a year, with its start and end. Bare years come last."""
    if not re.search(r"(?:19|20)\d\d", text):
        return
    # Letter by letter, so that offsets stay. A hyphen beside a word stands for a space.
    folded = re.sub(r"(?<=[a-z])-|-(?=[a-z])", " ", "".join(fold(letter)[:1] or " " for letter in text))
    for written in sorted(read_dates(folded), key=lambda written: written.start):
        days: list[date] = []
        for day in written.readings:
            with suppress(ValueError):
                if day.year:
                    last = day.day or calendar.monthrange(day.year, day.month)[1]
                    days += [date(day.year, day.month, day.day or 1), date(day.year, day.month, last)]
        if days:
            yield written.start, written.end, Period(min(days), max(days))
    for year in _YEAR.finditer(text):
        yield year.start(), year.end(), Period(date(int(year[1]), 1, 1), date(int(year[1]), 12, 31))
