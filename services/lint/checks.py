"""The lint checks: contradictions, old statements, links, duplicates, missing pages and edits by hand."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from urllib.parse import unquote

from compiler.git import repository
from schema.api.lint import Kind
from services.lint.wiki_snapshot import PageSnapshot, WikiSnapshot
from store.git import stored_pages
from store.wiki import lint
from text.naming import key_phrases
from text.plurals import counted
from text.words import clipped, commonness, key_of, words

# Two pages are duplicates if they share this fraction of their word trigrams.
DUPLICATE_SHARE = 0.5
# A trigram that is on more pages than this is boilerplate.
MAX_PAGES_PER_TRIGRAM = 12
# A subject should have a page if this many sources name it.
MIN_SOURCES_FOR_PAGE = 3
# A word with this Zipf frequency can be looked up elsewhere.
IN_DICTIONARY = 1.5
_PAGE_LINK = re.compile(r"(?<!\\)\]\(([^/:()\s]+)\.md\)")
_CODE = re.compile(r"^ *(`{3,}).*?^ *\1$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True, kw_only=True)
class LintFinding:
    kind: Kind
    page: PageSnapshot | None
    detail: str
    other: PageSnapshot | None = None
    target: str | None = None
    units: Collection[int] = ()  # those that `detail` comes from, besides the pages' own
    fixable: bool = False

    @property
    def made_from(self) -> set[int]:
        return set(self.units).union(*(page.named_from for page in (self.page, self.other) if page))


def findings(wiki: WikiSnapshot, repo: Path) -> list[LintFinding]:
    checks = (_page_faults, _stored_links, _duplicates, _missing_pages)
    return [*(finding for check in checks for finding in check(wiki)), *_hand_edits(repo)]


def _page_faults(wiki: WikiSnapshot) -> Iterator[LintFinding]:
    reported: set[str] = set()
    schema = wiki.catalog.conventions
    for page in wiki.pages:
        for conflict, units in page.conflicts.items():
            if conflict not in reported:
                yield LintFinding(kind="contradiction", page=page, detail=conflict, units=units)
        reported.update(page.conflicts)
        if old := page.unmarked:
            days = [quote.source.dated for quote in old if quote.source.dated]
            dated = f", the newest from {max(days)}" if days else ""
            detail = f"Unconfirmed: {counted(len(old), 'statement')}{dated}, such as “{clipped(old[0].quote, 80)}”"
            yield LintFinding(kind="stale", page=page, detail=detail, units=wiki.units_of(old), fixable=True)
        for label, address in page.broken_links:
            detail = f"The link “{clipped(label, 80)}” to {clipped(address, 200)} leads to no page."
            yield LintFinding(kind="broken-link", page=page, detail=detail, target=address)
        if not page.meta.kind and page.meta.type not in (*schema.templates, "answer"):
            detail = f"The schema has no template for its type, {page.meta.type}."
            yield LintFinding(kind="schema", page=page, detail=detail, target=page.meta.type)


def _stored_links(wiki: WikiSnapshot) -> Iterator[LintFinding]:
    db, team = wiki.catalog.view.db, wiki.team.id
    stored = {page.slug for page in stored_pages.list_pages(db, team)}
    for page in wiki.pages:
        for markdown in stored_pages.markdown(db, team, [page.meta.slug]).values():
            if not stored.issuperset(map(unquote, _PAGE_LINK.findall(_CODE.sub("", markdown)))):
                yield LintFinding(kind="broken-link", page=page, detail="It links to a missing file.", fixable=True)


def _duplicates(wiki: WikiSnapshot) -> Iterator[LintFinding]:
    # Subject pages that no model made only gather statements, and one statement may name several subjects.
    pages = [page for page in wiki.pages if page.meta.documents or page.meta.entities]
    pages = [page for page in pages if not page.meta.kind and page.meta.type not in ("overview", "answer")]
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
        # Pages that disagree are reported as that, and merging them would not help.
        if pages[first].conflicts.keys() & pages[second].conflicts.keys():
            continue
        if (share := count / (sizes[first] + sizes[second] - count)) >= DUPLICATE_SHARE:
            smaller, larger = (pages[index] for index in sorted((second, first), key=sizes.__getitem__))
            detail = f"It shares {share:.0%} of its wording with {larger.meta.title}."
            yield LintFinding(kind="duplicate", page=smaller, detail=detail, other=larger, target=larger.meta.title)


def _missing_pages(wiki: WikiSnapshot) -> Iterator[LintFinding]:
    """Names that a newcomer could look up nowhere: not in the wiki, and not in a dictionary."""
    view = wiki.catalog.view
    named = lint.recurring_names(view.db, view.reader, wiki.team.id, MIN_SOURCES_FOR_PAGE)
    # "Chief of Staff" explains itself, and "Atlas-approved" is explained by the page on Atlas.
    parts = {subject.key: re.findall(r"\w+", subject.name) for subject in named}
    odd = {key: [key_of(word) for word in own if _is_odd(word)] for key, own in parts.items()}
    pages = wiki.catalog.resolve({*odd, *(word for own in odd.values() for word in own)})
    for subject in named:
        if not pages[subject.key] and not all(pages[word] for word in odd[subject.key]):
            detail = f"{counted(len(subject.units), 'source')} speak of {subject.name}, but none says what it is."
            yield LintFinding(kind="missing-page", page=None, detail=detail, target=subject.name, units=subject.units)


def _is_odd(word: str) -> bool:
    """A plural such as "CORs" is left to its singular."""
    if word.istitle() or word.islower():
        return commonness(word) < IN_DICTIONARY
    return not key_phrases.is_ordinary(word) and not re.fullmatch(r"[A-Z]+s", word)


def _hand_edits(path: Path) -> Iterator[LintFinding]:
    if repository.exists(path):
        with repository.opened(path) as repo:
            edited = repo.edited()
        if edited:
            detail = f"Edited by hand, and no longer what the sources and the schema give: {counted(edited, 'file')}."
            yield LintFinding(kind="schema", page=None, detail=detail, fixable=True)
