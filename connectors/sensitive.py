"""Finds a person's pay, government id or health in a document. It needs no model, so it reads English only.

A fact counts only when it is tied to somebody: by its sentence, by its row, or by the form or letter that it is in.
Policies, pay scales and blank forms use the same words about nobody in particular.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from connectors.person_names import NAME, ends_in_name, is_name
from schema.documents import Block, Document

Sign = Literal["pay", "health", "identity numbers"]
_ORDER: tuple[Sign, ...] = ("pay", "health", "identity numbers")

_PAY = (
    r"(?:salary|salaries|compensation|remuneration|wages?|severance|bonus|earnings|pay ?(?:rise|raise|rate|check)"
    r"|(?:base|basic|gross|net|annual|monthly|hourly|total|take-home) (?:pay|comp)|hourly rate|rate of pay|ote|ctc)"
)
_CURRENCY = r"(?:[$€£¥₹]|\b(?:USD|EUR|GBP|CAD|AUD|CHF|INR|SEK)\b)"
_MONEY = rf"(?:{_CURRENCY} ?\d|\d ?(?:{_CURRENCY}|dollars|euros|pounds)|\b\d{{2,3}}(?:[,.]\d{{3}}|000|[kK])\b)"
_ID = (
    r"(?:ssn|ss ?#|social (?:security|insurance)|national (?:insurance|id(?:entity)?(?: card)?)|nino|ni(?= n)|sin|itin"
    r"|passport|driv(?:er['’]?s?|ing) licen[cs]e|aadhaa?r|tax file|government id)(?: ?(?:number|num|no\b\.?|#|id))?"
)
_CONDITION = (
    r"(?:cancer|leuka?emia|lymphoma|tumou?r|chemo(?:therapy)?|radiotherapy|dialysis|diabet(?:es|ic)|epilep(?:sy|tic)"
    r"|asthma|hiv|hepatitis|depression|anxiety disorder|panic attacks|bipolar|schizophrenia|ptsd|adhd|autism|dementia"
    r"|multiple sclerosis|(?:crohn|parkinson|alzheimer)['’]?s|migraines?|miscarriage|ivf|heart (?:attack|condition)"
    r"|stroke|surgery|pneumonia|covid|eating disorder|alcoholism|addiction|rehab|burnout|pregnancy|concussion)"
)
_WHO = rf"(?P<who>{NAME}|\b(?:s?he|I)\b)"
_WHOSE = rf"(?:(?P<who>{NAME})['’]s?|\b(?i:his|her|my))"
_NEAR = r"[^;]{0,80}?"

_HINT = re.compile(
    r"salar|compensation|remuneration|wage|severance|bonus|earn|pay|paid|\bcomp\b|rate|\bote\b|ctc|raise|mak(?:es|ing)"
    r"|offer|diagnos|prescri|medic|hospital|treat|pregnan|positive|sick|therap|allerg|disab|suffer|condition|\d-\d\d-\d"
    rf"|\b{_ID}|\b{_CONDITION}|\d\d ?[a-d]\b"
)
_SENTENCE_END = re.compile(r"(?<=[a-z\d)]{3}[.?!])\s+|\n")
_SUPPOSED = re.compile(
    r"(?i)\b(?:example|e\.g|for instance|suppose|imagine|assum(?:e|ing)|hypothetical|let['’]s say|if|whether|unless"
    r"|such as|sample|format|placeholder|dummy|fake|fictional|looks? like)\b"
)
_ILLUSTRATION = re.compile(r"(?i)\W*(?:for |an |worked )?(?:example|scenario|sample|suppose|imagine|let['’]s say)s?\b")
_STATEMENTS: dict[Sign, list[re.Pattern[str]]] = {
    "pay": [
        re.compile(rf"{_WHOSE} (?:[\w-]+ ){{0,3}}(?i:{_PAY}|pay|comp|raise)\b{_NEAR}{_MONEY}"),
        re.compile(
            rf"{_WHO}(?:,[^,]{{1,60}},| \([^()]{{1,60}}\))? (?:(?:now|currently|will|is|was|be|has|been|am|only) ){{0,3}}"
            rf"(?:earn(?:s|ed|ing)?|(?:(?<=is )|(?<=was )|(?<=be )|(?<=am )|gets )paid)"
            rf" (?:\w+ ){{0,2}}\S{{0,9}}?{_MONEY}"
        ),
        re.compile(
            rf"{_WHO} (?:\w+ ){{0,2}}(?:mak(?:es?|ing)|is on) \S{{0,9}}?{_MONEY}\S* ?(?:an?|per|/) ?(?:year|hour|month)"
        ),
        re.compile(
            rf"{_WHO}(?:,[^,]{{1,60}},| \([^()]{{1,60}}\))? (?:will |was |has |is )?(?:got|gets?|receive[ds]?|has"
            rf"|accepted|offered|awarded|given|hired|joins|joined|starts?|promoted)\b{_NEAR}"
            rf"(?:\b(?:{_PAY}|raise)\b{_NEAR}{_MONEY}|{_MONEY}\S* (?:\w+ )?(?:{_PAY}|raise|base)\b)"
        ),
        re.compile(rf"\b(?i:{_PAY}|raise) (?:for|of) (?P<who>{NAME})(?: is| was| will be|:) {_NEAR}{_MONEY}"),
        re.compile(rf"^(?P<who>{NAME})(?:[,:;(]| [-–—|(]){_NEAR}\b(?i:{_PAY})(?: is| of)?[ :=]+\S{{0,9}}?{_MONEY}"),
        re.compile(rf"\b(?:offer(?:ed)?|pay(?:ing)?) (?P<who>{NAME}) {_NEAR}\b{_PAY}\b{_NEAR}{_MONEY}"),
    ],
    "health": [
        re.compile(
            rf"{_WHO}(?:,[^,]{{1,60}},| \([^()]{{1,60}}\))? (?:(?:is|was|am|has|have|had|been|being|got|just|recently"
            r"|also) ){1,3}(?:diagnosed with|prescribed \w+ (?:for|\d)|hospitali[sz]ed|admitted to (?:the )?hospital"
            r"|(?:\w+ (?:weeks|months) )?pregnant|signed off (?:sick|work)|on (?:medication|antidepressants))"
        ),
        re.compile(rf"{_WHO} (?:has )?tested positive for"),
        re.compile(
            rf"{_WHO}(?:,[^,]{{1,60}},| \([^()]{{1,60}}\))? (?:is|was|am|has|have|had|will|suffer(?:s|ed)|underwent"
            rf"|takes|needs|starts|started|disclosed)\b(?: [\w-]+){{0,8}}? (?i:{_CONDITION})\b"
            r"(?! (?:research|awareness|charity|screening|coverage|cover|policy|project|study|of))"
        ),
        re.compile(rf"{_WHOSE} (?:[\w-]+ ){{0,2}}(?i:{_CONDITION}|medication|psychiatrist|oncologist)\b"),
    ],
}
# Facts that are somebody's in a letter or a form, though their own sentence names nobody.
_ADDRESSED_PAY = re.compile(rf"(?i:\b{_PAY}\b){_NEAR}{_MONEY}")
_YOUR_PAY = re.compile(rf"\b[Yy]our (?:[\w-]+ ){{0,3}}(?:salary|base pay) (?:will be|is) \S{{0,9}}?{_MONEY}")
_GREETING = re.compile(rf"(?:Dear|Hi|Hello) (?P<who>{NAME})")
_SSN = re.compile(r"(?<![\w/.=-])(?!000|666|9)\d{3}-(?!00)\d\d-(?!0000)\d{4}(?![\w/-])")
_NINO = re.compile(r"\b[A-CEGHJ-PR-TW-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]\b")
_LABELLED_ID = re.compile(
    rf"(?i:\b{_ID})(?: (?:for|of) {NAME})?(?: is| was)?[ :#=]+(?P<number>[A-Z]{{0,5}}\d[\dA-Z -]{{4,18}}[\dA-Z])"
)
_SPECIMEN = re.compile(r"(\d)\1+|0?1234567?8?9?0?|987654321|078051120|219099999|111223333|[A-Z]{2}123456[A-D]")
_SOMEBODY = re.compile(rf"(?P<who>{NAME})|\b(?:his|her|my)\b")

_LABELS: dict[str, re.Pattern[str]] = {
    "person": re.compile(
        r"(?:(?:full|first|last|given|family|legal|preferred) ?)?name|surname|who|e-?mail(?: address)?"
        r"|(?:employee|staff(?: member)?|team member|worker|person|candidate|applicant|patient|payee|new hire|hire"
        r"|contractor|student|travell?er)(?: s)?(?: (?:full |first |last )?name)?|name of \w+"
    ),
    "pay": re.compile(
        rf"(?!.*\b(?:band|range|grade|scale|min|max|minimum|maximum|midpoint|budget|date|review|year$|id|code|cap)\b)"
        rf"(?:.*\b{_PAY}\b.*|pay|base|gross|comp|raise)"
    ),
    "health": re.compile(
        r"(?:\w+ )?(?:diagnos[ie]s|medications?|prescriptions?|illness|disability|allergies)"
        r"|(?:medical|health) (?:conditions?|notes?|history|issues?|reason|details)|icd(?: ?10)?(?: code)?"
    ),
    "reason": re.compile(r".*\b(?:reason|condition|notes?|comments?|details|accommodation|treatment)\b.*"),
    "identity numbers": re.compile(rf"(?:\w+ )?{_ID}"),
    "tax id": re.compile(r"tax ?(?:id|number)|tin"),
    "birth": re.compile(r"date of birth|dob|birth ?date"),
}
_FIELD = re.compile(r"(?:^|(?<=[;|,] )|(?<=\n))([^\W\d][\w '’/#().-]{1,40}): *([^;|\n]{1,120}?)(?=$|[;|\n]|, \D)")
_FIGURE = re.compile(rf"(?:{_CURRENCY} ?)?[1-9]\d[\d,.' ]*(?:k\b|{_CURRENCY}|/|per |a year|\(|$)|{_CURRENCY} ?[1-9]")
_RANGE = re.compile(r"\d[kK]? ?(?:[-–—]|to) ?\D?\d")
_NO_ANSWER = re.compile(r"(?i)\W*(?:none|no|n/?a|nil|unknown|tb[acd]|not .*|yes ?/ ?no)?\W*|[\[<{(_].*")
_NAMED_CONDITION = re.compile(rf"(?i)\b{_CONDITION}\b")
_PAY_LIST = re.compile(r"(?i)(?<![a-z])(?:salaries|payroll|pay ?(?:slip|stub)s?|bonuses)(?![a-z])")
_NAME_AND_AMOUNT = re.compile(rf"(?P<who>{NAME})[ :;,–—-]+(?=\S{{0,9}}?{_MONEY})\S+(?: \S+){{0,2}}")

_IBAN = re.compile(r"\b[A-Z]{2}\d{2}(?: ?[A-Z0-9]{4}){3,7}(?: ?[A-Z0-9]{1,3})?\b")
_CARD = re.compile(r"\b[3-6]\d{3}(?:[ -]?\d{4}){3}\b")


@dataclass(frozen=True)
class _Field:
    kind: str  # a key of _LABELS
    value: str


def personal_data(name: str, document: Document) -> list[Sign]:
    """What the file at this path plainly holds about a person."""
    found: set[Sign] = set()
    in_form: set[Sign] = set()
    has_subject = False
    lists_pay = bool(_PAY_LIST.search(f"{name.rpartition('/')[2]} {document.title}"))
    illustrating = False
    for block in document.blocks:
        if block.kind == "heading":
            illustrating = bool(_ILLUSTRATION.match(block.text))
        if illustrating:
            continue
        fields = list(_fields(block))
        named = any(field.kind == "person" and is_name(field.value) for field in fields)
        facts = {sign for field in fields if (sign := _sign_of(field))}
        found |= facts if named else set()
        has_subject = has_subject or (named and block.kind != "row") or _is_named(_GREETING.match(block.text))
        if block.kind != "row" or len(block.cells) == 2:
            in_form |= facts
        if lists_pay and _is_named(_NAME_AND_AMOUNT.fullmatch(block.text)):
            found.add("pay")
        if _HINT.search(block.text.lower()):
            found.update(_stated(block.text))
    if has_subject:
        found |= in_form
    return [sign for sign in _ORDER if sign in found]


def signs(name: str, document: Document) -> list[Sign]:
    """For the preview: personal data, and also birth dates and bank details, which may be a company's own."""
    found = set(personal_data(name, document))
    text = "\n".join(block.text for block in document.blocks)
    fields = (field for block in document.blocks for field in _fields(block))
    if (
        any(map(_is_iban, _IBAN.findall(text)))
        or any(map(_is_card, _CARD.findall(text)))
        or any(field.kind == "birth" and re.search(r"\d", field.value) for field in fields)
    ):
        found.add("identity numbers")
    return [sign for sign in _ORDER if sign in found]


def _fields(block: Block) -> Iterator[_Field]:
    """The labelled values of a row, or of a line of a form."""
    pairs = [(cell.header, block.text[cell.start : cell.end]) for cell in block.cells if cell.header]
    for label, value in pairs or (_FIELD.findall(block.text) if ":" in block.text else []):
        if kind := _kind(label):
            yield _Field(kind, value.strip())


@lru_cache(maxsize=4096)
def _kind(label: str) -> str | None:
    words = " ".join(re.findall(r"[a-z\d#-]+", re.sub(r"(?<=[a-z])(?=[A-Z])|\(.*\)", " ", label).lower()))
    return next((kind for kind, pattern in _LABELS.items() if len(words) < 50 and pattern.fullmatch(words)), None)


def _sign_of(field: _Field) -> Sign | None:
    match field.kind:
        case "pay" if _FIGURE.match(field.value) and not _RANGE.search(field.value):
            return "pay"
        case "health" if not _NO_ANSWER.fullmatch(field.value):
            return "health"
        case "reason" if _NAMED_CONDITION.search(field.value):
            return "health"
        case "identity numbers" if len(re.findall(r"\d", field.value)) >= 6 and len(field.value) < 25:
            return "identity numbers"
    return None


def _stated(text: str) -> Iterator[Sign]:
    for sentence in _SENTENCE_END.split(text):
        if _ILLUSTRATION.match(sentence):
            return
        if not _HINT.search(sentence.lower()):
            continue
        supposed = _SUPPOSED.search(sentence)
        plain = sentence[: supposed.start()] if supposed else sentence
        for sign, patterns in _STATEMENTS.items():
            if any(_is_named(match) for pattern in patterns for match in pattern.finditer(plain)):
                yield sign
        if _YOUR_PAY.search(plain):
            yield "pay"
        numbers = [*_SSN.findall(plain), *_NINO.findall(plain), *_LABELLED_ID.findall(plain)]
        for number in (re.sub(r"[ -]", "", number) for number in numbers):
            if sum(map(str.isdigit, number)) >= 6 and (not _SPECIMEN.fullmatch(number) or _names_somebody(plain)):
                yield "identity numbers"


def _names_somebody(sentence: str) -> bool:
    rest = re.sub(rf"(?i)\b{_ID}", "", sentence)
    return bool(re.search(r"(?i)\b(?:his|her|my)\b", rest)) or any(
        " " in match[0] and ends_in_name(match[0]) for match in re.finditer(NAME, rest)
    )


def _is_named(match: re.Match[str] | None) -> bool:
    if not match:
        return False
    who = match["who"]
    if not who or who.rpartition(" ")[2].lower() in ("he", "she", "i"):
        return True
    before = match.string[max(match.start("who") - 8, 0) : match.start("who")]
    return ends_in_name(who) and not re.search(r"\b(?:an?|the|each|every)\s$", before)


def _is_iban(text: str) -> bool:
    compact = text.replace(" ", "")
    return int("".join(str(int(character, 36)) for character in compact[4:] + compact[:4])) % 97 == 1


def _is_card(text: str) -> bool:
    digits = [int(digit) for digit in reversed(text) if digit.isdigit()]
    return sum(sum(divmod(digit * (1 + at % 2), 10)) for at, digit in enumerate(digits)) % 10 == 0
