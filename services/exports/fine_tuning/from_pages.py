"""Makes pairs from a page: from its opening, sections, table rows, glossary terms, events and chat."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from compiler.pages import summary
from compiler.pages.page_structure import AssembledPage, Dispute, PageMeta, Statement
from schema.derived import Claim, MentionWeight
from services.exports.fine_tuning import questions
from services.exports.fine_tuning.pairs import PairDraft
from text import sentences
from text.naming import key_phrases
from text.word_lists import FUNCTION_WORDS
from text.words import URL, commonness, key_of, words

HeadingPath = tuple[str, ...]
_TERM = re.compile(r"([^.!?:]{1,50}?|\S{1,30})(?: [-–—]|:) (?=.{12})")
_GLOSSARY = re.compile(r"(?i)\b(glossary|definitions|acronyms|abbreviations|terminology)\b")
_CHATTY = re.compile(r"(?i)\b(i|my|join us|check out)\b|@|!|^channel (topic|purpose):")
_DEFINITION = re.compile(r"([^\W_][\w.+-]*(?: [A-Z][\w.+-]*){0,2}) is (?:an?|our) (?:\S+ ){3}")
_LABEL = re.compile(r"[^\W\d_]+(?:[ /&-]+[^\W\d_]+){0,3}")


def drafts(page: AssembledPage) -> Iterator[PairDraft]:
    """Yields the page's pairs. Text for which no question could be worded gets an empty one, so that it is counted."""
    meta, sections = page.meta, _sections(page)
    names = questions.capitalised("\n".join(claim.text for claims in sections.values() for claim in claims))
    leaves = Counter(key_of(questions.bare(path[-1])) for path in sections if path)
    for path, claims in sections.items():
        if any(map(sentences.is_example, path)):
            yield PairDraft(kind="section", question="", claims=tuple(claims))
            continue
        singles = [*_rows(meta, path, claims), *_terms(meta, path, claims), *_answered(meta, claims)]
        yield from singles
        taken = {claim for single in singles for claim in single.claims}
        rest = tuple(claim for claim in claims if claim not in taken and not _asks(claim))
        if rest and path:
            question = questions.under(meta, path, names, qualified=leaves[key_of(questions.bare(path[-1]))] > 1)
            asked = questions.is_asked(questions.bare(path[-1]))
            yield PairDraft(kind="question" if asked else "section", question=question or "", claims=rest)
        elif rest:
            question = questions.about(meta, rest[0].text)
            yield PairDraft(kind="overview", question=question, claims=rest)
    yield from _events(page)
    yield from _from_chat(page)


def _sections(page: AssembledPage) -> dict[HeadingPath, list[Claim]]:
    """The page's claims by heading. Other documents' claims are left to their own pages, unless a model filed them."""
    meta = page.meta
    placed: list[tuple[HeadingPath, Statement]] = [((), statement) for statement, _ in page.corrections]
    for outline in page.outlines():
        placed += [((), line) for line in outline.lead if not line.verbatim or summary.defines(meta, line.claim.text)]
        for chapter in outline.chapters:
            sides = (side for part in chapter.body for side in (part.sides if isinstance(part, Dispute) else [part]))
            placed += [(chapter.headings, side) for side in sides if side.in_document or not side.verbatim]
    sections: dict[HeadingPath, list[Claim]] = defaultdict(list)
    for path, statement in placed:
        while path and questions.is_opening(meta, path[-1]):
            path = path[:-1]
        sections[path].append(statement.claim)
    return sections


def _rows(meta: PageMeta, path: HeadingPath, claims: Sequence[Claim]) -> Iterator[PairDraft]:
    """A pair for each table row whose first cell identifies it."""
    rows = [(claim, [(cell.header, claim.text[cell.start : cell.end]) for cell in claim.cells]) for claim in claims]
    keys = Counter(cells[0][1] for _, cells in rows if cells)
    for claim, cells in (row for row in rows if len(row[1]) > 1):
        (kind, key), given = cells[0], [header for header, value in cells[1:] if value]
        named = keys[key] == 1 and 0 < len(words(key)) <= 10 and not URL.search(key)
        if not all(_LABEL.fullmatch(header.rstrip("?:")) or not header for header, _ in cells):
            question = ""  # its table's first row was data, or its columns are sentences
        elif not named or not given or any(given.count(header) > 1 for header in given if header):
            continue
        elif questions.is_asked(key):
            question = questions.scoped(meta, key)
        else:
            columns = [_in_sentence(header) for header in given if header]
            nouns = 0 < len(columns) <= 3 and not any(FUNCTION_WORDS.intersection(words(c)[:1]) for c in columns)
            what = f"What is listed as {_listed(columns)}" if nouns else "What is listed"
            label = f"{_in_sentence(kind)} " if kind and not key[0].isalpha() else ""
            question = questions.scoped(meta, f"{what} for {label}“{key}”?", [*map(questions.bare, path[-1:])])
        yield PairDraft(kind="row", question=question, claims=(claim,))


def _in_sentence(header: str) -> str:
    return " ".join(word.lower() if commonness(word) >= 4 and len(word) > 3 else word for word in header.split())


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]])).replace("?", "")


def _terms(meta: PageMeta, path: HeadingPath, claims: Sequence[Claim]) -> Iterator[PairDraft]:
    """Each entry of a glossary, with what is nested in it. A term with two meanings gets both."""
    if not any(map(_GLOSSARY.search, (meta.title, *path))):
        return
    entries: dict[str, list[Claim]] = defaultdict(list)
    term, opened = None, None
    for claim in claims:
        if opened is None or not (claim.level > opened.level or claim.block == opened.block):
            match = None if claim.cells else _TERM.match(claim.text)
            term, opened = match[1] if match and len(match[1].split()) <= 6 else None, claim
        if term:
            entries[term].append(claim)
    for term, group in entries.items():
        yield PairDraft(kind="term", question=f"What does “{term}” mean?", claims=tuple(group))


def _answered(meta: PageMeta, claims: Sequence[Claim]) -> Iterator[PairDraft]:
    """Pairs each paragraph that is only a question with the text that follows it."""
    blocks = Counter(claim.block for claim in claims)
    starts = [at for at, claim in enumerate(claims) if _asks(claim) and blocks[claim.block] == 1]
    for start, end in zip(starts, [*starts[1:], len(claims)], strict=False):
        if answer := tuple(claim for claim in claims[start + 1 : end] if not claim.cells):
            question = questions.scoped(meta, questions.bare(claims[start].text))
            yield PairDraft(kind="question", question=question, claims=answer, asked=claims[start].evidence)


def _asks(claim: Claim) -> bool:
    return claim.kind == "statement" and not claim.level and questions.is_asked(questions.bare(claim.text))


def _events(page: AssembledPage) -> Iterator[PairDraft]:
    outlines = filter(None, (page.outline, page.restricted_outline))
    events = [event for part in outlines for event in part.timeline if not event.superseded_by and not event.revised]
    for day, group in groupby(sorted(events, key=lambda event: event.day), lambda event: event.day):
        question = f"What is on record about {page.meta.title} for {day.day} {day:%B %Y}?"
        yield PairDraft(kind="event", question=question, claims=tuple(event.statement.claim for event in group))


def _from_chat(page: AssembledPage) -> Iterator[PairDraft]:
    """Pairs from chat. The question names the month, because a message may have been true only then."""
    meta, grouped = page.meta, defaultdict(list)
    plain = (statement for outline in page.outlines() for statement in outline.statements() if statement.verbatim)
    for statement in sorted(plain, key=lambda statement: statement.claim.order):
        if statement.claim.voice != "chat" or not statement.claim.said:
            continue
        if name := _defined(statement.claim.text):
            yield PairDraft(kind="term", question=f"What is {name}?", claims=(statement.claim,))
        else:
            grouped[f"{statement.claim.said:%B %Y}" if _is_about(meta, statement) else None].append(statement.claim)
    for month, claims in grouped.items():
        question = f"What was said about {meta.title} in {month}?" if month else ""
        yield PairDraft(kind="remark", question=question, claims=tuple(claims))


def _defined(text: str) -> str | None:
    """The name in "Osprey is a tool that...", if it is one."""
    match = _DEFINITION.match(text)
    if not match or _CHATTY.search(text) or words(match[1])[0] in FUNCTION_WORDS:
        return None
    return match[1] if match[1].istitle() or not key_phrases.is_ordinary(match[1]) else None


def _is_about(meta: PageMeta, statement: Statement) -> bool:
    """A mention is not enough, nor is a name that is also an everyday word, as "Tools" is."""
    text = statement.claim.text
    specific = (
        meta.documents or " " in meta.title or not key_phrases.is_ordinary(meta.title) or sentences.has_figure(text)
    )
    return bool(specific) and statement.weight == MentionWeight.SUBJECT and not _CHATTY.search(text)
