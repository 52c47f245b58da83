"""The files of a repo that are not pages: the index and the log."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from schema.conventions import Conventions
from store.git.stored_pages import InitialCount, ListedPage, LoggedIngest, LoggedLintPass
from text.markup import escape
from text.plurals import counted

Listing = Callable[[str, list[str]], Sequence[ListedPage]]  # in order, the pages of one type with these initials

# Pages in one index file, and entries in the log; git keeps the older ones.
INDEX_SIZE, LOG_SIZE = 300, 1000


class WikiIndex:
    """`index.md`, and once the pages are many, the parts that it links to."""

    def __init__(self, initials: Sequence[InitialCount], listed: Listing, conventions: Conventions) -> None:
        self._listed, self._conventions = listed, conventions
        self._sizes: dict[str, dict[str, int]] = defaultdict(dict)
        for row in initials:
            self._sizes[row.type][row.initial] = row.pages
        self.size = sum(row.pages for row in initials)
        self.parts: dict[str, _Part] = {}
        for page_type, sizes in self._sizes.items() if self.size > INDEX_SIZE else ():
            for initial in sizes:
                letter = self._letter(page_type, initial)
                part = self.parts.setdefault(_path(page_type, letter), _Part(page_type, letter, []))
                part.initials.append(initial)

    def path_of(self, page_type: str, slug: str) -> str:
        """The part that would list such a page."""
        return _path(page_type, self._letter(page_type, slug[:1]))

    def top(self, team: str) -> str:
        top = [f"# {escape(team)} wiki", f"{counted(self.size, 'page')}. [AGENTS.md](AGENTS.md) explains them."]
        for page_type in sorted(self._sizes, key=lambda name: (name != "overview", name)):
            own = sorted((part.letter, path, part) for path, part in self.parts.items() if part.type == page_type)
            entries = [self._entry(path, part) for _, path, part in own]
            listing = "\n".join(entries) or _lines(self._listed(page_type, list(self._sizes[page_type])), "pages")
            top += [f"## {self._title(page_type)}", listing]
        return "\n\n".join(top) + "\n"

    def part(self, path: str) -> str:
        page_type, letter, initials = self.parts[path]
        return f"# {self._title(page_type, letter)}\n\n{_lines(self._listed(page_type, initials), '../pages')}\n"

    def _entry(self, path: str, part: "_Part") -> str:
        size = sum(self._sizes[part.type][initial] for initial in part.initials)
        return f"- [{self._title(part.type, part.letter)}]({path}): {counted(size, 'page')}"

    def _letter(self, page_type: str, initial: str) -> str:
        if sum(self._sizes.get(page_type, {}).values()) <= INDEX_SIZE:
            return ""
        return initial if "a" <= initial <= "z" else "other"

    def _title(self, page_type: str, letter: str = "") -> str:
        heading = "Saved answers" if page_type == "answer" else escape(self._conventions.template(page_type).plural)
        return f"{heading} {letter.capitalize()}".strip()


class _Part(NamedTuple):
    type: str
    letter: str  # empty if the type has only one part
    initials: list[str]


def _path(page_type: str, letter: str) -> str:
    return f"index/{page_type}-{letter}".rstrip("-") + ".md"


def log(ingests: Sequence[LoggedIngest], passes: Sequence[LoggedLintPass]) -> str:
    """Both come newest first; the log reads oldest first."""
    entries = [(ingest.day, _ingest(ingest)) for ingest in reversed(ingests)]
    entries += [(lint_pass.day, text) for lint_pass in reversed(passes) for text in _pass(lint_pass)]
    entries.sort(key=lambda entry: entry[0])
    return "\n\n".join(["# Log", *(f"## [{day}] {text}" for day, text in entries)]) + "\n"


def _ingest(entry: LoggedIngest) -> str:
    amount = counted(entry.count, entry.kind)
    if not entry.live:
        return f"retract | {amount}"
    detail = f"Revision {entry.revision} of {escape(entry.path)}" if entry.path else amount
    return f"ingest | {escape(entry.title)}\n\n{detail}."


def _pass(entry: LoggedLintPass) -> Iterator[str]:
    if asked := entry.queries:
        amounts = f"{asked.get('question', 0):,} asked, {asked.get('search', 0):,} searched"
        yield f"query | {amounts}\n\nBy this team's members, since the pass before."
    kinds = ", ".join(f"{kind} {count:,}" for kind, count in sorted(entry.faults.items()))
    found = f"{counted(sum(entry.faults.values()), 'fault')} in {counted(entry.pages, 'page')}"
    yield f"lint | {found}\n\nFound: {kinds}. Fixed: {entry.fixed:,}." if kinds else f"lint | {found}"


def _lines(pages: Sequence[ListedPage], folder: str) -> str:
    return "\n".join(f"- [{escape(p.title)}]({folder}/{p.slug}.md): {escape(p.summary)}" for p in pages)
