"""The body of a subject's page as Markdown: what a model wrote, what has changed, its documents and other sources."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from itertools import groupby

from compiler.pages.page_structure import Dispute, Outline, PageMeta, Statement, TimelineEvent
from compiler.render import document_body
from compiler.render.article_body import ArticleLayout
from compiler.render.statements import StatementLayout, headings, notice, page_link
from compiler.verify.checked_text import carried_links
from compiler.verify.dates import stated_dates
from compiler.verify.evidence import EvidenceEntry
from schema.conventions import TIMELINE
from schema.derived import CHANGE_LABELS, ChangeKind, Claim
from text.attribution import attribution, quoted_mail_note
from text.markup import escape, line_start

# Sentences in a paragraph of claims.
PARAGRAPH_SENTENCES = 5
NEWER, FURTHER = "Since this was written", "Further evidence"
_STILL_SAYS: dict[ChangeKind, str] = {"replaced": "still says", "coming": "says, and until then this holds"}


def outline(layout: StatementLayout, shown: Outline, depth: int, turning: str = "") -> Iterator[str]:
    """`turning` leads to the page's other parts, and stands above and below the documents."""
    # A reviewer decides on claims, so gets those.
    article = None if layout.page.cites_each_claim else shown.article
    written = ArticleLayout(layout, shown, article) if article else None
    beside_document = {change.at for statement in shown.overtaken for change in statement.changes}

    def is_left(statement: Statement) -> bool:
        is_told = article and statement.is_told and statement.claim.evidence not in layout.approved
        return not (statement.in_document or statement.at in beside_document or is_told)

    def is_listed(statement: Statement) -> bool:
        return is_left(statement) and not (article and statement.is_new and not statement.verbatim)

    # Only a model that has seen the changes may speak before them.
    has_seen_changes = bool(article and article.known)
    yield from written.opening() if written and has_seen_changes else ()
    yield from _changes(layout, shown.overtaken)
    yield from (_dispute(layout, dispute) for dispute in shown.disputes())
    yield from written.opening() if written and not has_seen_changes else ()
    if not (article and article.body):
        yield from _chapter(layout, [*filter(is_listed, shown.lead)])
    if newer := _list(layout, shown, lambda statement: is_left(statement) and not is_listed(statement)):
        yield notice(NEWER, items=newer)
    is_late = bool(article and article.body and not shown.opens_with_document)
    yield from written.sections() if written and is_late else ()
    yield from (turning, *document_body.documents(layout, shown, depth, is_late=is_late), turning)
    yield from written.sections() if written and not is_late else ()
    yield from written.working() if written else ()
    if article and article.body:
        if further := _list(layout, shown, lambda statement: is_listed(statement) and not statement.verbatim):
            yield from (f"{'#' * depth} {FURTHER}", "\n".join(f"- {item}" for item in further))
        yield from _chapters(layout, shown, depth, lambda statement: is_listed(statement) and statement.verbatim)
    else:
        yield from _chapters(layout, shown, depth, is_listed)
        if events := [event for event in shown.timeline if is_listed(event.statement) or event.revised]:
            yield from (f"{'#' * depth} {TIMELINE}", "\n".join(f"- {_event(layout, event)}" for event in events))


def directory(layout: StatementLayout, entries: Sequence[tuple[str, PageMeta, Statement]]) -> Iterator[str]:
    """Below an article, which has introduced them, the pages are only named."""
    is_written = layout.page.outline and layout.page.outline.article and not layout.page.cites_each_claim
    for plural, group in groupby(entries, lambda entry: entry[0]):
        firsts = [next(same) for _, same in groupby(group, lambda entry: entry[1].slug)]
        yield f"## {escape(plural)}"
        if is_written:
            yield " · ".join(page_link(meta) for _, meta, _ in firsts)
        else:
            yield "\n".join(f"- **{page_link(meta)}**: {layout.cited(statement)}" for _, meta, statement in firsts)


def _chapters(layout: StatementLayout, shown: Outline, depth: int, keep: Callable[[Statement], bool]) -> Iterator[str]:
    above: tuple[str, ...] = ()
    for chapter in shown.chapters:
        if rest := [part for part in chapter.body if isinstance(part, Statement) and keep(part)]:
            yield from headings(chapter.shown_headings, above, depth)
            above = chapter.shown_headings
            yield from _chapter(layout, rest)


def _list(layout: StatementLayout, shown: Outline, keep: Callable[[Statement], bool]) -> list[str]:
    """Statements as dated items, the latest first."""
    events = {event.statement: event for event in shown.timeline if not event.revised}
    disputed = {side for dispute in shown.disputes() for side in dispute.sides}
    kept = [statement for statement in shown.all_statements() if keep(statement) and statement not in disputed]
    kept.sort(key=lambda statement: (statement.claim.order, statement.at[1]))
    kept.sort(key=lambda s: events[s].day if s in events else s.claim.said or date.min, reverse=True)
    items = []
    for place, group in groupby(kept, lambda s: _place(s) if _is_quote(s) and s not in events else None):
        for statement in () if place else group:
            day = statement.claim.said
            event = events.get(statement) or (day and TimelineEvent(day=day, statement=statement))
            items.append(_event(layout, event) if event else line_start(layout.cited(statement)))
        items += [_attributed(layout, [*group])] if place else []
    return items


def _is_quote(statement: Statement) -> bool:
    """Whether it is in a source's own words, which need the source's name and date."""
    claim = statement.claim
    return statement.verbatim or not (claim.wording or (claim.voice == "chat" and claim.portable))


def _place(statement: Statement) -> tuple[str, tuple[str, ...]]:
    return statement.claim.evidence.source.item, statement.claim.headings[-1:]


def _chapter(layout: StatementLayout, statements: Sequence[Statement]) -> Iterator[str]:
    def shape(statement: Statement) -> tuple[bool, list[str]]:
        return _is_quote(statement), [] if statement.verbatim else [cell.header for cell in statement.claim.cells]

    for (is_quote, headers), group in groupby(statements, shape):
        run = list(group)
        if headers:
            yield layout.table(run)
        elif is_quote:
            items = [_attributed(layout, [*some]) for _, some in groupby(run, _place)]
            is_lead = any(run[0] in outline.lead for outline in layout.page.outlines())
            yield from items if is_lead else ["\n".join(f"- {item}" for item in items)]
        else:
            for start in range(0, len(run), PARAGRAPH_SENTENCES):
                yield line_start(" ".join(map(layout.cited, run[start : start + PARAGRAPH_SENTENCES])))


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
        return f"“{layout.linked(claim.text, claim.links, statement.names)}”{layout.marks(statement)}"
    title = len(claim.text.partition("\n")[0])
    preview = f" · “{layout.text(claim, title + 1)}”" if title < len(claim.text) else ""
    return f"{layout.text(claim, 0, title)}{preview}{layout.marks(statement)}"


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


def _changes(layout: StatementLayout, overtaken: Sequence[Statement]) -> Iterator[str]:
    """One notice, in which each newer statement stands once, before the sentences of the document that it changes."""
    by_claim: dict[tuple[ChangeKind, Claim], list[Statement]] = {}
    confirmed: dict[tuple[Claim, Statement], date | None] = {}
    for statement in overtaken:
        for change in statement.changes:
            by_claim.setdefault((change.kind, change.by.claim), []).append(statement)
            confirmed[change.by.claim, statement] = change.confirmed
    items, shown = [], set[Statement]()
    for (kind, new), old in by_claim.items():
        days = (("from", new.starts), ("until", new.ends))
        period = " ".join(f"{word} {day}" for word, day in days if day and day not in stated_dates(new.text))
        item = f"**{CHANGE_LABELS[kind]}**{period and f', {period}'}: {layout.cited(Statement(claim=new))}"
        item += f" ({escape(attribution(new))})"
        if unsaid := " ".join(f"“{layout.text(one.claim)}”{layout.marks(one)}" for one in old if one not in shown):
            item += f" The document {_STILL_SAYS.get(kind, 'says')}: {unsaid}"
        if agreed := {one: day for one in old if (day := confirmed[new, one])}:
            part = "" if len(agreed) == len(old) else " for " + " ".join(f"“{layout.text(s.claim)}”" for s in agreed)
            item += f" **The document's owner confirmed this change** on {max(agreed.values())}{part}."
        shown.update(old)
        items.append(item)
    if items:
        yield notice("Changes to this document", items=items)


def _event(layout: StatementLayout, event: TimelineEvent) -> str:
    claim, day = event.statement.claim, event.day
    if correction := event.superseded_by:
        old = f"~~{layout.text(claim)}~~{layout.marks(event.statement)}"
        by = f"Changed by {escape(attribution(correction))}.{layout.mark(correction.evidence)}"
        return f"**{day}**: **Superseded:** {old} {by}"
    label = "Revised: " if event.revised else "**Ended:** " if event.has_ended else ""
    if _is_quote(event.statement) and not event.statement.in_document:
        origin = escape(claim.evidence.source.author or "") or escape(claim.evidence.source.title)
        origin = page_link(event.statement.home) if event.statement.home else origin
        return f"**{day}**: {label}{_quoted(layout, event.statement)} ({origin})"
    # The line opens with its date already.
    text = re.sub(rf"^On (?:{day}|{day.day} {day:%B %Y}),? (.)", lambda match: match[1].upper(), claim.text)
    links = carried_links(text, [EvidenceEntry(text=claim.text, quotes=(), place="", links=claim.links)])
    return f"**{day}**: {label}{layout.sentence(text, [*links], [event.statement])}"
