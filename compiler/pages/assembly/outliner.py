"""Sorts the claims of a page into its summary, sections, disputes and timeline."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from compiler.link import timing
from compiler.link.relations import Relations
from compiler.pages.page_structure import (
    ELSEWHERE,
    Chapter,
    Dispute,
    IncludedDocument,
    Outline,
    Statement,
    TimelineEvent,
)
from schema.conventions import SOURCE_HEADINGS, SUMMARY, TIMELINE, Template
from schema.derived import Evidence, Reference
from store.wiki.wiki_reader import StoredClaim

# Claims in a summary; those of other sources in a section or timeline of the first part; and edits shown.
MAX_LEADING, MAX_GATHERED, MAX_REVISED = 4, 120, 5
COMING = "Coming"


@dataclass(frozen=True, kw_only=True)
class PlacedClaim:
    stored: StoredClaim
    section: str | None = None
    primary: bool = False
    main: bool = False  # from a document that is about this subject
    # The following fields are set only for a source that no model has read.
    verbatim: bool = False
    weight: int = 0
    repeats: list[Evidence] = field(default_factory=list)


def shared_part(
    template: Template,
    placed: Sequence[PlacedClaim],
    relations: Relations,
    documents: Sequence[IncludedDocument],
    *,
    leads: bool = True,
) -> Outline:
    """Outlines the claims that the whole team can read. With `leads`, it also chooses those that open the page."""
    sorter = _Sorter(template, placed, relations, documents, leads=leads)
    for entry in placed:
        sorter.add(entry)
    if leads:
        sorter.find_lead()
    return replace(sorter.finish(documents, MAX_GATHERED), opens_with_document=template.opens_with_document)


def restricted_part(
    template: Template, placed: Sequence[PlacedClaim], relations: Relations, documents: Sequence[IncludedDocument]
) -> Outline | None:
    """What a reader can see beyond the whole team's claims, and how it disputes or supersedes those."""
    sorter = _Sorter(template, placed, relations, documents, leads=False)
    for entry in placed:
        at = entry.stored.at
        bearing = [
            *relations.conflicting(at),
            *relations.additions(at),
            *(change.by for change in relations.changes(at)),
        ]
        if not any(stored.shared for stored in relations.fact(at)) or any(not stored.shared for stored in bearing):
            sorter.add(entry)
    found = sorter.finish([document for document in documents if not document.main.shared], limit=None)
    return found if found.documents or found.chapters or found.timeline else None


class _Sorter:
    def __init__(
        self,
        template: Template,
        placed: Sequence[PlacedClaim],
        relations: Relations,
        documents: Sequence[IncludedDocument],
        *,
        leads: bool,
    ) -> None:
        self.included = {document.main.unit for document in documents}
        self.verbatim = {entry.stored.at: entry for entry in placed if entry.verbatim}
        self.overtaken: list[Statement] = []
        self.order, self.relations, self.leads = list(template.sections), relations, leads
        self.regular = [heading for heading in self.order if heading not in (SOURCE_HEADINGS, SUMMARY, TIMELINE)]
        self.done: set[Reference] = set()
        self.lead: list[Statement] = []
        self.chapters: dict[tuple[bool, tuple[str, ...]], tuple[int, Chapter]] = {}
        self.events: list[TimelineEvent] = []
        self.placed: dict[Statement, PlacedClaim] = {}

    def add(self, placed: PlacedClaim) -> None:
        stored, relations = placed.stored, self.relations
        fact, step = relations.fact(stored.at), placed.main and stored.claim.number is not None
        if fact[0].at in self.done and not step:
            return
        self.done.add(fact[0].at)
        statement = self._statement(stored)
        self.placed[statement] = placed
        claim, state = stored.claim, timing.state(stored.claim, relations.day)
        self.overtaken += [statement] if statement.in_document and statement.changes else []
        if successor := relations.successor(stored.at):
            changed = successor.claim.starts or successor.claim.said or date.min
            self.events.append(TimelineEvent(day=changed, statement=statement, superseded_by=successor.claim))
        elif conflicting := relations.conflicting(stored.at):
            sides = sorted([stored, *conflicting], key=relations.precedence)
            self.done.update(other.at for other in conflicting)
            ranked = relations.rank(sides[0]) < relations.rank(sides[1])
            dispute = Dispute(sides=[self._statement(side) for side in sides], ranked=ranked)
            self._body(placed).extend([statement, dispute] if step else [dispute])
        elif state == timing.ENDED and claim.ends and not statement.in_document:
            self.events.append(TimelineEvent(day=claim.ends, statement=statement, has_ended=True))
        elif state and not statement.in_document:
            self._chapter(-3, (COMING,), placed, is_own=False).append(statement)
        elif placed.section == TIMELINE and not step and (day := claim.effective or claim.said):
            self.events.append(TimelineEvent(day=day, statement=statement))
        elif placed.section == SUMMARY and statement.stands_alone and self._may_lead(placed):
            self.lead.append(statement)
        else:
            self._body(placed).append(statement)
        # What changes a claim or adds to it goes where that stands, wherever the model filed it.
        bearing = [*filter(None, [successor]), *(change.by for change in statement.changes)]
        for other in (*bearing, *relations.additions(stored.at)):
            self.add(PlacedClaim(stored=other, section=placed.section, primary=placed.primary))

    def find_lead(self) -> None:
        """Where no claim says what the subject is, the first that its sources make opens the page."""
        homes = {part: one for one in self._chapters() if one.headings != (COMING,) for part in one.body}
        first = next((statement for statement in self.placed if statement in homes and statement.stands_alone), None)
        if first and not self.lead:
            homes[first].body.remove(first)
            self.lead.append(first)

    def finish(self, documents: Sequence[IncludedDocument], limit: int | None) -> Outline:
        """Beyond `limit`, the statements of a section or the timeline are left for later parts of the page."""
        older = []
        for chapter in self._chapters() if limit else ():
            gathered = [part for part in chapter.body if isinstance(part, Statement) and not self.placed[part].main]
            for statement in gathered[: -(limit or 0)]:
                chapter.body.remove(statement)
                older.append(TimelineEvent(day=statement.claim.said or date.min, statement=statement))
        dated = {event.statement for event in self.events}
        revised = [
            TimelineEvent(day=statement.claim.said, statement=statement, revised=True)
            for statement in self.placed
            if statement.claim.revised and statement.claim.said and statement.stands_alone and statement not in dated
        ]
        events = sorted(
            [*self.events, *revised[:MAX_REVISED]], key=lambda event: (event.day, event.statement.claim.order)
        )
        first = max(len(events) - limit, 0) if limit else 0
        return Outline(
            documents=list(documents),
            overtaken=self.overtaken,
            lead=list(self.lead),
            chapters=[chapter for chapter in self._chapters() if chapter.body],
            timeline=events[first:],
            older=sorted([*older, *events[:first]], key=lambda event: event.day, reverse=True),
        )

    def _may_lead(self, placed: PlacedClaim) -> bool:
        """A document about the subject introduces it better than mentions elsewhere."""
        return self.leads and len(self.lead) < MAX_LEADING and (placed.main or not self.included)

    def _chapters(self) -> list[Chapter]:
        return [chapter for _, chapter in sorted(self.chapters.values(), key=lambda pair: pair[0])]

    def _body(self, placed: PlacedClaim) -> list[Statement | Dispute]:
        claim, headings = placed.stored.claim, placed.stored.claim.headings
        if placed.verbatim:  # apart from a model's claims, so that their prose still fits
            headings = headings if placed.main else (placed.section or ELSEWHERE,)
            return self._chapter(-2 if placed.main else len(self.order) + 1, headings, placed, is_own=placed.main)
        # Steps, lists and tables mean what their own heading says.
        kept = placed.main and (
            placed.section not in self.regular or (headings and not Statement(claim=claim).stands_alone)
        )
        if not kept:
            headings = (placed.section if placed.section in self.regular else "Details",)
            # Beside a document's own headings, "Rules" would suggest that the rest are none.
            documented = self.order[:1] == [SOURCE_HEADINGS] and any(entry.main for entry in self.placed.values())
            headings = (
                (ELSEWHERE,) if documented and not placed.main and (False, headings) not in self.chapters else headings
            )
        wanted = (SOURCE_HEADINGS, *headings[:1]) if kept else headings[:1]
        slots = [slot for slot in wanted if slot in self.order]
        position = -1 if not headings else self.order.index(slots[0]) if slots else len(self.order)
        return self._chapter(position, headings, placed, is_own=bool(kept))

    def _chapter(
        self, position: int, headings: tuple[str, ...], placed: PlacedClaim, *, is_own: bool
    ) -> list[Statement | Dispute]:
        if (key := (placed.verbatim, headings)) not in self.chapters:
            self.chapters[key] = position, Chapter(headings=headings, body=[], is_own=is_own)
        return self.chapters[key][1].body

    def _statement(self, stored: StoredClaim) -> Statement:
        claim, verbatim = stored.claim, self.verbatim.get(stored.at)
        repeats = [same.claim.evidence for same in self.relations.fact(stored.at) if same.at != stored.at]
        return Statement(
            claim=claim,
            repeats=[*repeats, *verbatim.repeats] if verbatim else repeats,
            at=stored.at,
            verbatim=bool(verbatim),
            weight=verbatim.weight if verbatim else 0,
            in_document=stored.at[0] in self.included,
            changes=self.relations.changes(stored.at),
        )
