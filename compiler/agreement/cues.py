"""Cuts a text into clauses and finds the words that negate in each."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from compiler.agreement.text import listed
from compiler.vocabulary import FUNCTION_WORDS, NEGATIONS
from compiler.words import commonness, stem, words


class Force(Enum):
    PLAIN = auto()  # "not"
    IMPLIED = auto()  # "prohibited"
    FAINT = auto()  # "only": can stand for a negation, but asks for none


_PLAIN = NEGATIONS | listed("nobody nothing nowhere dont doesnt didnt isnt arent cant wont wasnt havent")
_IMPLIED = listed(
    """prohibited prohibits forbidden forbids banned bans barred disallowed excluded excludes optional exempt unable
    ineligible lacks refrain avoid stopped discontinued ceased"""
)
_FAINT = frozenset(
    stem(word)
    for word in _IMPLIED
    | listed(
        """only unless until except exception instead rather free stop end fail failure miss omit skip deny refuse
        reject decline prevent block restrict discourage voluntary absent absence regardless irrespective waive lose
        lost hardly rarely cancel cancelled remove drop against outside beyond solely exclusively alone yet still
        pending remain off out away empty zero broken down private confidential secret closed wrong hard difficult
        struggle trouble doubt separate different ignore disregard forfeit expire illegal impossible false nope
        withhold independent anonymous disable retire deprecate leave left other unlike little few"""
    )
)
_IDIOM = re.compile(
    r"\b(?:not (?:only|just)|(?:whether )?or not|no matter|not limited to|no doubt|no worries|if not(?=,)|no(?=\. ?\d)"
    r"|(?:do not|don't|never) (?:hesitate|forget|worry|be afraid|miss)|can(?:'t|not) wait|why not|not to mention"
    r"|(?:no|not)(?= \w+(?:er|ore|ess) than\b)|not to exceed|yes or no|(?:feel|are|is) free(?= to))\b"
)
_BREAK = re.compile(
    r"[;!?\n()—]|[.,:](?=\s)| -+ |(?=\b(?:and|but|because|although|though|while|whereas|if|when|unless|which|who|so"
    r"|since|however|without|where|as long as|provided)\b)"
)
_LIGHT = listed(
    "self re longer currently always necessarily really actually generally usually typically also able get got"
)
_FORMS = {
    form: group.split()[0]
    for group in (
        "need requir necessari mandatori oblig",
        "allow permit",
        "pay paid",
        "take taken took",
        "give given gave",
        "make made",
        "send sent",
        "keep kept",
        "know known knew",
        "see seen saw",
        "find found",
        "bring brought",
        "buy bought",
        "hold held",
        "write written wrote",
    )
    for form in group.split()
}


@dataclass(frozen=True, kw_only=True)
class Cue:
    word: str
    force: Force
    scope: tuple[str, ...]  # the stems that it negates, nearest first
    clause: int


@dataclass(frozen=True, kw_only=True)
class Reading:
    clauses: list[frozenset[str]]
    cues: list[Cue]
    words: frozenset[str]
    stems: frozenset[str]


def read_cues(text: str) -> Reading:
    text = re.sub(r"\bno[ -]one\b", "nobody", _IDIOM.sub(" ", text.lower()))
    # An aside does not end the clause: "must not, however, share".
    text = re.sub(r"\b(not|never|cannot),[^,.;]{1,40},", r"\1", text)
    text = re.sub(r"\bnon[- ](?=\w)", "non", text)
    # A table's answer negates its header.
    text = re.sub(r"(^|[;\n,])([^;\n:,]{1,80}): (?:no|none|false|n/a)(?=[;.\n]|$)", r"\1 not \2", text)
    clauses: list[frozenset[str]] = []
    cues: list[Cue] = []
    for part in _BREAK.split(text):
        found = words(part)
        stems = [_stem(word) for word in found]
        for index, word in enumerate(found):
            if force := _force(word):
                ahead = [one for one in stems[index + 1 : index + 16] if one]
                behind = [one for one in reversed(stems[max(0, index - 8) : index]) if one]
                if base := _base(word):
                    scope = [_stem(base), *ahead]
                elif force is Force.PLAIN:
                    scope = ahead or behind
                else:
                    scope = ahead + behind
                if word != "nor" and (word not in ("no", "not") or len(found) > 1):
                    cues.append(Cue(word=word, force=force, scope=tuple(scope), clause=len(clauses)))
                else:
                    cues.append(Cue(word=word, force=Force.FAINT, scope=tuple(scope), clause=len(clauses)))
        if found:
            clauses.append(frozenset(filter(None, stems + [_stem(_base(word)) for word in found])))
    return Reading(clauses=clauses, cues=cues, words=frozenset(words(text)), stems=frozenset().union(*clauses))


def _stem(word: str) -> str:
    if not word or word in FUNCTION_WORDS or word in _LIGHT or word in _PLAIN:
        return ""
    root = stem(word[:60])
    return _FORMS.get(root, root)


def _base(word: str) -> str:
    """ "Paid" for "unpaid"."""
    match = re.fullmatch(
        r"(?:un(?!der|i[otfqv]|less|til)|non)(\w{4,})|(?:in|im|il|ir|dis)(\w{2,}(?:ble|id|ect|ive|ate|ent|ete|al|owed))|(\w{4,})less",
        word,
    )
    base = match[match.lastindex or 0] if match else ""
    return base if base and commonness(base) >= max(3.0, commonness(word)) else ""


def _force(word: str) -> Force | None:
    if word in _PLAIN:
        return Force.PLAIN
    if word in _IMPLIED or _base(word):
        return Force.IMPLIED
    return Force.FAINT if stem(word[:60]) in _FAINT else None


def negates_its_root(cue: Cue) -> bool:
    return bool(_base(cue.word))
