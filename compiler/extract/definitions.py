"""Finds the acronyms, former names and glossary terms that a document or conversation defines, without a model."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from itertools import islice

from schema.derived import Definition, DefinitionKind, Passage
from schema.documents import Block
from schema.parsed_texts import ParsedText, Unit
from text import sentences
from text.naming import acronyms, renamings
from text.word_lists import FUNCTION_WORDS
from text.words import key_of

MAX_DEFINITIONS = 5000  # of one document or thread
MAX_TERM_WORDS, MAX_SENTENCE = 6, 1000

_GLOSSARY = re.compile(
    r"\b(?:glossary|definitions|terminology|acronyms|abbreviations|jargon|vocabulary|lingo"
    r"|(?:key|common|defined|useful) terms)\b",
    re.IGNORECASE,
)
_SHORT_HEADER = re.compile(r"\b(?:acronym|abbreviation|abbr|initialism|short (?:form|name))", re.IGNORECASE)
_TERM_HEADER = re.compile(r"(?:terms?|words?|phrase|concept|jargon)\b(?! *\()", re.IGNORECASE)
_LONG_HEADER = re.compile(r"\b(?:stands for|full|long|expan|spelled)", re.IGNORECASE)
_MEANING_HEADER = re.compile(r"\b(?:mean|defin|expla)", re.IGNORECASE)
_OLD_HEADER = re.compile(r"\b(?:(?:old|former|previous) (?:\w+ )?name|formerly|previously (?:known|called))", re.I)
_NEW_HEADER = re.compile(r"\b(?:(?:new|current) (?:\w+ )?name|now (?:known|called)|renamed)", re.IGNORECASE)
_ENTRY = re.compile(r"(?P<term>[^:=—–]{2,80}?)(?:: | [-–=] | ?— ?)(?P<meaning>\S.*)")
_QUOTED_TERM = re.compile(r"[\"“‘]([^\"“”‘’]{2,60})[\"”’],? (?:means|shall mean|refers to|is defined as):? (\S.*)")
_NO_SUBJECT = re.compile(r"(?:Formerly|Previously|Also) (?:known as|called) ")  # said of the heading above
# Most text has none of these, and is not read further.
_MAY_SPELL = re.compile(r"[A-ZÀ-Þ][a-z&./]{0,4}[A-Z\d]|=|\b(?:for|means?|refers)\b")
_MAY_RENAME = re.compile(
    r"formerly|previously|\(now |nam(?:e|ing)|rebrand|known as|called|referred|\b(?:f/?k/?a|a\.?k\.?a)\b", re.IGNORECASE
)

Found = tuple[DefinitionKind, str, str]


def by_passage(unit: Unit, passages: Iterable[Passage]) -> Iterator[tuple[Passage, list[Definition]]]:
    """Each passage with the definitions that begin in it, or in the headings just above it."""
    waiting: dict[int, deque[Definition]] = defaultdict(deque)
    for definition in sorted(of_texts(unit.parsed_texts), key=lambda definition: definition.evidence.start):
        waiting[definition.evidence.parsed_text].append(definition)
    for passage in passages:
        own = []
        for piece in passage.pieces:
            ahead = waiting.get(piece.parsed_text)
            while ahead and ahead[0].evidence.start < piece.start + len(piece.quote):
                own.append(ahead.popleft())
        yield passage, own


def of_texts(parsed_texts: Iterable[ParsedText]) -> list[Definition]:
    found = (definition for parsed_text in parsed_texts for definition in _of_text(parsed_text))
    return list(islice(found, MAX_DEFINITIONS))


def _of_text(parsed_text: ParsedText) -> Iterator[Definition]:
    seen: set[tuple[str, str]] = set()
    for (kind, name, meaning), start, end, page in _places(parsed_text):
        if (pair := (key_of(name), key_of(meaning))) not in seen and all(pair) and pair[0] != pair[1]:
            seen.add(pair)
            yield Definition(kind=kind, name=name, meaning=meaning, evidence=parsed_text.cite(start, end, page))


def _places(parsed_text: ParsedText) -> Iterator[tuple[Found, int, int, int | None]]:
    """Each definition with the offsets and the page of its text."""
    source = parsed_text.source
    chat = source.kind == "message"
    # The level of the heading that opened a glossary, or 0 if the whole document is one.
    glossary = 0 if not chat and _GLOSSARY.search(source.title) else None
    before: tuple[int, Block] | None = None
    for offset, block in parsed_text.blocks():
        if block.kind in ("code", "preview"):
            before = None
            continue
        if block.kind == "heading":
            glossary = None if glossary and block.level <= glossary else glossary
            if glossary is None and _GLOSSARY.search(block.text):
                glossary = block.level
        listed = glossary is not None
        end = offset + min(len(block.text), MAX_SENTENCE)
        if block.kind == "row":
            yield from ((found, offset, end, block.page) for found in _of_row(block, listed=listed))
        elif block.kind != "heading" and (entry := _ENTRY.match(block.text[:MAX_SENTENCE]) if listed else None):
            end = offset + entry.start("meaning") + len(_first_sentence(entry["meaning"]))
            yield from ((found, offset, end, block.page) for found in _of_entry(*entry.groups(), listed=True))
        elif before and _is_entry(before[1], block, listed=listed):
            end = offset + len(_first_sentence(block.text))
            entries = _of_entry(before[1].text.rstrip(":"), block.text, listed=listed)
            yield from ((found, before[0], end, before[1].page) for found in entries)
        above = (
            None if chat else source.title if not before else before[1].text if before[1].kind == "heading" else None
        )
        for found, start, end in _of_prose(block.text, above, chat=chat, listed=listed and block.kind != "row"):
            yield found, offset + start, offset + end, block.page
        before = offset, block


def _of_prose(text: str, heading: str | None, *, chat: bool, listed: bool) -> Iterator[tuple[Found, int, int]]:
    """`heading` is the one directly above the text, if any."""
    spells, renames = listed or _MAY_SPELL.search(text), _MAY_RENAME.search(text)
    previous = 0
    for start, end in sentences.sentences(text, chat=chat) if spells or renames or _QUOTED_TERM.search(text) else ():
        sentence = text[start:end] if end - start <= MAX_SENTENCE else ""
        asks = sentences.is_question(sentence)
        # A question may spell out an acronym in passing, but "Is it X?" only guesses.
        if spells and (not asks or "(" in sentence):
            found = acronyms.definitions(sentence, in_glossary=listed)
            yield from ((("acronym", short, long), start, end) for short, long in found)
        if not asks and (match := _QUOTED_TERM.search(sentence)) and _is_term(match[1]):
            yield ("term", match[1], match[2]), start, end
        if renames and not asks and _MAY_RENAME.search(sentence):
            first = max(previous, end - MAX_SENTENCE) if sentence.startswith("It ") else start
            whole = f"“{heading}”, {sentence}" if heading and _NO_SUBJECT.match(sentence) else text[first:end]
            yield from ((renamed, first, end) for renamed in renamings.renamings(whole))
        previous = start


def _is_entry(first: Block, second: Block, *, listed: bool) -> bool:
    """Whether the first block may be a term, and the second its meaning."""
    if second.kind not in ("paragraph", "item") or _GLOSSARY.search(first.text) or not _is_term(first.text.rstrip(":")):
        return False
    if not listed:
        return acronyms.is_acronym(first.text.rstrip(":"))
    if first.kind == "heading":
        return second.kind == "paragraph"
    return second.level > first.level or (first.kind == second.kind == "paragraph" and second.text.endswith("."))


def _of_entry(term: str, meaning: str, *, listed: bool, abbreviates: bool = False) -> Iterator[Found]:
    """What a term and the text beside it define. Outside a glossary, only an acronym that the text spells.

    `abbreviates` says that a column's header calls the term an abbreviation.
    """
    term, meaning = term.strip('"“” '), _first_sentence(meaning)
    if listed and len(several := re.split(r" / | or ", term)) > 1 and all(map(acronyms.is_acronym, several)):
        for one in several:
            yield from _of_entry(one, meaning, listed=listed, abbreviates=abbreviates)
        return
    long = acronyms.opening(term, meaning, acronyms.STATED if listed else 0) if acronyms.is_acronym(term) else None
    if long:
        yield "acronym", acronyms.singular(term), long
    elif acronyms.is_acronym(meaning) and acronyms.opening(meaning, term, acronyms.STATED if listed else 0) == term:
        yield "acronym", meaning, term
    elif _is_term(term) and _is_term(meaning.rstrip(".")) and (abbreviates or (listed and _shortens(term, meaning))):
        yield "acronym", term, meaning.rstrip(".")
    elif listed and _is_term(term):
        yield "term", term, re.sub(r"^[Mm]eans:? ", "", meaning)


def _shortens(term: str, meaning: str) -> bool:
    """As "K8s" does "Kubernetes", without being its initials."""
    return " " not in meaning and term[0].lower() == meaning[0].lower() and len(term) < len(meaning) / 2


def _of_row(row: Block, *, listed: bool) -> Iterator[Found]:
    cells = [(cell.header, row.text[cell.start : cell.end]) for cell in row.cells if cell.end > cell.start]

    def under(header: re.Pattern[str]) -> str | None:
        return next((text for name, text in cells if header.search(name)), None)

    if len(cells) < 2:
        return
    old, new = under(_OLD_HEADER), under(_NEW_HEADER) or cells[0][1]
    if old and _is_term(old) and _is_term(new) and key_of(old) not in ("na", "none"):
        yield "former", old, new
        return
    meaning = under(_LONG_HEADER) or under(_MEANING_HEADER)
    term = under(_SHORT_HEADER) or (cells[0][1] if meaning and _TERM_HEADER.match(cells[0][0]) else None)
    first = term or cells[0][1]
    others = [text for _, text in cells if text != first]
    if others:
        beside = meaning if meaning in others else others[0]
        if _is_term(first) and _MAY_RENAME.search(beside):
            yield from renamings.renamings(f"{first}: {beside[:MAX_SENTENCE]}")
        abbreviates = bool(under(_SHORT_HEADER)) and (len(others) == 1 or beside == meaning)
        yield from _of_entry(first, beside, listed=listed or bool(term), abbreviates=abbreviates)


def _is_term(text: str) -> bool:
    words = text.split()
    if not 0 < len(words) <= MAX_TERM_WORDS or len(text) < 2 or re.search(r"[!?;:\[]|\.$|, ", text):
        return False
    if text.count("(") != text.count(")"):
        return False
    return any(map(str.isalpha, text)) and (text.isupper() or words[0].lower() not in FUNCTION_WORDS)


def _first_sentence(text: str) -> str:
    return text[: next(sentences.sentences(text[:MAX_SENTENCE]), (0, 0))[1]]
