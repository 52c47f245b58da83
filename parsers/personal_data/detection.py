"""Finds a person's pay, government id or health in a document. It needs no model, so it reads English only.

A fact counts only when it is tied to somebody: by its sentence, by its row, or by the form or letter that it is in.
Policies, pay scales and blank forms use the same words about nobody in particular.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Literal

from parsers.personal_data.person_names import NAME, ends_in_name, is_full_name, is_name, is_personal_title
from parsers.tables import captions
from schema.documents import Block, Document

DataKind = Literal["pay", "health", "identity numbers"]
_ORDER: tuple[DataKind, ...] = ("pay", "health", "identity numbers")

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
    r"|stroke|surgery|pneumonia|covid|eating disorder|alcoholism|addiction|rehab|burnout|pregnancy|concussion"
    r"|(?:fractured|broken) (?:arm|leg|wrist|ankle|hip|rib)s?|(?:back|knee|head) injury|arthritis|anxiety|transplant)"
)
_WHO = rf"(?P<who>{NAME}|\b(?:s?he|I)\b)"
_WHOSE = rf"(?:(?P<who>{NAME})['’]s?|\b(?i:his|her|my))"
_ASIDE = r"(?:,[^,]{1,60},| \([^()]{1,60}\))?"
_AMOUNT = rf"\S{{0,9}}?{_MONEY}"
# Words that make pay a rule or a total for many people.
_COLLECTIVE = r"(?:band|range|pool|formula|budget|polic|plan|scale|structure|cap|program|bill|cost)"
_NEAR = r"[^;]{0,80}?"

# Far quicker to look for than the statements, each of which holds one of these.
_PAY_HINT = re.compile(r"salar|comp|remuner|wage|severance|bonus|earn|pa[yi]|hourly|ote|ctc|rais|bump|mak[ei]|is on")
_HEALTH_HINT = re.compile(
    rf"diagnos|prescri|medic|hospital|pregnan|positive|signed off|antidep|psychi|oncol|{_CONDITION}"
)
_ID_HINT = re.compile(r"\d\d[ -]?\d\d[ -]?\d")
_SENTENCE_END = re.compile(r"(?<=[a-z\d)]{3}[.?!])(?<!Mrs\.)\s+|\n")
_HYPOTHETICAL = re.compile(r"(?i)\b(?:e\.g|assum(?:e|ing)|if|whether|unless|such as|format|looks? like)\b")
# With a capital inside a sentence, such a word is somebody's or a company's name.
_INVENTED = re.compile(
    r"\b(?:example(?!\.\w)|sample)\b|(?i:\b(?:for instance|hypothetical|placeholder|dummy|fake|fictional)\b)"
)
_ILLUSTRATION = re.compile(
    r"(?i)\W*(?:for |an |worked )?(?:example|scenario|sample|suppose|imagine|let['’]s say)s?\b"
    r"(?! (?:corp|inc|ltd|co)\b)"
)
_STATEMENTS: dict[DataKind, list[str]] = {
    "pay": [
        rf"{_WHOSE} (?:(?!minimum|average|median)[\w-]+ ){{0,3}}"
        rf"(?i:{_PAY}|pay|comp|raise)\b(?! {_COLLECTIVE}){_NEAR}{_MONEY}",
        rf"{_WHO}{_ASIDE} (?:(?:now|currently|will|is|was|be|has|been|am|only) ){{0,3}}"
        r"(?:earn(?:s|ed|ing)?|mak(?:es|ing)|(?:(?<=is )|(?<=was )|(?<=be )|(?<=am )|gets )paid)"
        rf" (?:\w+ ){{0,2}}(?!\S*,\d{{3}},|\S+ ?(?:[mb]illion|[MB]\b)){_AMOUNT}"
        r"(?!.*\b(?:revenue|profit|quarter|sales))(?!(?<=000) (?!dollars|euros|pounds|plus)[a-z]+s\b)",
        rf"{_WHO} is on {_AMOUNT}\S* ?(?:an?|per|/) ?(?:year|hour)",
        rf"{_WHO}{_ASIDE} (?:will |was |has |is )?(?:got|gets?|receive[ds]?|has|accepted|offered|awarded|given|hired"
        rf"|joins|joined|starts?|promoted)\b{_NEAR}"
        rf"(?:\b(?:{_PAY}|raise)\b(?! {_COLLECTIVE}){_NEAR}{_MONEY}"
        rf"|{_MONEY}\S* (?:\w+ )?(?:{_PAY}|raise|base)\b(?! {_COLLECTIVE}))",
        rf"\b(?i:{_PAY}|raise|pay) (?:for|of) (?P<who>{NAME})(?: is| was| will be|:) {_NEAR}{_MONEY}",
        rf"^(?P<who>{NAME})(?:[,:;(]| [-–—|(]){_NEAR}"
        rf"(?:\b(?i:{_PAY})(?: is| of)?[ :=]+{_AMOUNT}|{_MONEY}\S* (?:base|annual) salary)",
        rf"\b(?:offer(?:ed)?|pay(?:ing)?) (?P<who>{NAME}) {_NEAR}\b{_PAY}\b{_NEAR}{_MONEY}",
        rf"\b(?:rais(?:e|ed|ing)|bump(?:ed)?) (?P<who>{NAME}) (?:from \S+ )?to {_AMOUNT}",
    ],
    "health": [
        rf"{_WHO}{_ASIDE} (?:(?:is|was|am|has|have|had|been|being|got|just|recently|also) ){{1,3}}"
        r"(?:diagnosed with|prescribed \w+ (?:for|\d)|hospitali[sz]ed|admitted to (?:the )?hospital"
        r"|(?:\w+ (?:weeks|months) )?pregnant|signed off (?:sick|work)|on (?:medication|antidepressants))",
        rf"{_WHO} (?:has )?tested positive for",
        rf"{_WHO}{_ASIDE} (?:has|have|had|is|am|underwent|needs|starts|started|disclosed|suffer(?:s|ed) from"
        r"|(?:is|was|am|will be|has been|takes|took)(?: \w+){0,3} (?:undergoing|having|battling|recovering from"
        r"|(?:out|off|away|absent|leave|treated|treatment|hospital|medication)(?: \w+){0,4}"
        r" (?:for|with|after|due to|because of)))"
        rf" (?:(?!for|on|of|and)[\w-]+ ){{0,3}}(?i:{_CONDITION})\b"
        r"(?! (?:research|awareness|charit|screening|cover|benefit|policy|pro(?:gram|ject)|study|support|of\b))",
        rf"{_WHOSE} (?:[\w-]+ ){{0,2}}(?i:{_CONDITION}|medication|psychiatrist|oncologist)\b"
        r"(?! (?:research|awareness|charit|cover|benefit|policy|pro(?:gram|ject)|leave|of\b))",
    ],
}
_PATTERNS = {sign: [*map(re.compile, patterns)] for sign, patterns in _STATEMENTS.items()}
_HAS_MONEY = re.compile(_MONEY)
_MAX_SENTENCE = 2000
# In a long report, a signature far from a line of pay has nothing to do with it.
_FORM_BLOCKS = 300
_YOUR_PAY = re.compile(rf"\b[Yy]our (?:[\w-]+ ){{0,3}}(?:salary|base pay) (?:will be|is) {_AMOUNT}")
# Pay that is somebody's in a letter, a contract or a payslip, though its own sentence names nobody.
_ADDRESSED_PAY = re.compile(
    rf"(?i)\b(?:your?|the employee)\b[^;]{{0,200}}?\b(?:{_PAY}|paid)\b(?! {_COLLECTIVE}){_NEAR}{_MONEY}"
    r"|\b(?:gross|net|basic|take-home) (?:pay|salary|earnings)\W{1,4}\d[\d,.]{2}"
)
_ADDRESSEE = re.compile(
    rf"^(?:Dear|Hi|Hello) (?P<who>{NAME})|(?P<party>{NAME}),? \((?:the )?[\"“]?(?:Employee|Executive)"
)
_SSN = re.compile(r"(?<![\w/.=-])(?!000|666|9)\d{3}-(?!00)\d\d-(?!0000)\d{4}(?![\w/-])")
_NINO = re.compile(r"\b[A-CEGHJ-PR-TW-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]\b")
_LABELLED_ID = re.compile(
    rf"(?i:\b{_ID})(?: (?:for|of) {NAME})?(?: is| was|\) is)?[ :#=]+"
    r"(?P<number>[A-Z]{0,5} ?\d[\dA-Z -]{4,18}[\dA-Z])"
)
_SAMPLE_ID = re.compile(
    r"(\d)\1+|(?:000|666)\d{6}|0?1234567?8?9?0?|987654321|078051120|219099999|111223333|[A-Z]{2}123456[A-D]"
)
_OTHER_NUMBER = re.compile(
    r"(?i)\b(?:part|order|invoice|serial|model|ref\w*|ticket|sku|item|case|phone|tel|fax|account)\b"
)

_LABELS: dict[str, re.Pattern[str]] = {
    "name": re.compile(r"(?:(?:full|first|last|given|family|legal|preferred) ?)?name|surname|who"),
    "person": re.compile(
        r"(?:name of )?(?:employee|staff(?: member)?|team member|worker|person|candidate|applicant|patient|payee"
        r"|new hire|contractor|student|travell?er)(?: s)?(?: (?:full |first |last )?name)?"
    ),
    "address": re.compile(r"(?:work )?e-?mail(?: address)?"),
    "number": re.compile(r"(?:emp(?:loyee)?|staff|personnel|payroll|patient) ?(?:id|no|number|#)"),
    "diagnosis": re.compile(r"(?:\w+ )?diagnos[ie]s"),
    "pay": re.compile(
        rf"(?!.*\b(?:band|range|grade|scale|min|max|minimum|maximum|midpoint|budget|date|review|year$|id|code|cap)\b)"
        rf"(?:.*\b{_PAY}\b.*|pay|base|gross|comp|raise)"
    ),
    "health": re.compile(
        r"(?:\w+ )?(?:medications?|prescriptions?|illness|disability|allergies)"
        r"|(?:medical|health) (?:conditions?|notes?|history|issues?|reason|details)|icd(?: ?10)?(?: code)?"
    ),
    "reason": re.compile(r".*\b(?:reason|condition|notes?|comments?|details|accommodation|treatment)\b.*"),
    "identity numbers": re.compile(rf"(?:\w+ )?{_ID}"),
    "birth": re.compile(r"date of birth|dob|birth ?date"),
}
_FIGURE = re.compile(rf"[1-9][\d,.']+\d*(?: ?(?:k\b|{_CURRENCY}|/|per |an? |\()|$| [A-Z])|{_CURRENCY} ?[1-9]")
_RANGE = re.compile(r"\d[kK]? ?(?:[-–—]|to) ?\D?\d")
_NO_ANSWER = re.compile(r"(?i)\W*(?:none|no|n/?a|nil|unknown|tb[acd]|not .*|yes ?/ ?no)?\W*|[\[<{(_].*")
_NAMED_CONDITION = re.compile(rf"(?i)\b{_CONDITION}\b")
_PAY_LIST = re.compile(
    r"(?i)(?<![a-z])(?:salaries|payroll|pay ?(?:slip|stub)s?|bonus(?:es|[ _-]payouts)|raises)(?![a-z])"
)
_NAME_AND_AMOUNT = re.compile(rf"(?P<who>{NAME})[ :;,–—-]+(?={_AMOUNT})\S+(?: \S+){{0,2}}")
_NAME = re.compile(NAME)

_IBAN = re.compile(r"\b[A-Z]{2}\d{2}(?: ?[A-Z0-9]{4}){3,7}(?: ?[A-Z0-9]{1,3})?\b")
_CARD = re.compile(r"\b[3-6]\d{3}(?:[ -]?\d{4}){3}\b")


@dataclass(frozen=True)
class _Field:
    kind: str  # a key of _LABELS
    value: str
    in_line: bool = False


def personal_data(name: str, document: Document) -> list[DataKind]:
    """The kinds of personal data that the file clearly holds. `name` is its path."""
    found: set[DataKind] = set()
    # Facts that name nobody count near a form's name field, or anywhere in one person's letter or contract.
    unnamed: dict[DataKind, int] = {}
    subject_at: int | None = None
    is_all_personal = is_personal_title(document.title or "")
    lists_pay = bool(_PAY_LIST.search(f"{name.rpartition('/')[2]} {document.title}"))
    illustrating = False
    for at, block in enumerate(document.blocks):
        text = block.text
        if block.kind == "heading":
            illustrating = bool(_ILLUSTRATION.match(text))
        if illustrating:
            continue
        has_subject = False
        for title in _titles(block):
            lists_pay = lists_pay or bool(_PAY_LIST.match(title))
            has_subject = has_subject or (lists_pay and is_full_name(title))
        if lists_pay and _is_named(_NAME_AND_AMOUNT.fullmatch(text)):
            found.add("pay")
        columns = list(_columns(block))
        if any(map(_identifies, columns)):
            found.update(_kinds_in_fields(columns))
        lines = list(_form_fields(block))
        has_subject = has_subject or any(field.kind != "address" and _identifies(field) for field in lines)
        unnamed |= dict.fromkeys(_kinds_in_fields(lines), at)
        if not is_all_personal and (addressee := _ADDRESSEE.search(text[:300])):
            is_all_personal = ends_in_name(addressee["who"] or addressee["party"])
        # Large tables are mostly short values, which hold no sentence.
        is_values = block.cells and all(cell.end - cell.start <= 20 for cell in block.cells) and not _SSN.search(text)
        for sentence in () if is_values else _sentences(text):
            found.update(_kinds_in_sentence(sentence))
            if _PAY_HINT.search(sentence.lower()) and _ADDRESSED_PAY.search(sentence) and not _RANGE.search(sentence):
                unnamed["pay"] = at
        subject_at = at if has_subject else subject_at
        if subject_at is not None:
            found.update(kind for kind, place in unnamed.items() if abs(place - subject_at) <= _FORM_BLOCKS)
    if is_all_personal:
        found.update(unnamed)
    return [sign for sign in _ORDER if sign in found]


def possible_personal_data(name: str, document: Document) -> list[DataKind]:
    """Like `personal_data`, for the preview. It adds birth dates and bank details, which may be a company's own."""
    found = set(personal_data(name, document))
    text = "\n".join(block.text for block in document.blocks)
    fields = (field for block in document.blocks for field in (*_columns(block), *_form_fields(block)))
    if (
        any(map(_is_iban, _IBAN.findall(text)))
        or any(map(_is_card, _CARD.findall(text)))
        or any(field.kind == "birth" and re.search(r"\d", field.value) for field in fields)
    ):
        found.add("identity numbers")
    return [sign for sign in _ORDER if sign in found]


def _titles(block: Block) -> list[str]:
    """The short lines that may say what the blocks below them list. A row has its section's name."""
    if block.cells:
        return [block.text[cell.start : cell.end] for cell in block.cells[-3:] if cell.inherited]
    lines = block.text.split(captions.SEPARATOR) if block.kind == "caption" else [block.text]
    return [line for line in lines if len(line) < 60]


def _columns(block: Block) -> Iterator[_Field]:
    for cell in block.cells:
        if kind := _kind(cell.header):
            value = block.text[cell.start : cell.end]
            yield _Field(kind, value.title() if kind in ("name", "person") and value.islower() else value)


def _form_fields(block: Block) -> Iterator[_Field]:
    """Labels with their values, in a line or side by side in a row."""
    cells = [cell for cell in block.cells if not cell.inherited]
    if not cells and ":" in block.text:
        pairs = [(_label_in(before), after.strip()) for before, after in pairwise(re.split(r"[:;|\n]", block.text))]
    elif 0 < len(cells) <= 4:
        pairs = list(pairwise(block.text[cell.start : cell.end] for cell in cells))
        # The first line of such a form is often taken for the table's header.
        if len(cells) == 2 and is_full_name(cells[1].header):
            pairs.append((cells[0].header, cells[1].header))
    else:
        return
    yield from (_Field(kind, value, not block.cells) for label, value in pairs if (kind := _kind(label)))


def _label_in(text: str) -> str:
    """Markdown runs a form's lines together, so a label may have the last line's value before it."""
    words = text.split()
    starts = [at for at in range(max(len(words) - 4, 0), len(words)) if at == 0 or words[at][0].isupper()]
    labels = (" ".join(words[at:]) for at in starts)
    # A "Project Name" is nobody's.
    return next((label for label in labels if _kind(label) and (_kind(label) != "name" or label == text.strip())), "")


def _identifies(field: _Field) -> bool:
    if field.kind == "number":
        return any(map(str.isdigit, field.value))
    if field.kind not in ("name", "person", "address"):
        return False
    # The next label of a form may follow the name.
    words = field.value.split()
    return is_name(field.value) or (field.in_line and len(words) <= 5 and is_name(" ".join(words[:2])))


@lru_cache(maxsize=4096)
def _kind(label: str) -> str | None:
    if len(label) > 60:
        return None
    words = " ".join(re.findall(r"[a-z\d#-]+", re.sub(r"(?<=[a-z])(?=[A-Z])|\(.*\)", " ", label).lower()))
    return next((kind for kind, pattern in _LABELS.items() if pattern.fullmatch(words)), None)


def _kinds_in_fields(fields: Sequence[_Field]) -> Iterator[DataKind]:
    for field in fields:
        match field.kind:
            case "pay" if _FIGURE.match(field.value) and not _RANGE.search(field.value):
                yield "pay"
            case "health" if not _NO_ANSWER.fullmatch(field.value):
                yield "health"
            case "reason" | "diagnosis" if _NAMED_CONDITION.search(field.value):
                yield "health"
            # Faults are diagnosed too.
            case "diagnosis" if not _NO_ANSWER.fullmatch(field.value) and all(other.kind != "name" for other in fields):
                yield "health"
            case "identity numbers" if re.match(r"[A-Z]{0,5} ?\d(?:[ -]?\d){5}", field.value):
                yield "identity numbers"


def _sentences(text: str) -> Iterator[str]:
    """The sentences that might state personal data, without examples and hypothetical clauses."""
    lower = text.lower()
    about_pay = _PAY_HINT.search(lower) and re.search(r"\d", text)
    if about_pay or _HEALTH_HINT.search(lower) or _ID_HINT.search(text):
        for sentence in _SENTENCE_END.split(text):
            if _ILLUSTRATION.match(sentence):
                return
            if not _INVENTED.search(sentence):
                yield _HYPOTHETICAL.split(sentence[:_MAX_SENTENCE])[0]


def _kinds_in_sentence(sentence: str) -> Iterator[DataKind]:
    def says(sign: DataKind) -> bool:
        return any(_is_named(match) for pattern in _PATTERNS[sign] for match in pattern.finditer(sentence))

    lower = sentence.lower()
    if _PAY_HINT.search(lower) and _HAS_MONEY.search(sentence) and (_YOUR_PAY.search(sentence) or says("pay")):
        yield "pay"
    if _HEALTH_HINT.search(lower) and says("health"):
        yield "health"
    if _ID_HINT.search(sentence) and _has_id(sentence):
        yield "identity numbers"


def _has_id(sentence: str) -> bool:
    labelled = [re.sub(r"[ -]", "", number) for number in _LABELLED_ID.findall(sentence)]
    labelled = [number for number in labelled if sum(map(str.isdigit, number)) >= 6]
    bare = (_SSN.search(sentence) or _NINO.search(sentence)) and not _OTHER_NUMBER.search(sentence)
    # A well-known sample number, or one without a label, counts only beside a person.
    return not all(map(_SAMPLE_ID.fullmatch, labelled)) or bool((labelled or bare) and _names_somebody(sentence))


def _names_somebody(sentence: str) -> bool:
    rest = re.sub(rf"(?i)\b{_ID}", "", sentence)
    return bool(re.search(r"(?i)\b(?:his|her|my)\b", rest)) or any(
        (" " in match[0] or rest[match.end() :].startswith(("'s", "’s"))) and ends_in_name(match[0])
        for match in _NAME.finditer(rest)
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
