"""The render step: a page as Markdown, with a footnote for every statement."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import yaml

from compiler import markup
from compiler.markup import escape, line_start
from compiler.pages import Page, Section, Statement
from compiler.place import Head
from compiler.words import shorten
from schema.derived import Claim, Evidence

# A footnote repeats only the start of a long quote, which stands in full just above it.
QUOTED = 120


@dataclass(frozen=True, kw_only=True)
class Rendered:
    markdown: str
    citations: list[Evidence]  # footnote n is citations[n - 1]


def origin_url(evidence: Evidence) -> str:
    return evidence.source.url + evidence.fragment


def render(page: Page, url_of: Callable[[Evidence], str] = origin_url) -> Rendered:
    body = _Body(page)
    blocks = list(body.blocks())
    cited = list(body.numbers)
    sources = {evidence.source.item: evidence.source for evidence in cited}.values()
    dated = max((source.dated for source in sources if source.dated), default=None)
    head = page.head
    front = {
        "title": head.title,
        "type": head.type,
        "aliases": list(head.aliases),
        "sources": len(sources),
        "date": dated,
    }
    count = f"{len(sources)} source{'s' * (len(sources) != 1)}"
    parts = [
        "---\n"
        + yaml.safe_dump({k: v for k, v in front.items() if v}, sort_keys=False, allow_unicode=True, width=500)
        + "---",
        f"# {escape(head.title)}",
        f"{head.type.capitalize()} · {count} · {f'latest dated {dated}' if dated else 'undated'}",
        *blocks,
        *_page_list("Related pages", page.related),
        *_page_list("Backlinks", page.backlinks),
        "\n".join(_footnote(n, each, body.places.get(each, ()), url_of) for n, each in enumerate(cited, 1)),
    ]
    return Rendered(markdown="\n\n".join(parts) + "\n", citations=cited)


def page_link(head: Head) -> str:
    return f"[{escape(head.title)}]({head.slug}.md)"


def _page_list(heading: str, pages: Sequence[Head]) -> list[str]:
    return [f"## {heading}", " · ".join(map(page_link, pages))] if pages else []


def _footnote(n: int, evidence: Evidence, headings: Sequence[str], url_of: Callable[[Evidence], str]) -> str:
    source = evidence.source
    quote = shorten(evidence.quote.strip(), QUOTED)
    cut = " …" if quote != evidence.quote.strip() else ""
    if source.kind == "message":
        place = ", ".join(str(part) for part in (source.title, source.author, source.dated) if part)
    else:
        place = " › ".join([source.path + (f", page {evidence.page}" if evidence.page else ""), *headings[-1:]])
    return f'[^{n}]: "{escape(quote)}"{cut} {markup.link(escape(place), url_of(evidence))}'


class _Body:
    def __init__(self, page: Page) -> None:
        self.page = page
        self.numbers: dict[Evidence, int] = {}
        self.places: dict[Evidence, tuple[str, ...]] = {}

    def blocks(self) -> Iterator[str]:
        page = self.page
        main = page.head.documents[0].subject if page.head.documents else None
        if page.wholly_restricted:
            yield "> **Restricted.** Not everyone in this team can read this page's sources."
        if main and main.source.outdated:
            yield "> **Outdated.** The main source marks itself as out of date."
        if page.summary_leads:
            gathered = not main or page.summary.claim.evidence.source != main.source
            yield self._gathered(page.summary) if gathered else line_start(self._cited(page.summary))
        for section in page.sections:
            yield from self._section(section, depth=2)
            if main and main.omitted and section.heading is None:
                yield f"*This page leaves out {main.omitted:,} more statements of a long source. Search covers them.*"
        if page.restricted:
            yield "## Restricted"
            yield "> Not everyone in this team can read what follows."
            for section in page.restricted:
                yield from self._section(section, depth=3)

    def _section(self, section: Section, depth: int) -> Iterator[str]:
        if section.heading:
            yield f"{'#' * depth} {escape(section.heading)}"
        if section.style == "gathered":
            yield "\n".join(self._gathered_list(section.statements))
            return
        above: tuple[str, ...] = ()
        for headings, statements in groupby(section.statements, lambda each: each.claim.headings):
            for index, heading in enumerate(headings):
                if headings[: index + 1] != above[: index + 1]:
                    yield f"{'#' * min(6, depth + index + bool(section.heading))} {escape(heading)}"
            above = headings
            yield from self._prose(list(statements))

    def _prose(self, statements: list[Statement]) -> Iterator[str]:
        for shape, group in groupby(statements, lambda each: _shape(each.claim)):
            run = list(group)
            if shape[0] == "list":
                yield "\n".join(self._list(run))
            elif shape[0] == "table":
                yield "\n".join(self._table(run))
            elif shape[0] == "code":
                yield "\n".join([*markup.fenced(run[0].claim.text), "", f"Source:{self._marks(run[0])}"])
            else:
                yield line_start(" ".join(map(self._cited, run)))

    def _list(self, statements: list[Statement]) -> Iterator[str]:
        indents: list[str] = []
        for _, group in groupby(statements, lambda each: each.claim.block):
            run = list(group)
            claim, text = run[0].claim, line_start(" ".join(map(self._cited, run)))
            if claim.kind != "item" and indents:
                yield f"\n{''.join(indents[: claim.level])}{text}\n"
                continue
            marker = "- " if claim.number is None else f"{claim.number}. "
            indents = indents[: max(claim.level, 1) - 1]
            yield "".join(indents) + marker + text
            indents.append(" " * len(marker))

    def _table(self, rows: list[Statement]) -> Iterator[str]:
        headers = [escape(cell.header) for cell in rows[0].claim.cells]
        yield f"| {' | '.join(headers)} |"
        yield "|" + " --- |" * len(headers)
        for row in rows:
            cells = [self._text(row.claim, cell.start, cell.end) for cell in row.claim.cells]
            yield f"| {' | '.join(cells)}{self._marks(row)} |"

    def _gathered_list(self, statements: list[Statement]) -> Iterator[str]:
        for _, group in groupby(statements, lambda each: (each.claim.evidence.source.item, each.claim.headings[-1:])):
            yield f"- {self._gathered(*group)}"

    def _gathered(self, *statements: Statement) -> str:
        """Statements from one message, or from under one heading, after where they come from."""
        first = statements[0]
        source = first.claim.evidence.source
        if source.kind == "message":
            speaker = escape(f"{source.author or 'Someone'} in {source.title}")
            return f"**{source.dated}**, {speaker}: {' '.join(map(self._quoted, statements))}"
        label = page_link(first.home) if first.home else escape(source.title)
        notes = [*first.claim.headings[-1:], *([str(source.dated)] if source.dated else [])]
        notes += ["outdated"] if source.outdated else []
        aside = f" ({escape(', '.join(notes))})" if notes else ""
        return f"**{label}**{aside}: {' '.join(map(self._cited, statements))}"

    def _quoted(self, statement: Statement) -> str:
        claim = statement.claim
        if claim.kind != "link":
            return f"“{self._text(claim)}”{self._marks(statement)}"
        title = len(claim.text.partition("\n")[0])
        preview = f" · “{self._text(claim, title + 1)}”" if title < len(claim.text) else ""
        return f"{self._text(claim, 0, title)}{preview}{self._marks(statement)}"

    def _cited(self, statement: Statement) -> str:
        return re.sub(r"!$", r"\\!", self._text(statement.claim)) + self._marks(statement)

    def _text(self, claim: Claim, start: int = 0, end: int | None = None) -> str:
        end = len(claim.text) if end is None else end
        links = [
            replace(each, start=each.start - start, end=each.end - start)
            for each in claim.links
            if start <= each.start and each.end <= end
        ]
        return markup.inline(claim.text[start:end], links, self._file_of)

    def _file_of(self, key: str) -> str | None:
        others = [head for head in self.page.targets.get(key, []) if head.slug != self.page.head.slug]
        return f"{others[0].slug}.md" if others else None

    def _marks(self, statement: Statement) -> str:
        self.places[statement.claim.evidence] = statement.claim.headings
        marks = "".join(map(self._mark, statement.evidence))
        if statement.disputes:
            marks += " **Sources disagree**" + "".join(self._mark(each.evidence) for each in statement.disputes[:3])
        return marks

    def _mark(self, evidence: Evidence) -> str:
        return f"[^{self.numbers.setdefault(evidence, len(self.numbers) + 1)}]"


def _shape(claim: Claim) -> tuple[object, ...]:
    """Neighbouring claims of one shape are laid out together."""
    if claim.kind == "code":
        return "code", claim.evidence.start
    if claim.cells:
        return "table", *(cell.header for cell in claim.cells)
    return ("list",) if claim.kind == "item" or claim.level else ("paragraph", claim.block)
