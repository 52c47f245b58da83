"""Lays statements out as Markdown, and numbers a page's footnotes."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from compiler.pages.page_structure import AssembledPage, PageMeta, Statement
from schema.derived import Claim, Evidence
from schema.documents import Hyperlink
from text import markup
from text.anchors import HeadingAnchors
from text.markup import escape

# Both GitHub and Obsidian show this as a box. A source cannot imitate it, since its brackets are escaped.
NOTICE_MARK = "[!IMPORTANT]"


def notice(label: str, text: str = "", items: Sequence[str] = ()) -> str:
    """`text` and `items` are Markdown."""
    lines = [NOTICE_MARK, f"**{escape(label)}.** {text}", *([""] if items else []), *(f"- {item}" for item in items)]
    return "\n".join(f"> {line}".rstrip() for line in lines)


def page_link(meta: PageMeta) -> str:
    return f"[{escape(meta.title)}]({meta.slug}.md)"


def headings(path: tuple[str, ...], above: tuple[str, ...], depth: int) -> Iterator[str]:
    """Those of a heading path that the path above it has not opened."""
    for index, heading in enumerate(path):
        if path[: index + 1] != above[: index + 1]:
            yield f"{'#' * min(6, depth + index)} {escape(heading)}"


class StatementLayout:
    def __init__(self, page: AssembledPage, approved: Collection[Evidence]) -> None:
        self.page, self.approved = page, approved
        self.anchors = HeadingAnchors()
        self.anchors.add(page.meta.title)
        self.numbers: dict[Evidence, int] = {}
        self.places: dict[Evidence, tuple[str, ...]] = {}
        self._files: dict[str, str] = {}  # of the pages that a sentence has linked to by name

    def cited(self, statement: Statement) -> str:
        return self.sentence(statement.claim.text, statement.claim.links, [statement])

    def sentence(self, text: str, links: Sequence[Hyperlink], statements: Sequence[Statement]) -> str:
        pages = [meta for statement in statements for meta in statement.names]
        words = self.linked(text, links, pages)
        marks = "".join(dict.fromkeys(mark for statement in statements for mark in self._marks(statement)))
        return words + marks

    def linked(self, text: str, links: Sequence[Hyperlink], pages: Iterable[PageMeta]) -> str:
        """The text with its source's links, and links to those of these pages that it names for the first time."""
        named = self._names(text, links, pages)
        return re.sub(r"!$", r"\\!", markup.inline(text, [*links, *named], self._file_of))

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
                {stored.entity.name for stored in meta.entities} | {*meta.aliases} or {meta.title},
                key=lambda n: (-len(n), n),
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

    def table(self, rows: Sequence[Statement]) -> str:
        headers = [escape(cell.header) for cell in rows[0].claim.cells]
        lines = [f"| {' | '.join(headers)} |", "|" + " --- |" * len(headers)]
        for row in rows:
            cells = [self.text(row.claim, cell.start, cell.end) for cell in row.claim.cells]
            lines.append(f"| {' | '.join(cells)}{self.marks(row)} |")
        return "\n".join(lines)
