"""Reads what a file's name, folders and opening lines say about which version it is."""

import hashlib
import heapq
import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from pathlib import PurePosixPath
from zlib import crc32

from babel import Locale

from compiler.extract.title_and_type import is_generic, readable_path
from compiler.versions import names
from schema.parsed_texts import ParsedText, Unit
from schema.versions import KEY_PREFIX, Period, Stage, VersionMarks
from text.word_lists import FUNCTION_WORDS
from text.words import WORD, key_of, spaced, words

# Characters: of the opening and the end, where a document speaks of itself, and of the part that is compared.
OPENING, ENDING, COMPARED, SKETCH_SIZE = 2500, 1000, 30_000, 32
_STAGE_ORDER: tuple[Stage, ...] = ("old", "draft", "final")
# Each of these is about its own day or party, so another of the same name is the next in a series.
_RECORD = re.compile(
    r"\b(minutes|meetings?|agendas?|notes|reports?|reviews?|updates?|newsletters?|invoices?|receipts?|statements?"
    r"|budgets?|forecasts?|results|accounts|contracts?|agreements?|orders?|quotes?|letters?|incidents?|postmortems?"
    r"|retros?|retrospectives?|standups?|sync|logs?|changelog|releases?|transcripts?|timesheets?|surveys?|audits?"
    r"|weekly|monthly|quarterly|protokoll|bericht|rechnung|vertrag|rapport|facture|contrat|acta|informe|factura)\b"
)
_RULE = re.compile(
    r"\b(polic(y|ies)|procedures?|handbook|manual|guide(lines?)?|rules|standards?|code of|terms|sop|runbook|playbook"
    r"|price ?list|rate card|org chart|template|\w*richtlinie|handbuch|politique|politica|reglement)\b"
)
_START = r"(?im)(?:^|(?<=[.;|·•] )|(?<= [-–—] )|(?<=\())"
_THIS = r"(?:this(?: [\w-]+){0,4}?|it) "
_LABEL_END = r"(?:[:|]? |; \w+: | \| )"
_EFFECTIVE = re.compile(
    rf"{_START}(?:\w+: )?(?:{_THIS}(?:is |becomes |will be |will |comes? )?)?"
    r"(?:effective|(?:in|into) (?:force|effect)|takes? effect|valid(?= from)|applies(?= from)|date effective"
    r"|gültig ab|en vigueur|vigente desde)"
    rf"(?: (?:date|from|as of|as from|on|since|le|au))*{_LABEL_END}(?P<date>[^\n;|]{{4,40}})"
)
_NUMBER = re.compile(
    rf"{_START}(?:\w+: )?(?:document )?(?:version|revision|rev\.?)(?: no\.?| number)?{_LABEL_END}"
    rf"v?({names.NUMBER}|[a-z])(?=$|[.,;)]| [-–—|·•(]| effective)"
)
_STATUS = re.compile(
    r"(?im)(?:^|(?<=[.;|·•] ))(?:document )?status[:|] *(?P<stated>[\w ]+)"
    r"|^\W*(?P<alone>draft|superseded|obsolete|archived|deprecated)(?: *$| [-–—] |: (?:do )?not )"
)
_WITHDRAWN = re.compile(
    r"(?im)(?:(?:^\W*|(?<=\. ))this (?:document|version|page|policy|procedure|guide|handbook) "
    r"(?:is|was|has been) (?:now )?"
    r"(?:superseded|replaced|withdrawn|obsolete|archived|no longer in (?:force|use))(?= by |\.|$| and )"
    r"|^\W*(?:superseded|replaced)(?= by\b))(?: by:? (?P<name>\w[^\n]*))?"
)
_REPLACES = re.compile(
    rf"{_START}(?:{_THIS})?(?:\w+ and )?"
    r"(?:replaces|super[sc]edes|ersetzt|remplace|sustituye a)(?: and \w+)?:? (?P<name>[^\n]+)"
)
_AFTER_NAME = re.compile(r"(?i)\.(?: |$)|[,;(]| (?:dated|issued|from|which|with effect|effective|of (?=\d|\w+ \d))")


def read(unit: Unit) -> VersionMarks | None:
    if unit.is_chat or unit.is_correction:
        return None
    (parsed_text,) = unit.parsed_texts
    source, document, text = parsed_text.source, parsed_text.document, parsed_text.text
    *above, file_name = readable_path(source.path)
    is_mail = bool(document.blocks and document.blocks[0].mail)
    opening = "" if is_mail else text[:OPENING]
    is_titled = bool(document.title) or opening.startswith(f"{source.title}\n")
    title = names.read(source.title)
    file = names.read(PurePosixPath(file_name).stem, words(source.title) if is_titled else None)
    name = (title.subject if is_titled or is_generic(file.subject) else file.subject) or source.title
    folders = [*map(names.of_folder, above)]
    every = [file, title, *reversed(folders)]
    place = (unit.origin, *(key_of(folder.subject) for folder in folders if folder.subject))
    named_date = next((one.period for one in every if one.period), None)
    number = file.number or title.number or _stated_number(opening) or next((f.number for f in folders if f.number), ())

    called = " ".join(words(f"{name} {file.subject}"))
    is_rule = bool(_RULE.search(called))
    is_record = is_mail or (bool(_RECORD.search(called)) and not is_rule)
    # What tells a record from the rest of its series. A release's number is its subject.
    own = (place, named_date, source.dated, re.search("release|changelog", called) and number) if is_record else ()
    said = "" if is_record else f"{opening}\n{text[max(OPENING, len(text) - ENDING) :]}"
    replaced = [match["name"] for match in _REPLACES.finditer(said) if _is_document(match["name"])]
    withdrawn = _WITHDRAWN.search(opening)
    stages = {*(one.stage for one in every), _stated_stage(opening), "old" if withdrawn or source.outdated else None}
    effective, effective_at = max(_effective_dates(opening), default=(None, None))
    compared = WORD.findall(text[:COMPARED].casefold())
    name_key = _key(key_of(name), own)
    return VersionMarks(
        source=source,
        name=title.subject or source.title,
        place=place,
        file_key=_key(place, key_of(file.subject) or file_name, own),
        title_key=_key(key_of(name), _other_words(file.subject, name), own),
        name_key=name_key,
        text_key=_key(key_of(name), " ".join(compared), _digest_of_rest(parsed_text), own[1:]),
        replaces=tuple(sorted({*map(_name_key, replaced)} - {name_key, ""})),
        replaced_by=tuple({_name_key(withdrawn["name"] or "")} - {name_key, ""}) if withdrawn else (),
        replaces_earlier=bool(replaced),
        number=number,
        stage=next((stage for stage in _STAGE_ORDER if stage in stages), None),
        is_copy=file.is_copy,
        effective=effective,
        effective_at=effective_at,
        named_date=named_date,
        is_titled=is_titled,
        is_rule=is_rule,
        is_local=_is_local(
            [PurePosixPath(unit.origin).name, *(one.subject for one in folders if one.subject)], opening
        ),
        is_upload=unit.origin == "Uploads" or unit.origin.startswith("slack:"),
        sketch=_sketch(compared),
        figures=crc32(" ".join(sorted({word for word in compared if word[0].isdigit()})).encode()),
    )


def _key(*parts: object) -> str:
    return KEY_PREFIX + hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


def _is_document(mention: str) -> bool:
    """Whether the words after "replaces" are a document, and not a part of one, a tool or "N/A"."""
    if re.match(r"(?i)n/?a\b|none|(the )?(sections?|clauses?|paragraphs?|parts?|chapters?)\b", mention):
        return False
    start = " ".join(mention.split()[:6])
    is_edition = re.search(r"(?i)\b(earlier|previous|prior|versions?|editions?)\b|\d", start) or names.numbers_in(start)
    return bool(is_edition or _RULE.search(start.lower()) or re.match(r"(?:the )?[\"“]?[A-Z]", start))


def _name_key(mention: str) -> str:
    """The key of the document that the words after "replaces" name."""
    mention = re.sub(r"(?i)^(?:the|our|all)\s+(?:(?:previous|earlier|old|former|existing)\s+)?", "", mention)
    name = names.read(_AFTER_NAME.split(mention[:200])[0].strip("\"'“”‘’ ")).subject
    return "" if is_generic(name) else _key(key_of(name), ())


def _other_words(file: str, title: str) -> list[str]:
    """What a file's name adds to its title, such as a customer or a country. An abbreviation adds nothing."""
    stated = words(title)
    if key_of(file) in key_of(title) and not file[-1:].isdigit() and len(file) > 3:
        return []
    starts = {key_of(word)[:end] for word in stated for end in range(3, len(word) + 1)}
    added = (word for word in {*words(file)}.difference(stated) if key_of(word) not in starts)
    return sorted(word for word in added if len(word) < 3 or word not in FUNCTION_WORDS)


def _stated_number(opening: str) -> tuple[int, ...]:
    return max((names.number_of(match[1]) for match in _NUMBER.finditer(opening[:800])), default=())


def _stated_stage(opening: str) -> Stage | None:
    # Further down, a status is that of a row or a section.
    found = [match for match in _STATUS.finditer(opening) if match["stated"] or match.start() < 200]
    if len(found) != 1 or found[0].start() > 600:
        return None
    return names.read(f"x ({found[0]['stated'] or found[0]['alone']})").stage


def _effective_dates(opening: str) -> Iterator[tuple[Period, int]]:
    for match in _EFFECTIVE.finditer(opening):
        for start, end, period in names.periods(match["date"]):
            # "Effective 1 May, the rate rises" dates one rule, and not the document.
            goes_on = re.match(r"(?i),? (?!and |until |to |version|replac|supersed)\w", match["date"][end:])
            if not words(match["date"][:start].removeprefix("the")) and not goes_on:
                yield period, match.start("date")
                break


def _is_local(folders: list[str], opening: str) -> bool:
    own = " ".join(words(folders[-1]))
    is_named = bool(own) and not _RULE.search(own) and f" {own} " in spaced(opening)
    return is_named or not _territories().isdisjoint(map(key_of, folders))


@cache
def _territories() -> frozenset[str]:
    known = Locale("en").territories
    # HR and IT are departments more often than they are Croatia and Italy.
    return frozenset(map(key_of, (*known, *known.values(), "UK", "USA", "EMEA", "APAC"))) - {"hr", "it", "qa", "pr"}


def _sketch(compared: list[str]) -> tuple[int, ...]:
    phrases = {crc32(f"{first} {second}".encode()) for first, second in pairwise(compared)}
    return tuple(heapq.nsmallest(SKETCH_SIZE, phrases))


def _digest_of_rest(parsed_text: ParsedText) -> str:
    digest, text = hashlib.sha256(), parsed_text.text
    for start in range(COMPARED, len(text), COMPARED):
        digest.update(text[start : start + COMPARED].encode())
    return digest.hexdigest()
