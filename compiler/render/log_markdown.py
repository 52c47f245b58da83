"""Renders a repo's `log.md`."""

from collections.abc import Iterator, Mapping, Sequence

from store.git.stored_pages import LoggedIngest, LoggedLintPass
from store.git.touched_pages import TouchedPage
from text.markup import escape
from text.plurals import counted

LOG_SIZE = 1000  # entries; git keeps the older ones
MAX_PAGES = 8  # that one entry names


def log(
    ingests: Sequence[LoggedIngest], passes: Sequence[LoggedLintPass], touched: Mapping[int, Sequence[TouchedPage]]
) -> str:
    """Ingests and passes come newest first; the log reads oldest first."""
    entries = [(ingest.day, _ingest(ingest, touched.get(ingest.last, ()))) for ingest in reversed(ingests)]
    entries += [(lint_pass.day, text) for lint_pass in reversed(passes) for text in _pass(lint_pass)]
    entries.sort(key=lambda entry: entry[0])
    return "\n\n".join(["# Log", *(f"## [{day}] {text}" for day, text in entries)]) + "\n"


def _ingest(entry: LoggedIngest, pages: Sequence[TouchedPage]) -> str:
    amount = counted(entry.count, entry.kind)
    if not entry.live:
        return f"retract | {amount}"
    detail = f"Revision {entry.revision} of {escape(entry.path)}" if entry.path else amount
    return f"ingest | {escape(entry.title)}\n\n{detail}.{_pages(pages) if pages else ''}"


def _pages(pages: Sequence[TouchedPage]) -> str:
    links = ", ".join(f"[{escape(page.title)}](pages/{page.slug}.md)" for page in pages)
    more = pages[0].total - len(pages)
    return f" Pages: {links} and {more:,} more." if more else f" Pages: {links}."


def _pass(entry: LoggedLintPass) -> Iterator[str]:
    if asked := entry.queries:
        amounts = f"{asked.get('question', 0):,} asked, {asked.get('search', 0):,} searched"
        yield f"query | {amounts}\n\nBy this team's members, since the pass before."
    kinds = ", ".join(f"{kind} {count:,}" for kind, count in sorted(entry.faults.items()))
    found = f"{counted(sum(entry.faults.values()), 'fault')} in {counted(entry.pages, 'page')}"
    yield f"lint | {found}\n\nFound: {kinds}. Fixed: {entry.fixed:,}." if kinds else f"lint | {found}"
