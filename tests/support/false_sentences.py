"""Makes false copies of a true sentence, to measure a checker that it knows nothing about."""

import re
from collections.abc import Sequence
from random import Random

MONTHS = "January February March April May June July August September October November December"
WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
COUNTS = "one two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty fifty sixty ninety"
ORDINALS = "first second third fourth fifth sixth"
UNITS = (
    "second minute hour day week month year",
    "dollar euro pound",
    "mile kilometre metre",
    "kg mg",
    "mm cm km",
    "KB MB GB TB",
)

Edit = tuple[int, int, str]


def _either(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


_MONTH = _either(MONTHS)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"\b(?:\d{{4}}-\d\d-\d\d|\d\d?/\d\d?/\d{{2,4}}|{_DAY} {_MONTH}|{_MONTH} {_DAY}|(?<![$€£])(?:19|20)\d\d)\b"
)
_ADDRESS = re.compile(r"https?://\S+|\S+@\S+|#[\w-]+")
_REMOVALS = (
    (r"\b(?:cannot|can['’]t)\b", "can"),
    (r"\bwon['’]t\b", "will"),
    (r"(?<=\w)n['’]t\b", ""),
    (r"(?<! or) not\b(?! only| just| limited to)(?: yet)?", ""),
    (r" (?:never|no longer)\b", ""),
    (r"\b(?:[Nn]obody|[Nn]o one)\b", "everyone"),
    (r"\b[Nn]o(?= (?!longer|matter|one\b|\w+ than)\w)", "some"),
    (r"\bwithout\b", "with"),
)
_AUXILIARY = re.compile(
    r"\b(?:is|are|was|were|must|should|will|can|may|would|could|(?:has|have|had)(?= been| \w+ed\b))\b"
    r"(?! not|['’]t| no| never)"
)
_VERB = re.compile(
    r"\b(need|require|get|receive|use|cover|include|offer|provide|keep|run|lead|own|meet|take|pay|allow|recommend"
    r"|approve|sign|want|work|expire|cost|manage|handle|host|plan)(s?)(?= (?:an?|the|to|up|at|on|every|their|\d+)\b)"
)


def corrupt(sentence: str, names: Sequence[str], random: Random) -> dict[str, str]:
    """One false copy for each kind of corruption that the sentence gives room for."""
    # Of equal length, so that a place in one is the same place in the other.
    text = _hide(_ADDRESS, sentence)
    undated = _hide(_DATE, text)
    edits = {
        "number": _numbers(undated, random),
        "unit": _units(undated, random),
        "date": _dates(text, random),
        "name": _names(text, names, random),
        "negation": _negations(text),
    }
    copies = {}
    for kind, choices in edits.items():
        if choices:
            start, end, new = random.choice(choices)
            copies[kind] = sentence[:start] + (new[:1].upper() + new[1:] if start == 0 else new) + sentence[end:]
    return copies


def _hide(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda match: "_" * len(match[0]), text)


def _other(word: str, words: str, random: Random) -> str:
    return random.choice([other for other in words.split() if other.lower() != word.lower()])


def _ending(number: int) -> str:
    return "th" if 10 < number % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")


def _numbers(text: str, random: Random) -> list[Edit]:
    edits = []
    for match in re.finditer(r"(?<![\d:])(\d+(?:,\d{3})*)(st|nd|rd|th)?", text):
        old = int(match[1].replace(",", ""))
        step = 10 ** max(0, len(str(old)) - 2)
        clock = re.match(r":\d\d| ?[ap]\.?m\b", text[match.end() :])
        options = range(1, 13) if clock else (old + step, old + 2 * step, old + 5 * step, old - step, old * 2, old * 10)
        new = random.choice(
            [option for option in options if option > 0 and option != old and not (clock and option == old % 12)]
        )
        digits = f"{new:,}" if "," in match[1] else str(new).zfill(len(match[1]) if match[1][0] == "0" else 0)
        edits.append((*match.span(), digits + (_ending(new) if match[2] else "")))
    # "One of them" and "first, sign in" count nothing.
    counted = rf"(?<![Nn]o )(?<!the )\b(?!one (?:of|another)\b){_either(COUNTS)}(?=[ -]\w)"
    for pattern, words in (
        (counted, COUNTS),
        (rf"(?:(?<=the )|(?<=its )|(?<=every )){_either(ORDINALS)}(?= \w)", ORDINALS),
    ):
        edits += [(*match.span(), _other(match[0], words, random)) for match in re.finditer(pattern, text, re.I)]
    return edits + [(*match.span(), "three times") for match in re.finditer(r"\btwice\b", text)]


def _units(text: str, random: Random) -> list[Edit]:
    edits = [(*match.span(), _other(match[0], "$ € £", random)) for match in re.finditer(r"[$€£](?=\d)", text)]
    edits += [(*match.span(), " dollars") for match in re.finditer(r"(?<=\d)(?:%| percent\b)", text)]
    for match in re.finditer(r"(?:(?<=\d)|(?<=\d ))[ap](?=\.?m\b)", text, re.I):
        edits.append((*match.span(), match[0].translate(str.maketrans("apAP", "paPA"))))
    for units in UNITS:
        pattern = rf"(?:\d|\b{_either(COUNTS)}|\bper)[ -](?:(?:working|business|calendar) )?({_either(units)})s?\b"
        edits += [(*match.span(1), _other(match[1], units, random)) for match in re.finditer(pattern, text)]
    return edits


def _dates(text: str, random: Random) -> list[Edit]:
    edits = []
    for words in (MONTHS, WEEKDAYS):
        found = re.finditer(rf"\b{_either(words)}(?=s?\b)", text)
        edits += [(*match.span(), _other(match[0], words, random)) for match in found]
    for dated in _DATE.finditer(text):
        for part in re.finditer(r"(\d+)(st|nd|rd|th)?", dated[0]):
            old = int(part[1])
            options = (old - 1, old + 1, old + 2) if old > 31 else range(1, 13 if old <= 12 else 29)
            new = random.choice([option for option in options if option != old])
            digits = str(new).zfill(2 if "-" in dated[0] else 0) + (_ending(new) if part[2] else "")
            edits.append((dated.start() + part.start(), dated.start() + part.end(), digits))
    return edits


def _names(text: str, names: Sequence[str], random: Random) -> list[Edit]:
    # A name that shares a word with the sentence may be another name for the same thing.
    used = set(re.findall(r"\w+", text.lower()))
    others = [name for name in names if name.strip() and used.isdisjoint(re.findall(r"\w+", name.lower()))]
    spans = [match.span() for name in names if name.strip() for match in re.finditer(rf"\b{re.escape(name)}\b", text)]
    return [(start, end, random.choice(others)) for start, end in spans] if others else []


def _negations(text: str) -> list[Edit]:
    if removals := [(*match.span(), new) for pattern, new in _REMOVALS for match in re.finditer(pattern, text)]:
        return removals
    if auxiliaries := list(_AUXILIARY.finditer(text)):
        return [(*match.span(), "cannot" if match[0] == "can" else f"{match[0]} not") for match in auxiliaries]
    verbs = [match for match in _VERB.finditer(text) if not re.search(r"\b(?:to|the|an?|of) $", text[: match.start()])]
    return [(*match.span(), f"{'does' if match[2] else 'do'} not {match[1]}") for match in verbs[:1]]
