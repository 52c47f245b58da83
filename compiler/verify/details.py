"""Finds a figure, date, address, identifier or person that a sentence has and its evidence lacks.

This is all that code can know for certain. Whether the sentence means what its evidence means is for the judge.
"""

import re
from collections.abc import Iterable
from decimal import Decimal

from compiler.verify.dates import read_dates, read_times
from compiler.verify.figures import plain, read_figures
from compiler.verify.known_values import KnownValues
from text.naming.names import RARE
from text.words import URL, WORD, commonness, fold, terms, words

# In ASCII mode, so that an address ends where Chinese or Japanese text goes on without a space.
_ADDRESS = re.compile(
    rf"{URL.pattern}"
    r"|(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}"
    r"|(?<![\w.-])(?:[\w-]{1,63}\.){1,8}(?:com|org|net|gov|edu|mil|io|dev|ai|co|app|example)\b"
    r"(?:/(?:[^\s<>]*[^\s<>.,;:!?)\]'\"])?)?"
    r"|(?<![\w&#])#(?=\d{0,9}[^\W\d])\w(?:[\w-]*\w)?",
    re.ASCII,
)
_ADDRESS_END = re.compile(r"\||\]\(|[\u3000-\u9fff\uac00-\ud7af“”„«»]")
# A ticket or a form, a version, and a hash.
_IDENTIFIER = re.compile(
    r"\b(?:(?P<prefix>[A-Z]{2,10})-(?P<number>\d{1,12})"
    r"|v?(?P<version>\d{1,3}\.\d{1,2}(?:\.\d{1,3}){1,2})(?!\.\d)"
    r"|(?=[0-9a-f]{7,64}\b)[a-f]*\d+[a-f]+\d\w*)\b",
    re.ASCII,
)
# "Q3" or "P1" may stand for words, such as "July to September" or "top priority".
_SHORT_CODE = re.compile(r"\b[a-z]\d\b|\bfy ?\d\d\b", re.ASCII)


def unknown_detail(sentence: str, known: KnownValues, people: Iterable[str] = ()) -> str | None:
    """Why the sentence cannot rest on this evidence, or None. `people` are full names that it might misuse."""
    text = _ADDRESS_END.sub(r" \g<0> ", plain(sentence)) if _ADDRESS.search(sentence) else plain(sentence)
    if address := _unknown_address(text, known):
        return f"the address {address[:80]} is not in the evidence"
    text = _ADDRESS.sub(";", text)
    for match in _IDENTIFIER.finditer(text):
        if not _has_identifier(match, known):
            return f"the identifier {match[0]} is not in the evidence"
    return _unknown_value(fold(_IDENTIFIER.sub(";", text)), known) or _unknown_person(text, known, people)


def has_details_of(text: str, others: Iterable[str]) -> bool:
    """Whether the others have all its details. This is for where no judge follows, so small numbers and names count."""
    known = KnownValues(others)
    digits = re.findall(r"(?<![\w.,:/-])[012](?![\w:/-]|[.,]\d)", plain(text))
    names = (word[0] for word in WORD.finditer(text) if word[0][0].isupper() and _may_be_name(word))
    return (
        unknown_detail(text, known) is None
        and all(known.has_number(Decimal(digit)) for digit in digits)
        and set(terms(known.text)).issuperset(terms(" ".join(names)))
    )


def _may_be_name(word: re.Match[str]) -> bool:
    opens = word.string[: word.start()].rstrip(" \"“'(")[-1:] in ("", ".", ":", ";", "?", "!")
    return word[0].isalpha() and (not opens or commonness(word[0]) < RARE)


def _unknown_address(text: str, known: KnownValues) -> str | None:
    addresses = {_normal(address) for address in _ADDRESS.findall(_ADDRESS_END.sub(" ", known.original))}
    addresses |= {re.split(r"[/?]", address)[0].rpartition("@")[2] for address in addresses}
    # A channel's name often comes without its sign.
    addresses |= {"#" + name for name in re.findall(r"\w[\w-]*", known.original.lower(), re.ASCII)}
    for address in _ADDRESS.findall(text):
        # German joins a channel's name to the next word: "#ops-Kanal".
        if {_normal(address), _normal(re.sub(r"^(#.+)-[A-Z][a-z]+$", r"\1", address))}.isdisjoint(addresses):
            return str(address)
    return None


def _normal(address: str) -> str:
    host, slash, path = re.sub(r"^(?:https?://)?(?:www\.)?", "", address).removesuffix("'s").partition("/")
    return (host.lower() + slash + path).rstrip("/")


def _has_identifier(match: re.Match[str], known: KnownValues) -> bool:
    if match["number"]:
        # "Incident 204" may be INC-204, but ENG-204 is not.
        prefix, number = match["prefix"].lower(), match["number"].lstrip("0")
        return bool(re.search(rf"(?:{prefix}-?|(?<![a-z]-)(?<!\d))0*{number}(?!\d)", known.text))
    if match["version"]:
        days = (day for written in read_dates(match["version"]) for day in written.readings)
        return bool(re.search(rf"(?<!\d){re.escape(match['version'])}(?!\d)", known.text)) or any(
            map(known.has_day, days)
        )
    return match[0] in known.text


def _unknown_value(text: str, known: KnownValues) -> str | None:
    rest = list(text)
    for written in read_dates(text):
        if any(map(known.has_day, written.readings)):
            rest[written.start : written.end] = ";" * (written.end - written.start)
        elif written.certain:
            return f"the date {text[written.start : written.end].rstrip('.').title()} is not in the evidence"
    for clock in read_times(text):
        if not any(map(known.has_time, clock.minutes)):
            return f"the time {text[clock.start : clock.end]} is not in the evidence"
        rest[clock.start : clock.end] = ";" * (clock.end - clock.start)
    for figure in read_figures(_SHORT_CODE.sub(";", "".join(rest))):
        if not known.has_figure(figure):
            return f"the figure {figure.text} is not in the evidence"
    return None


def _unknown_person(text: str, known: KnownValues, people: Iterable[str]) -> str | None:
    for person in sorted(people):
        names = words(person)
        # One of the names is enough: whether "Ana" is this Ana is for the judge.
        if len(names) > 1 and person in text and not any(name in known.text for name in names):
            return f"{person} is not in the evidence"
    return None
