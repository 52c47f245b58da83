"""The questions that a page answers: by its opening, its sections, its rows and terms, and what chat adds."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from compiler.pages import summary
from compiler.pages.page_model import Dispute, Page, PageMeta, Statement
from schema.derived import Claim, Weight
from services.exports.fine_tuning import questions
from services.exports.fine_tuning.pairs import Draft
from text import key_phrases, sentences
from text.word_lists import FUNCTION_WORDS
from text.words import URL, commonness, key_of, words

Path = tuple[str, ...]
_TERM = re.compile(r"([^.!?:]{1,50}?|\S{1,30})(?: [-–—]|:) (?=.{12})")
_GLOSSARY = re.compile(r"(?i)\b(glossary|definitions|acronyms|abbreviations|terminology)\b")
_CHATTY = re.compile(r"(?i)\b(i|my|join us|check out)\b|@|!|^channel (topic|purpose):")
_DEFINITION = re.compile(r"([^\W_][\w.+-]*(?: [A-Z][\w.+-]*){0,2}) is (?:an?|our) (?:\S+ ){3}")
_LABEL = re.compile(r"[^\W\d_]+(?:[ /&-]+[^\W\d_]+){0,3}")


def drafts(page: Page) -> Iterator[Draft]:
    """One with no question is what gave none."""
    head, sections = page.head, _sections(page)
    names = questions.capitalised("\n".join(each.text for claims in sections.values() for each in claims))
    leaves = Counter(key_of(questions.bare(path[-1])) for path in sections if path)
    for path, claims in sections.items():
        if any(map(sentences.is_example, path)):
            yield Draft(kind="section", question="", claims=tuple(claims))
            continue
        singles = [*_rows(head, path, claims), *_terms(head, path, claims), *_answered(head, claims)]
        yield from singles
        taken = {claim for each in singles for claim in each.claims}
        rest = tuple(each for each in claims if each not in taken and not _asks(each))
        if rest and path:
            question = questions.under(head, path, names, qualified=leaves[key_of(questions.bare(path[-1]))] > 1)
            asked = questions.is_asked(questions.bare(path[-1]))
            yield Draft(kind="question" if asked else "section", question=question or "", claims=rest)
        elif rest:
            question = questions.about(head, rest[0].text)
            yield Draft(kind="overview", question=question, claims=rest)
    yield from _events(page)
    yield from _from_chat(page)


def _sections(page: Page) -> dict[Path, list[Claim]]:
    """What other documents say is left to their own pages, unless a model has filed it here."""
    head, opening = page.head, page.summary
    placed: list[tuple[Path, Statement]] = [((), each) for each, _ in page.corrections]
    own = [each for part in (*page.sections, *page.restricted) if part.style == "document" for each in part.statements]
    if opening and opening not in own:
        if any(each.subject.source == opening.claim.evidence.source for each in head.documents):
            own.insert(0, opening)
        elif summary.defines(head, opening.claim.text):
            placed.append(((), opening))
    placed += [(each.claim.headings, each) for each in own]
    for outline in filter(None, (page.outline, page.restricted_outline)):
        placed += [((), each) for each in outline.lead]
        for chapter in outline.chapters:
            sides = (part.sides if isinstance(part, Dispute) else [part] for part in chapter.body)
            placed += [(chapter.headings, each) for some in sides for each in some]
    sections: dict[Path, list[Claim]] = defaultdict(list)
    for path, statement in placed:
        while path and questions.is_opening(head, path[-1]):
            path = path[:-1]
        sections[path].append(statement.claim)
    return sections


def _rows(head: PageMeta, path: Path, claims: Sequence[Claim]) -> Iterator[Draft]:
    """A row whose first cell names it."""
    rows = [(each, [(cell.header, each.text[cell.start : cell.end]) for cell in each.cells]) for each in claims]
    keys = Counter(cells[0][1] for _, cells in rows if cells)
    for claim, cells in (each for each in rows if len(each[1]) > 1):
        (kind, key), given = cells[0], [header for header, value in cells[1:] if value]
        named = keys[key] == 1 and 0 < len(words(key)) <= 10 and not URL.search(key)
        if not all(_LABEL.fullmatch(header.rstrip("?:")) or not header for header, _ in cells):
            question = ""  # its table's first row was data, or its columns are sentences
        elif not named or not given or any(given.count(each) > 1 for each in given if each):
            continue
        elif questions.is_asked(key):
            question = questions.scoped(head, key)
        else:
            columns = [_in_sentence(each) for each in given if each]
            nouns = 0 < len(columns) <= 3 and not any(FUNCTION_WORDS.intersection(words(c)[:1]) for c in columns)
            what = f"What is listed as {_listed(columns)}" if nouns else "What is listed"
            label = f"{_in_sentence(kind)} " * (not key[0].isalpha() and bool(kind))
            question = questions.scoped(head, f"{what} for {label}“{key}”?", [*map(questions.bare, path[-1:])])
        yield Draft(kind="row", question=question, claims=(claim,))


def _in_sentence(header: str) -> str:
    return " ".join(word.lower() if commonness(word) >= 4 and len(word) > 3 else word for word in header.split())


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]])).replace("?", "")


def _terms(head: PageMeta, path: Path, claims: Sequence[Claim]) -> Iterator[Draft]:
    """Each entry of a glossary, with what is nested in it. A term with two meanings gets both."""
    if not any(map(_GLOSSARY.search, (head.title, *path))):
        return
    entries: dict[str, list[Claim]] = defaultdict(list)
    term, opened = None, None
    for claim in claims:
        if opened is None or not (claim.level > opened.level or claim.block == opened.block):
            match = None if claim.cells else _TERM.match(claim.text)
            term, opened = match[1] if match and len(match[1].split()) <= 6 else None, claim
        if term:
            entries[term].append(claim)
    for term, some in entries.items():
        yield Draft(kind="term", question=f"What does “{term}” mean?", claims=tuple(some))


def _answered(head: PageMeta, claims: Sequence[Claim]) -> Iterator[Draft]:
    """A paragraph that is only a question heads what follows it."""
    blocks = Counter(each.block for each in claims)
    starts = [at for at, each in enumerate(claims) if _asks(each) and blocks[each.block] == 1]
    for start, end in zip(starts, [*starts[1:], len(claims)], strict=False):
        if answer := tuple(each for each in claims[start + 1 : end] if not each.cells):
            question = questions.scoped(head, questions.bare(claims[start].text))
            yield Draft(kind="question", question=question, claims=answer, asked=claims[start].evidence)


def _asks(claim: Claim) -> bool:
    return claim.kind == "statement" and not claim.level and questions.is_asked(questions.bare(claim.text))


def _events(page: Page) -> Iterator[Draft]:
    outlines = filter(None, (page.outline, page.restricted_outline))
    events = [each for part in outlines for each in part.timeline if not each.superseded_by and not each.revised]
    for day, some in groupby(sorted(events, key=lambda each: each.day), lambda each: each.day):
        question = f"What is on record about {page.head.title} for {day.day} {day:%B %Y}?"
        yield Draft(kind="event", question=question, claims=tuple(each.statement.claim for each in some))


def _from_chat(page: Page) -> Iterator[Draft]:
    """Chat is true only of its time, so the question names that."""
    head, grouped = page.head, defaultdict(list)
    plain = (each for part in (*page.sections, *page.restricted) for each in part.statements)
    for each in sorted([*filter(None, [page.summary]), *plain], key=lambda each: each.claim.order):
        if each.claim.voice != "chat" or not each.claim.said:
            continue
        if name := _defined(each.claim.text):
            yield Draft(kind="term", question=f"What is {name}?", claims=(each.claim,))
        else:
            grouped[f"{each.claim.said:%B %Y}" if _is_about(head, each) else None].append(each.claim)
    for month, claims in grouped.items():
        question = f"What was said about {head.title} in {month}?" if month else ""
        yield Draft(kind="remark", question=question, claims=tuple(claims))


def _defined(text: str) -> str | None:
    """The name in "Osprey is a tool that...", if it is one."""
    match = _DEFINITION.match(text)
    if not match or _CHATTY.search(text) or words(match[1])[0] in FUNCTION_WORDS:
        return None
    return match[1] if match[1].istitle() or not key_phrases.is_ordinary(match[1]) else None


def _is_about(head: PageMeta, statement: Statement) -> bool:
    """A mention is not enough, nor is a name that is also an everyday word, as "Tools" is."""
    text = statement.claim.text
    specific = (
        head.documents or " " in head.title or not key_phrases.is_ordinary(head.title) or sentences.has_figure(text)
    )
    return bool(specific) and statement.weight == Weight.SUBJECT and not _CHATTY.search(text)
