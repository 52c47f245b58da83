"""Renders a page as Markdown, with a footnote for every statement."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby, starmap

import yaml

from compiler.pages import review_status
from compiler.pages.catalog import Catalog
from compiler.pages.page_structure import AssembledPage, PageMeta, Section, Statement
from compiler.pages.review_status import ReviewStatus
from compiler.render import answer_layout, llm_page_body, parts
from compiler.render.llm_page_body import quoted_mail_note
from compiler.render.statements import StatementLayout, headings, page_link
from schema.api.answer_blocks import AnswerSentence
from schema.derived import Evidence, SavedAnswer
from text import markup
from text.markup import escape, line_start
from text.plurals import counted
from text.words import shorten

# A footnote repeats only the start of a long quote, which an extractive page has in full just above it.
MAX_QUOTE, MAX_QUOTE_ON_LLM_PAGE = 120, 400


@dataclass(frozen=True, kw_only=True)
class RenderedPage:
    properties: dict[str, object]
    body: str
    citations: list[Evidence]  # footnote n is citations[n - 1]
    review_status: ReviewStatus

    @property
    def markdown(self) -> str:
        return f"{front_matter(self.properties)}\n{self.body}"


def front_matter(properties: Mapping[str, object]) -> str:
    given = {name: value for name, value in properties.items() if value}
    return f"---\n{yaml.safe_dump(given, sort_keys=False, allow_unicode=True, width=500)}---\n"


def origin_url(evidence: Evidence) -> str:
    """The link to a quote's source. It is empty for a local file, whose address is a path on the server."""
    url = evidence.source.url
    return url + evidence.fragment if url and not url.lower().startswith("file:") else ""


def render(catalog: Catalog, page: AssembledPage, url_of: Callable[[Evidence], str] = origin_url) -> RenderedPage:
    body = _Body(page)
    blocks = list(body.whole())
    cited = list(body.numbers)
    confirmed = review_status.of(catalog, page, body.numbers)
    sources = {evidence.source.item: evidence.source for evidence in cited}.values()
    dated = max((evidence.source.dated for evidence in cited if evidence.source.dated), default=None)
    meta = page.meta
    front: dict[str, object] = {
        "title": meta.title,
        "type": meta.type,
        "aliases": list(meta.aliases),
        "sources": len(sources),
        "date": dated,
    }
    byline = [meta.type.capitalize(), counted(len(sources), "source"), f"latest dated {dated}" if dated else "undated"]
    if confirmed.approvals:
        byline.append(f"{len(confirmed.approvals)} of {counted(len(cited), 'citation')} approved")
    if confirmed.unconfirmed:
        byline.append(f"{len(confirmed.unconfirmed)} old and unconfirmed")
    longest = MAX_QUOTE_ON_LLM_PAGE if page.outline or meta.saved else MAX_QUOTE
    whole = [
        f"# {escape(meta.title)}",
        *([] if meta.kind and not cited else [" · ".join(byline)]),
        *blocks,
        *_page_list("Related pages", page.related),
        *_page_list("Backlinks", page.backlinks),
        "\n".join(
            _footnote(n, evidence, body.places.get(evidence, ()), url_of, longest) + _review_note(evidence, confirmed)
            for n, evidence in enumerate(cited, 1)
        ),
    ]
    return RenderedPage(
        properties=front, body="\n\n".join(filter(None, whole)) + "\n", citations=cited, review_status=confirmed
    )


def redirect(meta: PageMeta) -> str:
    """What stays in git of a page that was merged into this one."""
    return f"---\ntype: redirect\n---\n\nThis page was merged into {page_link(meta)}.\n"


def _review_note(evidence: Evidence, confirmed: ReviewStatus) -> str:
    if approval := confirmed.approvals.get(evidence):
        return f" · **Approved** by {escape(approval.reviewer)} on {approval.day}"
    return " · **Unconfirmed**" if evidence in confirmed.unconfirmed else ""


def _page_list(heading: str, pages: Sequence[PageMeta]) -> list[str]:
    return [f"## {heading}", " · ".join(map(page_link, pages))] if pages else []


def _footnote(n: int, evidence: Evidence, above: Sequence[str], url_of: Callable[[Evidence], str], longest: int) -> str:
    source = evidence.source
    quote = shorten(evidence.quote.strip(), longest)
    cut = " …" if quote != evidence.quote.strip() else ""
    if source.kind == "message":
        place = ", ".join(str(part) for part in (source.title, source.author, source.dated) if part)
    else:
        place = " › ".join([source.path + (f", page {evidence.page}" if evidence.page else ""), *above[-1:]])
        if evidence.is_quoted_mail and (source.author or "") not in place:
            place += f", {quoted_mail_note(source)}"
    url = url_of(evidence)
    return f'[^{n}]: "{escape(quote)}"{cut} {markup.link(escape(place), url) if url else escape(place)}'


class _Body(StatementLayout):
    def whole(self) -> Iterator[str]:
        page = self.page
        main = page.meta.documents[0].subject if page.meta.documents else None
        if page.wholly_restricted:
            yield "> **Restricted.** Not everyone in this team can read this page's sources."
        yield from (parts.part(self, notice) for notice in page.notices)
        yield from starmap(self._correction, page.corrections)
        yield from filter(None, (parts.part(self, part) for part in page.parts))
        if page.meta.saved:
            yield from self._saved(page.meta.saved)
        if not page.summary:
            yield from self._article()
        if page.summary and page.summary_leads:
            evidence = page.summary.claim.evidence
            gathered = not main or evidence.source.item != main.source.item or evidence.is_quoted_mail
            yield self._gathered(page.summary) if gathered else line_start(self.cited(page.summary))
        for section in page.sections:
            yield from self._section(section, depth=2)
            if main and main.omitted and section.heading is None:
                yield f"*This page leaves out {main.omitted:,} more statements of a long source. Search covers them.*"
        if page.summary:
            yield from self._article()
        if page.restricted or page.restricted_outline:
            yield "## Restricted"
            yield "> Not everyone in this team can read what follows."
            yield from llm_page_body.outline(self, page.restricted_outline, depth=3) if page.restricted_outline else ()
            for section in page.restricted:
                yield from self._section(section, depth=3)

    def _correction(self, correction: Statement, restricted: bool) -> str:
        claim = correction.claim
        about = ", ".join([*claim.headings, str(claim.said), *(["restricted"] if restricted else [])])
        return f"> **Correction** ({escape(about)}): {self.cited(correction)}"

    def _article(self) -> Iterator[str]:
        if self.page.outline:
            yield from llm_page_body.outline(self, self.page.outline, depth=2)
            yield from llm_page_body.directory(self, self.page.directory)

    def _saved(self, saved: SavedAnswer) -> Iterator[str]:
        yield f"> Saved on {saved.saved} as the answer to: {escape(saved.question)}"
        for block in answer_layout.blocks(saved.lines):
            yield answer_layout.markdown(block, partial(self._saved_sentence, saved))
        if working := answer_layout.working(saved.lines):
            yield "## Working"
            yield "\n".join(
                f"- {line_start(escape(figure.text))}"
                + "".join(f"\n  - {line_start(escape(step))}" for step in figure.calculations)
                for figure in working
            )

    def _saved_sentence(self, saved: SavedAnswer, sentence: AnswerSentence) -> str:
        text = ""
        for run in sentence.runs:
            # After an exclamation mark, a link or a footnote mark would be an image.
            words = re.sub(r"!$", r"\\!", escape(run.text))
            text += markup.link(words, run.url) if run.url else words
        if sentence.kind == "quoted":
            text = f"“{text}”"
        elif sentence.kind == "concluded":
            text = f"{text} *({answer_layout.CONCLUSION})*"
        return line_start(text) + "".join(self.mark(saved.citations[n - 1]) for n in sentence.marks)

    def _section(self, section: Section, depth: int) -> Iterator[str]:
        if section.heading:
            yield f"{'#' * depth} {escape(section.heading)}"
        if section.style == "gathered":
            yield "\n".join(self._gathered_list(section.statements))
            return
        above: tuple[str, ...] = ()
        for path, statements in groupby(section.statements, lambda statement: statement.claim.headings):
            yield from headings(path, above, depth + bool(section.heading))
            above = path
            yield from self.blocks(statements)

    def _gathered_list(self, statements: list[Statement]) -> Iterator[str]:
        for _, group in groupby(
            statements, lambda statement: (statement.claim.evidence.source.item, statement.claim.headings[-1:])
        ):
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
        if first.claim.evidence.is_quoted_mail:
            notes = [quoted_mail_note(source)]
        notes += ["outdated"] if source.outdated else []
        aside = f" ({escape(', '.join(notes))})" if notes else ""
        return f"**{label}**{aside}: {' '.join(map(self.cited, statements))}"

    def _quoted(self, statement: Statement) -> str:
        claim = statement.claim
        if claim.kind != "link":
            return f"“{self.text(claim)}”{self.marks(statement)}"
        title = len(claim.text.partition("\n")[0])
        preview = f" · “{self.text(claim, title + 1)}”" if title < len(claim.text) else ""
        return f"{self.text(claim, 0, title)}{preview}{self.marks(statement)}"
