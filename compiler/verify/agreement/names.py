"""Whether the people, products, places and acronyms of a sentence are in the evidence."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

from compiler.verify.agreement.common_words import is_ordinary, may_name
from compiler.verify.agreement.normalize import listed
from compiler.verify.agreement.numerals import NUMERAL
from compiler.verify.agreement.units import UNITS
from text.word_lists import ARTICLES, FUNCTION_WORDS
from text.words import WORD, commonness, fold, stem

_OPENING = re.compile(r"[.!?:;\n\"(\[|—•]| - | '")
_DOTTED = re.compile(r"\b(?:[A-Z]\.){2,6}")
_POSSESSIVE = "\ue001"
_NO_NAMES = listed("i am pm ok id ids mr mrs ms dr tv faq pdf url q fy")
_SPEECH = listed(
    """said says asked asks thinks thought thanked suggested suggests noted recommends recommended likes wants wanted
    met told wrote believes announced proposed shared offered plans planned approves approved owns leads signs"""
)
_AUXILIARIES = listed("is was has had does did can cannot will would must should may could")
_LINKS = listed("and or to in for of on at with")
_ALIASES = (
    ("us", "usa", "united states", "american"),
    ("uk", "united kingdom", "britain"),
    ("ceo", "chief executive"),
    ("et", "est", "edt", "eastern time", "eastern"),
    ("ct", "cst", "cdt", "central time"),
    ("pt", "pst", "pdt", "pacific time"),
    ("hr", "human resources"),
    ("st", "street"),
    ("ave", "avenue"),
    ("dept", "department"),
    ("nyc", "new york city"),
)


@dataclass(frozen=True, kw_only=True)
class _Word:
    text: str
    key: str
    gap: str  # what stands between it and the word before
    opens: bool

    @property
    def capital(self) -> bool:
        return self.text != self.text.lower()

    @property
    def personal(self) -> bool:
        return self.text.istitle() and len(self.key) > 1 and not is_ordinary(self.key)

    @property
    def named(self) -> bool:
        return self.personal or (self.capital and self.key != "i" and not (self.opens and self.text.istitle()))


def unknown_name(sentence: str, evidence: str, *, label: bool = False) -> str | None:
    ours, theirs = _read(sentence), _read(evidence)
    known = _spellings(theirs)
    initials = "".join(word.key[0] for word in theirs[:5000] if word.key not in FUNCTION_WORDS)
    present = {word.key for word in ours}
    missing = [(a, b) for a, b in pairwise([*theirs, *theirs[:1]]) if a.named and a.key not in present][:100]
    for index, word in enumerate(ours):
        if not word.capital or _is_known(word, known) or _is_common(word):
            continue
        if word.text.removesuffix("s").isupper():
            if len(word.key) > 1 and word.text.removesuffix("s").lower() in initials:
                continue
            if label and len(word.key) > 4 and is_ordinary(word.key):
                continue
        elif (word.opens or label) and word.text.istitle():
            following = ours[index + 1 : index + 3]
            prefix = bool(following) and following[0].gap == "-" and not following[0].capital
            if prefix or (is_ordinary(word.key) and (label or not _acts(word, following, missing))):
                continue
        # "Data Jam" for "datajam".
        pairs = (ours[max(0, index - 1) : index + 1], ours[index : index + 2])
        if not any("".join(part.key for part in pair) in known for pair in pairs):
            return f"the name {word.text[:60]} is not in the evidence"
    return _mixed(ours, theirs) or (None if label else _displaced(ours, theirs))


def _acts(word: _Word, following: list[_Word], missing: list[tuple[_Word, _Word]]) -> bool:
    """Whether an ordinary word stands where a name would. `missing` pairs each name left out with the word after it."""
    if not following or not may_name(word.key):
        return False
    second = following[0]
    if second.gap == " " and second.key in _SPEECH:
        return True
    if second.capital and any(second.key == after.key and after.gap == " " for _, after in missing):
        return True
    verb = second.key in _AUXILIARIES or second.key.endswith("ed")
    verb |= second.key.endswith("s") and any(third.key in ARTICLES for third in following[1:])
    return bool(missing) and commonness(word.key) < 4.2 and (_POSSESSIVE in second.gap or (verb and second.gap == " "))


def _read(text: str) -> list[_Word]:
    text = re.sub(
        r"(?<=\w)'(?:s|ll|re|ve|d|m)\b|n't\b", _POSSESSIVE, _DOTTED.sub(lambda m: m[0].replace(".", ""), text)
    )
    found: list[_Word] = []
    end = 0
    for match in WORD.finditer(text):
        gap, end = text[end : match.start()], match.end()
        # Digits are the business of figures.
        letters = re.sub(r"\d", "", match[0])
        if (key := fold(letters)[:60]) and not (match[0][0].isdigit() and len(letters) < 3):
            opens = not match.start() or (not found and not gap[-2:-1].isalnum()) or bool(_OPENING.search(gap))
            found.append(_Word(text=letters, key=key, gap=gap, opens=opens))
    return found


def _spellings(found: list[_Word]) -> set[str]:
    keys = [word.key for word in found]
    known = {"".join(keys[at : at + size]) for at in range(len(keys)) for size in (1, 2, 3)}
    known |= {key.removesuffix("s") for key in keys} | {key.removesuffix("js") for key in keys}
    known |= {stem(key) for key in keys if is_ordinary(key)}
    text = f" {' '.join(word.key for word in found if word.text != 'us')} "
    for group in _ALIASES:
        if any(f" {alias} " in text for alias in group):
            known.update(" ".join(group).split())
    return known


def _is_known(word: _Word, known: set[str]) -> bool:
    key = word.key
    return key in known or key.removesuffix("s") in known or (is_ordinary(key) and stem(key) in known)


def _is_common(word: _Word) -> bool:
    if word.key in FUNCTION_WORDS:
        return word.key == "a" or word.key == "i" or (word.text.istitle() and (word.opens or word.key != "will"))
    return word.key in _NO_NAMES or word.key in UNITS or bool(re.fullmatch(NUMERAL, word.key))


def _pairs(found: list[_Word]) -> list[tuple[_Word, _Word]]:
    return [(a, b) for a, b in pairwise(found) if b.gap == " " and a.text.istitle() and b.text.istitle()]


def _mixed(ours: list[_Word], theirs: list[_Word]) -> str | None:
    """One person's first name with another's surname."""
    together = {
        frozenset((a.key, b.key))
        for step in (1, 2)
        for a, b in zip(theirs, theirs[step:], strict=False)
        if b.gap in (" ", ", ", ".", "-", ". ")
    }
    people = [(a.key, b.key) for a, b in _pairs(theirs) if a.personal]
    firsts, surnames = {a for a, _ in people}, {b for _, b in people}
    for a, b in _pairs(ours):
        if not a.personal or frozenset((a.key, b.key)) in together:
            continue
        taken = b.key in surnames and (b.personal or a.key in firsts)
        if taken or (a.key in firsts and b.personal and b.key not in firsts):
            return f"the name {a.text} {b.text} is not in the evidence"
    return None


def _roles(found: list[_Word]) -> list[tuple[list[_Word], tuple[str, ...]]]:
    """Each run of capitalised words, with the words that follow it in its clause."""
    roles = []
    run: list[_Word] = []
    for index, word in enumerate(found):
        if word.capital and word.key not in FUNCTION_WORDS:
            run = [*run[-5:], word] if word.gap in (" ", ", ", " @", ", @") else [word]
        elif not (run and word.key in ("and", "or") and found[index + 1 : index + 2] and found[index + 1].capital):
            rest = found[index : index + 3]
            if run and len(rest) == 3 and all(part.gap == " " for part in rest) and word.key not in _LINKS:
                roles.append((run, tuple(stem(part.key) for part in rest)))
            run = []
    return roles


def _displaced(ours: list[_Word], theirs: list[_Word]) -> str | None:
    """A name doing what, word for word, another does in the evidence."""
    doers: dict[tuple[str, ...], set[str]] = defaultdict(set)
    named = set()
    for run, deed in _roles(theirs):
        doers[deed] |= {word.key for word in run}
        if any(word.personal for word in run):
            named.add(deed)
    present = {word.key for word in ours}
    for run, deed in _roles(ours):
        keys = {word.key for word in run}
        if deed not in named or keys & doers[deed] or all(part in FUNCTION_WORDS for part in deed):
            continue
        general = run[-1].key.endswith("s") or run[-1].key in ("staff", "people")
        if any(word.personal for word in run) or not (general or doers[deed] & present):
            return f"the evidence says this of another name than {run[-1].text}"
    return None
