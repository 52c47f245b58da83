"""Chooses an extractive page's summary, and any page's line in the index.

The opening claims of a model's page are chosen with its sections.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from compiler.pages.page_structure import AssembledPage, PageMeta, Section, Statement
from schema.derived import Claim, MentionWeight, Subject
from text.words import shorten, terms

_DEFINES = re.compile(r"\b(is|are) (a|an|the|our|where|how)\b|\b(stands for|means|refers to)\b| [-–—] ")
_PERSONAL = re.compile(r"\b[Ii]\b|@|^[a-z]+ |^Channel purpose")


def defines(meta: PageMeta, text: str) -> bool:
    """Whether the text defines the page's subject, as in 'X is a tool'."""
    match = _DEFINES.search(text[:140])
    subject = _spelled(text[: match.start()]) if match else ""
    return bool(subject) and subject in map(_spelled, (meta.title, *meta.aliases))


def choose(meta: PageMeta, sections: list[Section]) -> tuple[Statement, bool]:
    """Returns the summary, and whether it goes on top. It is taken out of its section unless that leaves a gap."""
    statements = sections[0].statements
    if sections[0].style == "gathered":
        pool = [(section, statement) for section in sections for statement in section.statements]
        section, best = max(pool, key=lambda pair: _score(meta, pair[1]) - (pair[0] is not sections[0]))
        section.statements.remove(best)
        return best, True
    at, best = max(enumerate(statements[:120]), key=lambda pair: _score(meta, pair[1]) + _prominence(*pair))
    if not best.claim.portable or best.claim.kind == "row":
        return best, False
    if at == 0 and best.claim.kind == "statement":
        statements.remove(best)
        return best, True
    return best, bool(best.claim.headings) and at > 3


def one_line(page: AssembledPage) -> str:
    """The page's summary, shortened for its line in the index."""
    if page.meta.kind:
        return page.description
    first = next(iter(page.statements()), None)
    if first is None and page.meta.saved:
        return shorten(page.meta.saved.question, 160)
    if first is None:
        return "The team's main pages." if page.directory else ""
    claim, written = first.claim, page.outline and page.outline.summary
    text = written.sentences[0].text if written else " ".join(claim.text.split())
    line = shorten(text, 160) + ("…" if len(text) > 160 else "")
    source = claim.evidence.source
    quoted = (source.kind == "message" or claim.evidence.is_quoted_mail) and (page.summary or not page.outline)
    return f"“{line}” ({source.author or source.title}, {source.dated or 'undated'})" if quoted else line


def of_document(subject: Subject, claims: Sequence[Claim]) -> str:
    """The line that a page of this document alone would have."""
    meta = PageMeta(
        key=subject.key, slug="", title=subject.name, type=subject.type, aliases=subject.aliases, keys=frozenset()
    )
    section = Section(heading=None, style="document", statements=[Statement(claim=claim) for claim in claims])
    return one_line(AssembledPage(meta=meta, summary=choose(meta, [section])[0])) if claims else ""


def _score(meta: PageMeta, statement: Statement) -> float:
    claim, name = statement.claim, set(_terms(meta.title))
    naming = len(name.intersection(_terms(claim.text))) / max(len(name), 1)
    opens = _spelled(claim.text).startswith(_spelled(meta.title))
    form = {"statement": 1, "item": 0}.get(claim.kind, -2) + 2 * claim.portable - (len(claim.text) > 300)
    defining = statement.weight == MentionWeight.DECLARED or defines(meta, claim.text)
    personal = bool(_PERSONAL.search(claim.text))
    form -= 10 * claim.evidence.is_quoted_mail  # the reply may have overtaken it
    return 4 * defining + 1.5 * naming + opens + form - 1.5 * personal + min(len(statement.repeats), 2) / 2


def _prominence(position: int, statement: Statement) -> float:
    return 1.5 * (not statement.claim.headings) + (position == 0) - min(position, 12) / 5


def _spelled(text: str) -> str:
    return "".join(_terms(re.sub(r"\(.*?\)", "", text) if "(" in text else text))


@lru_cache(maxsize=64)
def _terms(text: str) -> tuple[str, ...]:
    return tuple(terms(text))
