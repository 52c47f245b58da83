"""Renders a repo's `log.md`."""

from collections.abc import Iterator, Sequence

from store.git.stored_pages import LoggedIngest, LoggedLintPass
from text.markup import escape
from text.plurals import counted

LOG_SIZE = 1000  # entries; git keeps the older ones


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
