"""The faults that a survey shows."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, islice
from pathlib import Path
from urllib.parse import unquote

from compiler.git import repository
from compiler.pages import amendments
from schema.api.lint import Kind
from services.lint.wiki_snapshot import Survey, Surveyed
from store.db.queries import rows
from text import key_phrases
from text.plurals import counted
from text.words import words

# Two pages repeat each other from this share of runs of three words. A run on more pages than USUAL is boilerplate.
ALIKE, USUAL = 0.5, 12
# Sources that must name a subject before it lacks a page, and how many such subjects are reported.
RECURRING, MAX_MISSING = 3, 20
_PAGE_LINK = re.compile(r"(?<!\\)\]\(([^/:()\s]+)\.md\)")
_CODE = re.compile(r"^ *(`{3,}).*?^ *\1$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True, kw_only=True)
class Finding:
    kind: Kind
    page: Surveyed | None
    detail: str
    other: Surveyed | None = None
    fixable: bool = False


def findings(survey: Survey, repo: Path) -> list[Finding]:
    checks: Sequence[Callable[[Survey], Iterator[Finding]]] = (_own, _links, _stored_links, _duplicates, _missing_pages)
    return [*(finding for check in checks for finding in check(survey)), *_hand_edits(repo)]


def _own(survey: Survey) -> Iterator[Finding]:
    told: set[str] = set()
    schema = survey.catalog.conventions
    for page in survey.pages:
        yield from (Finding(kind="contradiction", page=page, detail=e) for e in page.conflicts if e not in told)
        told.update(page.conflicts)
        if page.unmarked:
            detail = f"Over {schema.old_after_days:,} days old and unconfirmed: {counted(page.unmarked, 'statement')}."
            yield Finding(kind="stale", page=page, detail=detail, fixable=True)
        for label in page.dead_ends:
            yield Finding(kind="broken-link", page=page, detail=f"Its source's link “{label}” leads to no page here.")
        if page.head.type not in (*schema.templates, "answer"):
            yield Finding(
                kind="schema", page=page, detail=f"The schema has no template for its type, {page.head.type}."
            )


def _links(survey: Survey) -> Iterator[Finding]:
    """A title in everyday words may be no more than those words, so only a distinctive one wants a link."""
    subjects = [each for each in survey.pages if each.head.type not in ("overview", "answer")]
    by_word = defaultdict(list)
    for each in subjects:
        if (parts := words(each.head.title)) and (len(parts) > 1 or not key_phrases.is_ordinary(each.head.title)):
            by_word[max(parts, key=len)].append(each)
    linked = {slug for page in survey.pages for slug in page.links}
    for page in subjects:
        for other in (each for word in sorted(by_word.keys() & set(words(page.text))) for each in by_word[word]):
            known = other.head.key in page.head.keys or other.head.slug in page.links
            if not known and amendments.names(page.text, other.head):
                detail = f"It names {other.head.title} without a link."
                yield Finding(kind="missing-link", page=page, detail=detail, other=other, fixable=True)
    for page in subjects if len(subjects) > 1 else ():
        if page.head.slug not in linked:
            yield Finding(kind="orphan", page=page, detail="Only the index links to it.")


def _stored_links(survey: Survey) -> Iterator[Finding]:
    db, team = survey.catalog.view.db, survey.team.id
    stored = {row["slug"] for row in rows(db, "stored_pages.pages", team=team)}
    for page in survey.pages:
        for row in rows(db, "stored_pages.markdown", team=team, slugs=[page.head.slug]):
            if not stored.issuperset(map(unquote, _PAGE_LINK.findall(_CODE.sub("", row["markdown"])))):
                yield Finding(kind="broken-link", page=page, detail="It links to a missing file.", fixable=True)


def _duplicates(survey: Survey) -> Iterator[Finding]:
    pages = [each for each in survey.pages if each.head.type not in ("overview", "answer")]
    holders, sizes = defaultdict(list), []
    for at, page in enumerate(pages):
        said = words(page.text)
        runs = set(map(hash, zip(said, said[1:], said[2:], strict=False)))
        sizes.append(len(runs))
        for run in runs:
            holders[run].append(at)
    shared = Counter(pair for some in holders.values() if len(some) <= USUAL for pair in combinations(some, 2))
    for (one, other), count in sorted(shared.items()):
        if (share := count / (sizes[one] + sizes[other] - count)) >= ALIKE:
            smaller, larger = (pages[at] for at in sorted((other, one), key=sizes.__getitem__))
            detail = f"It shares {share:.0%} of its wording with {larger.head.title}."
            yield Finding(kind="duplicate", page=smaller, detail=detail, other=larger)


def _missing_pages(survey: Survey) -> Iterator[Finding]:
    view = survey.catalog.view
    named = rows(view.db, "lint.recurring", least=RECURRING, team=view.team, **view.reader.parameters)
    pages = survey.catalog.resolve(row["key"] for row in named)
    for row in islice((row for row in named if not pages[row["key"]]), MAX_MISSING):
        detail = f"{counted(row['sources'], 'source')} speak of {row['name']}, but none is about it."
        yield Finding(kind="missing-page", page=None, detail=detail)


def _hand_edits(path: Path) -> Iterator[Finding]:
    if repository.exists(path):
        with repository.opened(path) as repo:
            edited = repo.edited()
        if edited:
            detail = f"Edited by hand, and so not as the schema and the sources have it: {counted(edited, 'file')}."
            yield Finding(kind="schema", page=None, detail=detail, fixable=True)
