"""The files of a repo that are not pages: the index and the log."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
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


def log(entries: Sequence[Row]) -> str:
    """`entries` come newest first; the log reads oldest first."""
    parts = ["# Log"]
    for entry in reversed(entries):
        amount = counted(entry["count"], entry["kind"])
        if entry["live"]:
            detail = f"Revision {entry['revision']} of {escape(entry['path'])}" if entry["path"] else amount
            parts += [f"## [{entry['day']}] ingest | {escape(entry['title'])}", f"{detail}."]
        else:
            parts.append(f"## [{entry['day']}] retract | {amount}")
    return "\n\n".join(parts) + "\n"


def _lines(pages: Sequence[Row], folder: str) -> str:
    return "\n".join(f"- [{escape(p['title'])}]({folder}/{p['slug']}.md): {escape(p['summary'])}" for p in pages)
