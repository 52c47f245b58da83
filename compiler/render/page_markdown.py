"""Renders a page as Markdown, with the footnotes that cite its text."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import starmap

import yaml

from compiler.pages import review_status
from compiler.pages.catalog import Catalog
from compiler.pages.page_structure import AssembledPage, PageMeta, Statement, part_slug
from compiler.pages.review_status import ReviewStatus
from compiler.render import answer_layout, article_body, outline_body, parts
from compiler.render.statements import NOTICE_MARK, StatementLayout, notice, page_link
from schema.api.answer_blocks import AnswerSentence
from schema.derived import Evidence, SavedAnswer
from schema.documents import as_described
from store.wiki import browsing
from text import markup
from text.attribution import quoted_mail_note
from text.markup import escape
from text.plurals import counted
from text.words import shorten

# A footnote repeats only the start of a long quote, where the page has it in full.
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
    body = _Body(page, review_status.approved_in_text(catalog, page))
    blocks = list(body.whole())
    cited = list(body.numbers)
    confirmed = review_status.of(catalog, page, body.numbers)
    sources = _sources(catalog, cited)
    dated = max((evidence.source.dated for evidence in cited if evidence.source.dated), default=None)
    meta = page.meta
    front: dict[str, object] = {
        "title": meta.title,
        "type": meta.type,
        "aliases": list(meta.aliases) if page.part == 1 else [],
        "sources": len(sources),
        "date": dated,
    }
    byline = [meta.type.capitalize(), counted(len(sources), "source"), f"latest dated {dated}" if dated else "undated"]
    if confirmed.approvals:
        byline.append(f"{len(confirmed.approvals)} of {counted(len(cited), 'citation')} approved")
    if confirmed.unconfirmed:
        byline.append(f"{len(confirmed.unconfirmed)} old and unconfirmed")
    runs = {run for document in page.documents() for run in document.runs}
    longest = MAX_QUOTE_ON_LLM_PAGE if meta.entities or meta.saved else MAX_QUOTE
    whole = [
        f"# {escape(meta.title)}",
        *([] if meta.kind and not cited else [" · ".join(byline)]),
        *blocks,
        *_page_list("Related pages", page.related),
        *_page_list("Backlinks", page.backlinks),
        "\n".join(
            _footnote(
                n,
                evidence,
                body.places.get(evidence, ()),
                url_of,
                MAX_QUOTE if evidence in runs or (evidence.picture and not meta.saved) else longest,
            )
            + _review_note(evidence, confirmed)
            for n, evidence in enumerate(cited, 1)
        ),
    ]
    return RenderedPage(
        properties=front, body="\n\n".join(filter(None, whole)) + "\n", citations=cited, review_status=confirmed
    )


def _sources(catalog: Catalog, cited: Sequence[Evidence]) -> set[int | str]:
    """A thread counts as one."""
    view, said = catalog.view, {quote.parsed_text for quote in cited if quote.source.kind == "message"}
    units = browsing.readable_units(view.db, view.reader, view.team, said) if len(said) > 1 else {}
    return {units[quote.parsed_text][0] if quote.parsed_text in units else quote.source.item for quote in cited}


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
    first, *later = evidence.quote.strip().split("\n")
    quote = shorten(first, longest // 2 if later else longest)
    cut = " …" if later or quote != first else ""
    if later:  # a run's mark stands at its end, so that is quoted too
        cut += f' "{escape(shorten(later[-1][::-1], longest // 2)[::-1])}"'
    if source.kind == "message":
        place = ", ".join(str(part) for part in (source.title, source.author, source.dated) if part)
    else:
        place = " › ".join([source.path + (f", page {evidence.page}" if evidence.page else ""), *above[-1:]])
        if evidence.is_quoted_mail and (source.author or "") not in place:
            place += f", {quoted_mail_note(source)}"
        place = as_described(place) if evidence.picture else place
    url = url_of(evidence)
    return f'[^{n}]: "{escape(quote)}"{cut} {markup.link(escape(place), url) if url else escape(place)}'


def _part_links(page: AssembledPage) -> str:
    """Leads to the parts on either side, and to others at growing distances, so that few clicks reach any."""
    steps = (sign * factor * 10**power for power in range(6) for factor in (1, 2, 5) for sign in (1, -1))
    numbers = {1, page.part, page.part_count, *(page.part + step for step in steps)}
    labels = {page.part - 1: "Previous", page.part + 1: "Next"}
    links = (
        f"**Part {n} of {page.part_count}**"
        if n == page.part
        else f"[{labels.get(n, n)}]({part_slug(page.meta.slug, n)}.md)"
        for n in sorted(numbers)
        if 1 <= n <= page.part_count
    )
    return " · ".join(links) if page.part_count > 1 else ""


class _Body(StatementLayout):
    def whole(self) -> Iterator[str]:
        page = self.page
        if page.wholly_restricted:
            yield notice("Restricted", "Not everyone in this team can read this page's sources.")
        yield from (parts.part(self, shown) for shown in page.notices)
        yield from starmap(self._correction, page.corrections)
        if page.meta.saved:
            yield from self._saved(page.meta.saved)
        if page.outline:
            yield from outline_body.outline(
                self, page.outline, depth=2, turning=_part_links(page) if page.outline.documents else ""
            )
            yield from outline_body.directory(self, page.directory)
        yield from (parts.part(self, part) for part in page.parts)
        yield _part_links(page) if page.overflow else ""
        if page.restricted_outline or page.restricted_parts:
            yield "## Restricted"
            yield f"> {NOTICE_MARK}\n> Not everyone in this team can read what follows."
            yield from outline_body.outline(self, page.restricted_outline, depth=3) if page.restricted_outline else ()
            yield from (parts.part(self, part) for part in page.restricted_parts)

    def _correction(self, correction: Statement, restricted: bool) -> str:
        claim = correction.claim
        about = ", ".join([*claim.headings, str(claim.said), *(["restricted"] if restricted else [])])
        return f"> {NOTICE_MARK}\n> **Correction** ({escape(about)}): {self.cited(correction)}"

    def _saved(self, saved: SavedAnswer) -> Iterator[str]:
        yield f"> Saved on {saved.saved} as the answer to: {escape(saved.question)}"
        for block in answer_layout.blocks(saved.lines):
            yield answer_layout.markdown(block, partial(self._saved_sentence, saved))
        yield from article_body.working(saved.lines)

    def _saved_sentence(self, saved: SavedAnswer, sentence: AnswerSentence) -> str:
        text = ""
        for run in sentence.runs:
            # After an exclamation mark, a link or a footnote mark would be an image.
            words = re.sub(r"!$", r"\\!", escape(run.text))
            text += markup.link(words, run.url) if run.url else words
        return article_body.labelled(sentence, text) + "".join(
            self.mark(saved.citations[n - 1]) for n in sentence.marks
        )
