"""The lint checks: contradictions, old statements, links, duplicates, missing pages and edits by hand."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, islice
from pathlib import Path
from urllib.parse import unquote

from compiler.git import repository
from compiler.pages import corrections_and_links
from schema.api.lint import Kind
from services.lint.wiki_snapshot import PageSnapshot, WikiSnapshot
from store.git import stored_pages
from store.wiki import lint
from text import key_phrases
from text.plurals import counted
from text.words import words

# Two pages are duplicates if they share this fraction of their word trigrams.
DUPLICATE_SHARE = 0.5
# A trigram that is on more pages than this is boilerplate.
MAX_PAGES_PER_TRIGRAM = 12
# A subject should have a page if this many sources name it.
MIN_SOURCES_FOR_PAGE = 3
MAX_MISSING_PAGES = 20
_PAGE_LINK = re.compile(r"(?<!\\)\]\(([^/:()\s]+)\.md\)")
_CODE = re.compile(r"^ *(`{3,}).*?^ *\1$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True, kw_only=True)
class LintFinding:
    kind: Kind
    page: PageSnapshot | None
    detail: str
    other: PageSnapshot | None = None
    fixable: bool = False


def findings(wiki: WikiSnapshot, repo: Path) -> list[LintFinding]:
    checks = (_page_faults, _links, _stored_links, _duplicates, _missing_pages)
    return [*(finding for check in checks for finding in check(wiki)), *_hand_edits(repo)]


def _page_faults(wiki: WikiSnapshot) -> Iterator[LintFinding]:
    reported: set[str] = set()
    schema = wiki.catalog.conventions
    for page in wiki.pages:
        for conflict in page.conflicts:
            if conflict not in reported:
                yield LintFinding(kind="contradiction", page=page, detail=conflict)
        reported.update(page.conflicts)
        if page.unmarked:
            detail = f"Over {schema.old_after_days:,} days old and unconfirmed: {counted(page.unmarked, 'statement')}."
            yield LintFinding(kind="stale", page=page, detail=detail, fixable=True)
        for label in page.broken_links:
            yield LintFinding(
                kind="broken-link", page=page, detail=f"Its source's link “{label}” leads to no page here."
            )
        if page.meta.type not in (*schema.templates, "answer"):
            yield LintFinding(
                kind="schema", page=page, detail=f"The schema has no template for its type, {page.meta.type}."
            )


def _links(wiki: WikiSnapshot) -> Iterator[LintFinding]:
    """Missing links and orphans. A title that is one common word needs no link, as the word may mean anything."""
    subjects = [page for page in wiki.pages if page.meta.type not in ("overview", "answer")]
    by_word = defaultdict(list)
    for page in subjects:
        if (parts := words(page.meta.title)) and (len(parts) > 1 or not key_phrases.is_ordinary(page.meta.title)):
            by_word[max(parts, key=len)].append(page)
    linked = {slug for page in wiki.pages for slug in page.links}
    for page in subjects:
        for other in (named for word in sorted(by_word.keys() & set(words(page.text))) for named in by_word[word]):
            known = other.meta.key in page.meta.keys or other.meta.slug in page.links
            if not known and corrections_and_links.contains_title(page.text, other.meta):
                detail = f"It names {other.meta.title} without a link."
                yield LintFinding(kind="missing-link", page=page, detail=detail, other=other, fixable=True)
    for page in subjects if len(subjects) > 1 else ():
        if page.meta.slug not in linked:
            yield LintFinding(kind="orphan", page=page, detail="Only the index links to it.")


def _stored_links(wiki: WikiSnapshot) -> Iterator[LintFinding]:
    db, team = wiki.catalog.view.db, wiki.team.id
    stored = {page.slug for page in stored_pages.list_pages(db, team)}
    for page in wiki.pages:
        for markdown in stored_pages.markdown(db, team, [page.meta.slug]).values():
            if not stored.issuperset(map(unquote, _PAGE_LINK.findall(_CODE.sub("", markdown)))):
                yield LintFinding(kind="broken-link", page=page, detail="It links to a missing file.", fixable=True)


def _duplicates(wiki: WikiSnapshot) -> Iterator[LintFinding]:
    pages = [page for page in wiki.pages if page.meta.type not in ("overview", "answer")]
    pages_with, sizes = defaultdict(list), []
    for index, page in enumerate(pages):
        tokens = words(page.text)
        trigrams = set(map(hash, zip(tokens, tokens[1:], tokens[2:], strict=False)))
        sizes.append(len(trigrams))
        for trigram in trigrams:
            pages_with[trigram].append(index)
    groups = (group for group in pages_with.values() if len(group) <= MAX_PAGES_PER_TRIGRAM)
    shared = Counter(pair for group in groups for pair in combinations(group, 2))
    for (first, second), count in sorted(shared.items()):
        if (share := count / (sizes[first] + sizes[second] - count)) >= DUPLICATE_SHARE:
            smaller, larger = (pages[index] for index in sorted((second, first), key=sizes.__getitem__))
            detail = f"It shares {share:.0%} of its wording with {larger.meta.title}."
            yield LintFinding(kind="duplicate", page=smaller, detail=detail, other=larger)


def _missing_pages(wiki: WikiSnapshot) -> Iterator[LintFinding]:
    view = wiki.catalog.view
    named = lint.recurring_names(view.db, view.reader, wiki.team.id, MIN_SOURCES_FOR_PAGE)
    pages = wiki.catalog.resolve(subject.key for subject in named)
    for subject in islice((subject for subject in named if not pages[subject.key]), MAX_MISSING_PAGES):
        detail = f"{counted(subject.sources, 'source')} speak of {subject.name}, but none is about it."
        yield LintFinding(kind="missing-page", page=None, detail=detail)


def _hand_edits(path: Path) -> Iterator[LintFinding]:
    if repository.exists(path):
        with repository.opened(path) as repo:
            edited = repo.edited()
        if edited:
            detail = f"Edited by hand, and no longer what the sources and the schema give: {counted(edited, 'file')}."
            yield LintFinding(kind="schema", page=None, detail=detail, fixable=True)
