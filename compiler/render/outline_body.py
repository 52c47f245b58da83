"""The body of a subject's page as Markdown: what the wiki adds, its documents, other sources, and its timeline.

A model supplies only sentences. Every heading, link and mark is ours.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from compiler.llm.check_claims import carried_links
from compiler.pages.page_structure import Dispute, Outline, PageMeta, Restatement, Statement, TimelineEvent
from compiler.render import document_body
from compiler.render.attribution import attribution, quoted_mail_note
from compiler.render.statements import StatementLayout, headings, notice, page_link
from schema.conventions import TIMELINE
from schema.derived import Claim
from text.markup import escape, line_start
from text.plurals import counted

# Sentences in a paragraph of claims that have no prose.
PARAGRAPH_SENTENCES = 5


def outline(layout: StatementLayout, article: Outline, depth: int, turning: str = "") -> Iterator[str]:
    """`turning` leads to the page's other parts, and stands above and below the documents."""
    yield from (_overtaken(layout, old, new) for old, new in article.overtaken)
    yield from (_dispute(layout, dispute) for dispute in article.disputes())
    yield from _lead(layout, article)
    yield from (turning, *document_body.documents(layout, article, depth), turning)
    above: tuple[str, ...] = ()
    told = {new.evidence for _, new in article.overtaken}
    covered = article.summary.covered if article.summary else frozenset()
    for chapter in article.chapters:
        rest = [
            s for s in chapter.body if isinstance(s, Statement) and not s.in_document and s.claim.evidence not in told
        ]
        if rest and not covered.issuperset(rest):
            yield from headings(chapter.shown_headings, above, depth)
            above = chapter.shown_headings
            yield from _chapter(layout, rest, article.rewrites)
    if article.timeline:
        yield f"{'#' * depth} {TIMELINE}"
        yield "\n".join(_event(layout, event) for event in article.timeline)
    if article.omitted:
        yield f"*This page leaves out {counted(article.omitted, 'older statement')}. Search and answers cover them.*"


def directory(layout: StatementLayout, entries: Sequence[tuple[str, PageMeta, Statement]]) -> Iterator[str]:
    for plural, group in groupby(entries, lambda entry: entry[0]):
        yield f"## {escape(plural)}"
        yield "\n".join(f"- **{page_link(meta)}**: {layout.cited(statement)}" for _, meta, statement in group)


def _lead(layout: StatementLayout, article: Outline) -> Iterator[str]:
    rest = [statement for statement in article.lead if not statement.in_document]
    if rest and rest[0].verbatim:
        yield _attributed(layout, rest)
    else:
        yield from _paragraphs(layout, rest, [article.summary] if article.summary else [], always=True)


def _chapter(
    layout: StatementLayout, statements: Sequence[Statement], rewrites: Sequence[Restatement]
) -> Iterator[str]:
    if statements[0].verbatim:
        by_place = groupby(statements, lambda s: (s.claim.evidence.source.item, s.claim.headings[-1:]))
        yield "\n".join(f"- {_attributed(layout, [*group])}" for _, group in by_place)
        return
    for headers, group in groupby(statements, lambda statement: [cell.header for cell in statement.claim.cells]):
        run = list(group)
        yield from [layout.table(run)] if headers else _paragraphs(layout, run, rewrites)


def _attributed(layout: StatementLayout, statements: Sequence[Statement]) -> str:
    """Statements from one message, or from under one heading, after where they come from."""
    first = statements[0]
    source = first.claim.evidence.source
    if source.kind == "message":
        speaker = escape(f"{source.author or 'Someone'} in {source.title}")
        return f"**{source.dated}**, {speaker}: {' '.join(_quoted(layout, statement) for statement in statements)}"
    label = page_link(first.home) if first.home else escape(source.title)
    notes = [*first.claim.headings[-1:], *([str(source.dated)] if source.dated else [])]
    if first.claim.evidence.is_quoted_mail:
        notes = [quoted_mail_note(source)]
    notes += ["outdated"] if source.outdated else []
    aside = f" ({escape(', '.join(notes))})" if notes else ""
    return f"**{label}**{aside}: {' '.join(map(layout.cited, statements))}"


def _quoted(layout: StatementLayout, statement: Statement) -> str:
    claim = statement.claim
    if claim.kind != "link":
        return f"“{layout.text(claim)}”{layout.marks(statement)}"
    title = len(claim.text.partition("\n")[0])
    preview = f" · “{layout.text(claim, title + 1)}”" if title < len(claim.text) else ""
    return f"{layout.text(claim, 0, title)}{preview}{layout.marks(statement)}"


def _paragraphs(
    layout: StatementLayout, statements: Sequence[Statement], rewrites: Sequence[Restatement], *, always: bool = False
) -> Iterator[str]:
    """`always` uses a rewrite though it also draws on statements elsewhere, as a summary does."""
    fitting = [rewrite for rewrite in rewrites if always or rewrite.statements[0] in statements]
    covered = {statement for rewrite in fitting for statement in rewrite.covered}
    order = {statement: position for position, statement in enumerate(statements)}
    for rewrite in sorted(fitting, key=lambda rewrite: order.get(rewrite.statements[0], 0)):
        yield from _rewritten(layout, rewrite)
    plain = [statement for statement in statements if statement not in covered]
    for start in range(0, len(plain), PARAGRAPH_SENTENCES):
        yield line_start(" ".join(map(layout.cited, plain[start : start + PARAGRAPH_SENTENCES])))


def _rewritten(layout: StatementLayout, rewrite: Restatement) -> Iterator[str]:
    blocks: list[tuple[bool, list[str]]] = []
    for sentence in rewrite.sentences:
        cited = [rewrite.statements[at] for at in sentence.claims]
        if sentence.opens or not blocks:
            blocks.append((sentence.opens == "bullet", []))
        blocks[-1][1].append(
            layout.sentence(sentence.text, carried_links([s.claim for s in cited], sentence.text), cited)
        )
    for bulleted, group in groupby(blocks, lambda block: block[0]):
        texts = [line_start(" ".join(sentences)) for _, sentences in group]
        yield from ["\n".join(f"- {text}" for text in texts)] if bulleted else texts


def _dispute(layout: StatementLayout, dispute: Dispute) -> str:
    items = []
    for position, side in enumerate(dispute.sides):
        note = "; ranks higher" if dispute.ranked and position == 0 else ""
        if side.claim.corrects:
            note += "; given as a correction"
        origin = escape(attribution(side.claim))
        items.append(
            f"{f'[{origin}]({side.home.slug}.md)' if side.home else line_start(origin)}{note}: {layout.cited(side)}"
        )
    return notice("Sources disagree", items=items)


def _overtaken(layout: StatementLayout, old: Statement, new: Claim) -> str:
    now = f"{line_start(escape(attribution(new)))}: {layout.cited(Statement(claim=new))}"
    return notice("Overtaken", items=[now, f"The document still says: {layout.cited(old)}"])


def _event(layout: StatementLayout, event: TimelineEvent) -> str:
    if correction := event.superseded_by:
        old = f"~~{layout.text(event.statement.claim)}~~{layout.marks(event.statement)}"
        by = f"Corrected by {escape(attribution(correction))}.{layout.mark(correction.evidence)}"
        return f"- **{event.day}**: **Superseded:** {old} {by}"
    claim, day = event.statement.claim, event.day
    # The line opens with its date already.
    text = re.sub(rf"^On (?:{day}|{day.day} {day:%B %Y}),? (.)", lambda match: match[1].upper(), claim.text)
    said = layout.sentence(text, carried_links([claim], text), [event.statement])
    return f"- **{day}**: {'Revised: ' if event.revised else ''}{said}"
