"""The body of a model's page as Markdown. The model supplies sentences; every heading, link and mark is ours."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from compiler.llm.check_claims import carried_links
from compiler.pages.page_structure import Dispute, Outline, PageMeta, Restatement, Statement, TimelineEvent
from compiler.render.statements import StatementLayout, headings, page_link
from schema.conventions import TIMELINE
from schema.derived import Claim, Provenance
from text.markup import escape, line_start
from text.plurals import counted

# Sentences in a paragraph of claims that have no prose.
PARAGRAPH_SENTENCES = 5


def outline(layout: StatementLayout, article: Outline, depth: int) -> Iterator[str]:
    yield from _paragraphs(layout, article.lead, [article.summary] if article.summary else [], always=True)
    above: tuple[str, ...] = ()
    summarised = article.summary.covered if article.summary else frozenset()
    for chapter in (chapter for chapter in article.chapters if not summarised.issuperset(chapter.body)):
        yield from headings(chapter.headings, above, depth)
        above = chapter.headings
        for kind, group in groupby(chapter.body, lambda part: None if isinstance(part, Dispute) else part.rewritable):
            parts = list(group)
            statements = [part for part in parts if isinstance(part, Statement)]
            yield from (_dispute(layout, part) for part in parts if isinstance(part, Dispute))
            yield from _paragraphs(layout, statements, article.rewrites) if kind else layout.blocks(statements)
    if article.timeline:
        yield f"{'#' * depth} {TIMELINE}"
        yield "\n".join(_event(layout, event) for event in article.timeline)
    if article.omitted:
        yield f"*This page leaves out {counted(article.omitted, 'older statement')}. Search and answers cover them.*"


def directory(layout: StatementLayout, entries: Sequence[tuple[str, PageMeta, Statement]]) -> Iterator[str]:
    for plural, group in groupby(entries, lambda entry: entry[0]):
        yield f"## {escape(plural)}"
        yield "\n".join(f"- **{page_link(meta)}**: {layout.cited(statement)}" for _, meta, statement in group)


def attribution(claim: Claim) -> str:
    source = claim.evidence.source
    if claim.evidence.is_quoted_mail:
        return f"{source.title}, {quoted_mail_note(source)}"
    origin = f"{source.author or 'someone'} in {source.title}" if source.kind == "message" else source.title
    return f"{origin}, {claim.said or 'undated'}{', outdated' if source.outdated else ''}"


def quoted_mail_note(source: Provenance) -> str:
    return f"quoted mail from {source.author or 'someone'}, {source.dated or 'undated'}"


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
    lines = ["> **Sources disagree.**"]
    for position, side in enumerate(dispute.sides):
        note = "; ranks higher" if dispute.ranked and position == 0 else ""
        if side.claim.corrects:
            note += "; given as a correction"
        lines.append(f"> - {escape(attribution(side.claim))}{note}: {layout.cited(side)}")
    return "\n".join(lines).replace("> - ", ">\n> - ", 1)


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
