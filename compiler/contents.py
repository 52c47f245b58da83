"""The files of a repo that are not pages: the index and the log."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from compiler.markup import escape
from schema.conventions import Conventions
from schema.counts import counted

Row = Mapping[str, Any]

# Pages in one index file, and entries in the log; git keeps the older ones.
INDEX_SIZE, LOG_SIZE = 300, 1000


def index(team: str, pages: Sequence[Row], conventions: Conventions) -> dict[str, str]:
    by_type = defaultdict(list)
    for page in pages:
        by_type[page["type"]].append(page)
    top = [f"# {escape(team)} wiki", f"{counted(len(pages), 'page')}. [AGENTS.md](AGENTS.md) explains them."]
    made = {}
    for page_type, group in sorted(by_type.items(), key=lambda pair: (pair[0] != "overview", pair[0])):
        heading = "Saved answers" if page_type == "answer" else escape(conventions.template(page_type).plural)
        top.append(f"## {heading}")
        if len(pages) <= INDEX_SIZE:
            top.append(_lines(group, "pages"))
            continue
        parts = defaultdict(list)
        for page in group:
            initial = page["slug"][0] if "a" <= page["slug"][0] <= "z" else "other"
            parts[initial if len(group) > INDEX_SIZE else ""].append(page)
        entries = []
        for initial, part in sorted(parts.items()):
            path, title = (
                f"index/{page_type}-{initial}".rstrip("-"),
                f"{heading} {initial.capitalize()}".strip(),
            )
            made[f"{path}.md"] = f"# {title}\n\n{_lines(part, '../pages')}\n"
            entries.append(f"- [{title}]({path}.md): {counted(len(part), 'page')}")
        top.append("\n".join(entries))
    return {"index.md": "\n\n".join(top) + "\n", **made}


def log(ingests: Sequence[Row], passes: Sequence[Row]) -> str:
    """Both come newest first; the log reads oldest first."""
    entries = [(each["day"], _ingest(each)) for each in reversed(ingests)]
    entries += [(each["day"], text) for each in reversed(passes) for text in _pass(each)]
    entries.sort(key=lambda entry: entry[0])
    return "\n\n".join(["# Log", *(f"## [{day}] {text}" for day, text in entries)]) + "\n"


def _ingest(entry: Row) -> str:
    amount = counted(entry["count"], entry["kind"])
    if not entry["live"]:
        return f"retract | {amount}"
    detail = f"Revision {entry['revision']} of {escape(entry['path'])}" if entry["path"] else amount
    return f"ingest | {escape(entry['title'])}\n\n{detail}."


def _pass(entry: Row) -> Iterator[str]:
    if asked := entry["queries"]:
        amounts = f"{asked.get('question', 0):,} asked, {asked.get('search', 0):,} searched"
        yield f"query | {amounts}\n\nBy this team's members, since the pass before."
    kinds = ", ".join(f"{kind} {count:,}" for kind, count in sorted(entry["faults"].items()))
    found = f"{counted(sum(entry['faults'].values()), 'fault')} in {counted(entry['pages'], 'page')}"
    yield f"lint | {found}" + f"\n\nFound: {kinds}. Fixed: {entry['fixed']:,}." * bool(kinds)


def _lines(pages: Sequence[Row], folder: str) -> str:
    return "\n".join(f"- [{escape(p['title'])}]({folder}/{p['slug']}.md): {escape(p['summary'])}" for p in pages)
