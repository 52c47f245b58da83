"""Chooses an extractive page's summary, and any page's line in the index.

The opening claims of a model's page are chosen with its sections.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from compiler.pages.page_structure import AssembledPage, Outline, PageMeta, Statement
from schema.derived import Claim, MentionWeight, Subject
from text import sentences
from text.words import clipped, shorten, terms

MAX_LINE = 160
_DEFINES = re.compile(r"\b(is|are) (a|an|the|our|where|how)\b|\b(stands for|means|refers to)\b| [-–—] ")
# What a sentence scores for defining the subject, and at most for naming it.
_DEFINING, _MAX_NAMING = 4, 2.5
_PERSONAL = re.compile(r"\b[Ii]\b|@|^[a-z]+ |^Channel purpose")


def defines(meta: PageMeta, text: str) -> bool:
    """Whether the text defines the page's subject, as in 'X is a tool'."""
    match = _DEFINES.search(text[:140])
    subject = _spelled(text[: match.start()]) if match else ""
    return bool(subject) and subject in map(_spelled, (meta.title, *meta.aliases))


def choose(meta: PageMeta, outline: Outline) -> Statement | None:
    """The sentence that best introduces the page. If the page has no document, it moves to the top."""
    if own := [statement for statement in outline.statements() if statement.in_document]:
        own = sorted((s for s in own if s.at[0] == own[0].at[0]), key=lambda statement: statement.claim.evidence.start)
        return _best_of_document(meta, own)
    pool = [(chapter, part) for chapter in outline.chapters for part in chapter.body if isinstance(part, Statement)]
    if not pool or outline.documents:
        return None
    chapter, best = max(pool, key=lambda pair: _score(meta, pair[1]) - (pair[0] is not pool[0][0]))
    chapter.body.remove(best)
    outline.lead.append(best)
    return best


def one_line(page: AssembledPage) -> str:
    """The page's summary, shortened for its line in the index."""
    if page.meta.kind:
        return page.description
    if page.meta.documents and (described := page.meta.documents[0].subject.description):
        return described
    if page.outline and page.outline.article and page.outline.article.lead:
        return _fitted(page.outline.article.lead[0][0].text)
    first = next(iter(page.statements()), None)
    if first is None and page.meta.saved:
        return shorten(page.meta.saved.question, MAX_LINE)
    if first is None:
        return "The team's main pages." if page.directory else ""
    claim = first.claim
    line = _fitted(" ".join(claim.text.split()))
    source = claim.evidence.source
    quoted = (source.kind == "message" or claim.evidence.is_quoted_mail) and first.verbatim
    return f"“{line}” ({source.author or source.title}, {source.dated or 'undated'})" if quoted else line


def _fitted(text: str) -> str:
    """Whole statements if any fit. A lead-in loses its colon, since what it leads into is not shown."""
    ends = [end for _, end in sentences.statements(text) if end <= MAX_LINE] if len(text) > MAX_LINE else []
    return re.sub(r":$", "…", text[: ends[-1]] if ends else clipped(text, MAX_LINE))


def of_document(subject: Subject, claims: Sequence[Claim]) -> str:
    """The line that a page of this document alone would have."""
    if subject.description:
        return subject.description
    meta = PageMeta(
        key=subject.key, slug="", title=subject.name, type=subject.type, aliases=subject.aliases, keys=frozenset()
    )
    own = [Statement(claim=claim, verbatim=True) for claim in claims]
    return one_line(AssembledPage(meta=meta, summary=_best_of_document(meta, own))) if claims else ""


def _best_of_document(meta: PageMeta, statements: Sequence[Statement]) -> Statement:
    best, most = statements[0], float("-inf")
    for position, statement in enumerate(statements[:120]):
        # Comparing terms is slow, and most sentences could not win by it.
        may_define = statement.weight == MentionWeight.DECLARED or _DEFINES.search(statement.claim.text[:140])
        limit = _form(statement) + _prominence(position, statement) + _MAX_NAMING + _DEFINING * bool(may_define)
        if limit > most and (score := _score(meta, statement) + _prominence(position, statement)) > most:
            best, most = statement, score
    return best


def _score(meta: PageMeta, statement: Statement) -> float:
    claim, name = statement.claim, set(_terms(meta.title))
    naming = len(name.intersection(_terms(claim.text))) / max(len(name), 1)
    opens = _spelled(claim.text).startswith(_spelled(meta.title))
    defining = statement.weight == MentionWeight.DECLARED or defines(meta, claim.text)
    return _DEFINING * defining + (_MAX_NAMING - 1) * naming + opens + _form(statement)


def _form(statement: Statement) -> float:
    claim = statement.claim
    form = {"statement": 1, "item": 0}.get(claim.kind, -2) + 2 * claim.portable - (len(claim.text) > 300)
    personal = bool(_PERSONAL.search(claim.text))
    form -= 10 * claim.evidence.is_quoted_mail  # the reply may have overtaken it
    return form - 1.5 * personal + min(len(statement.repeats), 2) / 2


def _prominence(position: int, statement: Statement) -> float:
    return 1.5 * (not statement.claim.headings) + (position == 0) - min(position, 12) / 5


def _spelled(text: str) -> str:
    return "".join(_terms(re.sub(r"\(.*?\)", "", text) if "(" in text else text))


@lru_cache(maxsize=64)
def _terms(text: str) -> tuple[str, ...]:
    return tuple(terms(text))
