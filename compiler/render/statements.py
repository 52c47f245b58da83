"""Lays statements out as Markdown paragraphs, lists and tables, and numbers their footnotes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from compiler.pages.page_structure import AssembledPage, PageMeta, Statement
from schema.derived import Claim, Evidence
from schema.documents import Hyperlink
from text import markup
from text.markup import escape, line_start


@dataclass(frozen=True, kw_only=True)
class _OpenItem:
    level: int
    number: int | None
    marker: str


def page_link(meta: PageMeta) -> str:
    return f"[{escape(meta.title)}]({meta.slug}.md)"


def headings(path: tuple[str, ...], above: tuple[str, ...], depth: int) -> Iterator[str]:
    """Those of a heading path that the path above it has not opened."""
    if len(path) < len(above) and path == above[: len(path)]:
        # A section goes on after a table, and must not seem to stand under the table's caption.
        yield f"{'#' * min(6, depth + len(path) - 1)} {escape(path[-1])}" if path else "---"
    for index, heading in enumerate(path):
        if path[: index + 1] != above[: index + 1]:
            yield f"{'#' * min(6, depth + index)} {escape(heading)}"


class StatementLayout:
    def __init__(self, page: AssembledPage) -> None:
        self.page = page
        self.numbers: dict[Evidence, int] = {}
        self.places: dict[Evidence, tuple[str, ...]] = {}
        self._files: dict[str, str] = {}  # of the pages that a sentence has linked to by name

    def blocks(self, statements: Iterable[Statement]) -> Iterator[str]:
        for shape, group in groupby(statements, lambda statement: _shape(statement.claim)):
            run = list(group)
            if shape[0] == "list":
                yield "\n".join(self._list(run))
            elif shape[0] == "table":
                yield "\n".join(self._table(run))
            elif shape[0] == "code":
                yield "\n".join([*markup.fenced(run[0].claim.text), "", f"Source:{self.marks(run[0])}"])
            else:
                yield line_start(" ".join(map(self.cited, run)))

    def cited(self, statement: Statement) -> str:
        return self.sentence(statement.claim.text, statement.claim.links, [statement])

    def sentence(self, text: str, links: Sequence[Hyperlink], statements: Sequence[Statement]) -> str:
        named = self._names(text, links, [meta for statement in statements for meta in statement.names])
        marks = "".join(dict.fromkeys(mark for statement in statements for mark in self._marks(statement)))
        return re.sub(r"!$", r"\\!", markup.inline(text, [*links, *named], self._file_of)) + marks

    def text(self, claim: Claim, start: int = 0, end: int | None = None) -> str:
        end = len(claim.text) if end is None else end
        links = [
            replace(link, start=link.start - start, end=link.end - start)
            for link in claim.links
            if start <= link.start and link.end <= end
        ]
        return markup.inline(claim.text[start:end], links, self._file_of)

    def marks(self, statement: Statement) -> str:
        return "".join(self._marks(statement))

    def mark(self, evidence: Evidence) -> str:
        return f"[^{self.numbers.setdefault(evidence, len(self.numbers) + 1)}]"

    def _marks(self, statement: Statement) -> Iterator[str]:
        self.places[statement.claim.evidence] = statement.claim.headings
        yield from map(self.mark, statement.evidence)
        if statement.disputes:
            yield " **Sources disagree**" + "".join(self.mark(other.evidence) for other in statement.disputes[:3])

    def _names(self, text: str, taken: Sequence[Hyperlink], pages: Iterable[PageMeta]) -> list[Hyperlink]:
        """Links the first mention of each page."""
        found: list[Hyperlink] = []
        for meta in sorted(pages, key=lambda meta: -len(meta.title)):
            names = sorted(
                {stored.entity.name for stored in meta.entities} | {*meta.aliases}, key=lambda n: (-len(n), n)
            )
            match = re.search(rf"(?i)(?<![\w@./])({'|'.join(map(re.escape, names))})(?![\w@/])", text)
            free = match and not any(link.start < match.end() and match.start() < link.end for link in (*taken, *found))
            if match and free and f"={meta.slug}" not in self._files:
                self._files[f"={meta.slug}"] = f"{meta.slug}.md"
                found.append(Hyperlink(start=match.start(), end=match.end(), url=f"={meta.slug}"))
        return found

    def _file_of(self, key: str) -> str | None:
        others = [meta for meta in self.page.targets.get(key, []) if meta.slug != self.page.meta.slug]
        return f"{others[0].slug}.md" if others else self._files.get(key)

    def _list(self, statements: list[Statement]) -> Iterator[str]:
        above: list[_OpenItem] = []
        for _, group in groupby(
            statements, lambda statement: (statement.claim.evidence.parsed_text, statement.claim.block)
        ):
            run = list(group)
            claim, text = run[0].claim, line_start(" ".join(map(self.cited, run)))
            if claim.kind != "item" and above:
                above = [item for item in above if item.level <= claim.level] or above[:1]
                yield f"\n{_indent(above)}{text}\n"
                continue
            level = max(claim.level, 1)
            outer = [item for item in above if item.level < level]
            before = above[len(outer)] if len(above) > len(outer) else None
            item = _OpenItem(level=level, number=claim.number, marker=_marker(claim.number, before))
            # Straight under a line of text, only 1 can open a numbered list.
            gap = "\n" if outer and before is None and claim.number not in (None, 1) else ""
            yield gap + _indent(outer) + item.marker + text
            above = [*outer, item]

    def _table(self, rows: list[Statement]) -> Iterator[str]:
        headers = [escape(cell.header) for cell in rows[0].claim.cells]
        yield f"| {' | '.join(headers)} |"
        yield "|" + " --- |" * len(headers)
        for row in rows:
            cells = [self.text(row.claim, cell.start, cell.end) for cell in row.claim.cells]
            yield f"| {' | '.join(cells)}{self.marks(row)} |"


def _indent(items: Sequence[_OpenItem]) -> str:
    return " " * sum(len(item.marker) for item in items)


def _marker(number: int | None, before: _OpenItem | None) -> str:
    """Markdown counts on from a list's first number. Where the source does not, another delimiter opens a new list."""
    if number is None:
        return "- "
    if before is None or before.number is None:
        return f"{number}. "
    same = before.marker[-2]
    return f"{number}{same if number == before.number + 1 else '.)'.replace(same, '')} "


def _shape(claim: Claim) -> tuple[object, ...]:
    """Neighbouring claims of one shape are laid out together."""
    if claim.kind == "code":
        return "code", claim.evidence.start
    if claim.cells:
        return "table", *(cell.header for cell in claim.cells)
    return ("list",) if claim.kind == "item" or claim.level else ("paragraph", claim.block)
