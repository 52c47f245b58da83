"""Cuts a text into clauses and finds the words that negate in each."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from compiler.verify.agreement.normalize import listed, rows
from text.word_lists import FUNCTION_WORDS, NEGATIONS
from text.words import commonness, stem, words


class Force(Enum):
    PLAIN = auto()  # "not"
    IMPLIED = auto()  # "prohibited"
    # The rest can stand for a negation, but ask for none.
    FAINT = auto()  # "fails to"
    CONTRAST = auto()  # "rather than"
    OPPOSITE = auto()  # "difficult" for "not easy", "unpaid" for "not paid"


def _stems(text: str) -> tuple[str, ...]:
    return tuple(stem(word) for word in text.split())


_PLAIN = NEGATIONS | listed("nobody nothing nowhere dont doesnt didnt isnt arent cant wont wasnt havent")
_IMPLIED = listed(
    """prohibited prohibits prohibit forbidden forbids forbid banned bans barred disallowed excluded excludes optional
    exempt unable ineligible lacks refrain stopped discontinued ceased"""
)
_FAINT = frozenset(
    _stems(
        """exclude exclusion lack stop cease fail failure miss omit skip deny refuse reject decline prevent block ban
        restrict discourage voluntary absent absence regardless irrespective waive hardly rarely cancel remove drop
        zero doubt ignore disregard forfeit withhold disable retire deprecate unless except nope avoid unavailable
        unnecessary impossible useless instead refrain"""
    )
)
_CONTRAST = listed("instead rather unlike outside against opposed only solely exclusively pending")
# A word on the left says that a word on the right does not hold.
_ANTONYMS = """
    difficult hard: easy simple | private confidential secret internal: public share disclose
    | free: cost charge pay fee | closed: open | wrong: correct right | broken down: work available
    | different differ separate: same | little few: much many lot | overlook: consider notice | late: time
    | expire: valid carry roll | lose lost: keep | keep remain stay unchanged: change lose delete leave
    | anonymous: name identify | independent: depend | empty blank: contain fill | end: continue
    | forget forgot: remember | false: true | rare: common often | plausible: far | full: room space
    | unsure unclear unknown: know sure | bad badly poor poorly: well good | off: enable active | manual: automatic
    | required mandatory must: optional
"""
_OPPOSITES = {
    word: _stems(positive)
    for line in rows(_ANTONYMS)
    for negative, positive in [line.split(":")]
    for word in _stems(negative)
}
_LIMIT = re.compile(r"\b(?:no|not) \w{1,9}(?:er|ore|ess) than\b|\bnot to exceed\b")
_IDIOM = re.compile(
    r"\b(?:not (?:only|just)|(?:whether )?or not|no matter"
    r"|(?:but|and|are|is) not limited to(?! \$?\d)|no doubt|no worries|if not(?=,)|no(?=\. ?\d)"
    r"|(?:do not|don't|never) (?:hesitate|forget|worry|be afraid|miss|get me wrong)|can(?:'t|not) wait|why not"
    r"|not to mention|yes or no|feel free|last but not least)\b"
)
# "Leave" is a verb only after these; else it is time off, as in "space the leave out".
_LEAVE = "|".join(
    f"(?<=\\b{word} )leave" for word in listed("to we they you must should will can may not never please")
)
_LEFT_OUT = re.compile(
    rf"\b(?:left|leaves|leaving|^leave|{_LEAVE})((?: (?!(?:is|are|be|not|to)\b)[\w']{{1,20}}){{0,4}}) out\b"
)
_MODALS = listed("should would must will may can might")
_SUBJECTS = listed("no nobody nothing neither")
_BREAK = re.compile(
    r"[;!?\n()—]|[.,:](?=\s)|--| - |(?=\b(?:and|but|because|although|though|while|whereas|if|when|unless|which|who|so"
    r"|since|however|without|where|as long as|provided|rather than|instead of"
    r"|(?<!such )as (?:all|it|they|we|you|there|this))\b)"
)
_LIGHT = listed(
    """self re longer currently always necessarily really actually generally usually typically also able get got
    considered note still one"""
)
# Irregular forms and near synonyms, which stemming does not bring together.
_ALIKE = """
    need require necessary mandatory oblige | allow permit | pay paid | take taken took | give given gave
    | make made | send sent | keep kept | know known knew | see seen saw | find found | bring brought | buy bought
    | hold held | write written wrote | hear heard | spend spent | meet met | tell told | run ran | come came
    | go went gone | build built | choose chose chosen | begin began begun start | sell sold | wear worn
    | reimburse repay repaid | leave left | think thought
"""
_FORMS = {form: group[0] for line in rows(_ALIKE) for group in [_stems(line)] for form in group}
_PREFIXED = re.compile(
    r"(?:un(?!der|i[otfqv]|less|til)|non|dis(?=like|agree|approv|connect|allow))(\w{4,})"
    r"|(?:in|im|il|ir|dis)(\w{2,}(?:ble|id|ect|ive|ate|ent|ete|al))|(\w{4,})less"
)


@dataclass(frozen=True, kw_only=True)
class Cue:
    word: str
    force: Force
    scope: tuple[str, ...]  # the stems that it negates, nearest first
    clause: int
    opposites: tuple[str, ...]

    @property
    def firm(self) -> bool:
        return self.force in (Force.PLAIN, Force.IMPLIED)


@dataclass(frozen=True, kw_only=True)
class Reading:
    clauses: list[frozenset[str]]
    wordings: list[frozenset[str]]  # of each clause, function words too
    cues: list[Cue]
    words: frozenset[str]
    stems: frozenset[str]


def read_cues(text: str) -> Reading:
    text = _prepare(text)
    clauses: list[frozenset[str]] = []
    wordings: list[frozenset[str]] = []
    cues: list[Cue] = []
    for part in _BREAK.split(text):
        found = words(part)
        stems = [_stem(word) for word in found]
        for index, word in enumerate(found):
            opposites = (_stem(root),) if (root := root_of(word)) else _OPPOSITES.get(stem(word[:60]), ())
            if not (force := _force(word, alone=len(found) == 1) or (Force.OPPOSITE if opposites else None)):
                continue
            # In "anyone without a badge must sign in", the signing in is not denied.
            reach = range(index + 1, min(len(found), index + 20))
            end = next((at for at in reach if found[at] in _MODALS and word not in _SUBJECTS), reach.stop)
            ahead = [one for one in stems[index + 1 : end] if one]
            behind = [one for one in reversed(stems[max(0, index - 10) : index]) if one]
            scope = (ahead or behind) if force in (Force.PLAIN, Force.CONTRAST) else ahead + behind
            opposites = tuple(_FORMS.get(one, one) for one in opposites)
            cues.append(Cue(word=word, force=force, scope=tuple(scope), clause=len(clauses), opposites=opposites))
        if found:
            clauses.append(frozenset(filter(None, stems)))
            wordings.append(frozenset(found))
    return Reading(
        clauses=clauses,
        wordings=wordings,
        cues=cues,
        words=frozenset().union(*wordings),
        stems=frozenset().union(*clauses),
    )


def root_of(word: str) -> str:
    """The "paid" of "unpaid"."""
    match = _PREFIXED.fullmatch(word[:40])
    root = match[match.lastindex or 0] if match else ""
    return root if root and commonness(root) >= max(3.0, commonness(word) - 0.3) else ""


def _prepare(text: str) -> str:
    # A capitalised negation inside a sentence belongs to a name, as in "the Do Not Call list".
    text = re.sub(r"(?<=[a-z] )(?:Do )?(?:Not|No)(?= [A-Z])", "", text).lower()
    text = _IDIOM.sub(" ", _LIMIT.sub("limit", text))
    text = re.sub(r"\bno[ -]one\b", "nobody", text)
    text = _LEFT_OUT.sub(r"excluded\1", text)
    text = re.sub(r"\byet to\b", "not", text)
    text = re.sub(r"\bstops(?= \w{1,20}ing\b)", "stopped", text)
    text = re.sub(r"\bnon[- ](?=\w)", "non", text)
    # An aside does not end the clause: "must not, however, share".
    text = re.sub(r"\b(not|never|cannot),[^,.;]{1,40},", r"\1", text)
    # A table's answer negates its header.
    return re.sub(r"(^|[;\n,])([^;\n:,]{1,80}): (?:no|none|false|n/a)(?=[;.\n]|$)", r"\1 not \2", text)


def _stem(word: str) -> str:
    if word in FUNCTION_WORDS - {"much", "many"} or word in _LIGHT or word in _PLAIN:
        return ""
    root = stem(word[:60])
    return _FORMS.get(root, root)


def _force(word: str, *, alone: bool) -> Force | None:
    if word in _PLAIN:
        # "Nor" continues a negation, and a bare "no" answers a question that is not here.
        return Force.FAINT if word == "nor" or alone else Force.PLAIN
    if word in _IMPLIED:
        return Force.IMPLIED
    if word in _CONTRAST:
        return Force.CONTRAST
    return Force.FAINT if stem(word[:60]) in _FAINT else None
