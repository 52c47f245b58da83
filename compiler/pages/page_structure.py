"""The structure of an assembled page, before it is rendered as Markdown."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from compiler.pages.parts import Notice, PageLink, Part, spans
from schema.derived import Claim, Evidence, PageType, Reference, SavedAnswer, Sentence
from store.wiki.wiki_reader import DocumentSubject, PageScope, StoredEntity

MAX_CITATIONS = 5


@dataclass(frozen=True, kw_only=True)
class PageMeta:
    """A page without its text."""

    key: str
    slug: str
    title: str
    type: PageType
    aliases: tuple[str, ...]
    keys: frozenset[str]  # all that lead here: names, aliases and addresses
    shared: bool = True  # whether the whole team can read what it is named from
    documents: tuple[DocumentSubject, ...] = ()  # about its subject, and read by no model
    other_versions: tuple[DocumentSubject, ...] = ()  # of those documents, which are listed and not shown
    entities: tuple[StoredEntity, ...] = ()  # the first one names it
    foreign: frozenset[Reference] = frozenset()  # claims about other things of the same name
    saved: SavedAnswer | None = None
    redirects: tuple[str, ...] = ()  # the slugs of pages that were merged into it
    # The following fields are set only for a generated page.
    kind: str | None = None  # the name of its `PageKind`
    subject: Hashable = None  # whatever its kind needs to assemble it
    named_from: frozenset[int] = frozenset()  # the units that its title comes from

    @property
    def units(self) -> set[int]:
        """The units of the documents that are about its subject."""
        return {document.unit for document in (*self.documents, *self.other_versions)} | {
            stored.at[0] for stored in self.entities if stored.entity.main
        }

    def continues(self, earlier: "PageMeta") -> bool:
        """Whether this is the same page as one of another day, perhaps under a new name."""
        return self.slug == earlier.slug if self.kind else not set(self.items).isdisjoint(earlier.items)

    @property
    def items(self) -> list[tuple[str, str]]:
        """The items that make the page, each with a key unless the whole item is about the subject."""
        items = [(document.subject.source.item, "") for document in (*self.documents, *self.other_versions)]
        return items + [(e.entity.source.item, "" if e.entity.main else e.entity.key) for e in self.entities]

    @property
    def placements(self) -> set[Reference]:
        return {(stored.at[0], spot.position) for stored in self.entities for spot in stored.entity.placements}

    @property
    def scope(self) -> PageScope:
        shown = self.units.difference(document.unit for document in self.other_versions)
        return PageScope(units=shown, keys=self.keys, placements=self.placements)


@dataclass(kw_only=True, eq=False)
class Statement:
    claim: Claim
    repeats: list[Evidence] = field(default_factory=list)
    disputes: list[Claim] = field(default_factory=list)
    weight: int = 0  # for a gathered statement, how much it is about the subject
    home: PageMeta | None = None  # for a statement gathered from another document, that one's page
    at: Reference = (0, 0)  # on a model's page, where its claim is stored
    names: list[PageMeta] = field(default_factory=list)  # there too, the other pages that it is about

    @property
    def evidence(self) -> list[Evidence]:
        """The first place that says it, and the last few."""
        return list(dict.fromkeys([*self.claim.quotes, *self.repeats[1 - MAX_CITATIONS :]]))

    @property
    def rewritable(self) -> bool:
        claim = self.claim
        return claim.portable and claim.kind == "statement" and not claim.level


@dataclass(frozen=True, kw_only=True)
class Section:
    heading: str | None  # None: the main document, under its own headings
    style: Literal["document", "gathered"]
    statements: list[Statement]


@dataclass(frozen=True, kw_only=True, eq=False)
class Dispute:
    sides: list[Statement]
    ranked: bool  # the schema puts the first side's source above the others


@dataclass(frozen=True, kw_only=True)
class TimelineEvent:
    day: date
    statement: Statement
    superseded_by: Claim | None = None
    revised: bool = False


@dataclass(frozen=True, kw_only=True)
class Chapter:
    headings: tuple[str, ...]
    body: list[Statement | Dispute]


@dataclass(frozen=True, kw_only=True)
class Restatement:
    """A model's prose for `statements`. It is shown in place of those that are `covered`."""

    statements: list[Statement]
    sentences: tuple[Sentence, ...]
    covered: frozenset[Statement]


@dataclass(kw_only=True)
class Outline:
    """The claims of a model's page. Without prose, each is shown as its own sentence."""

    lead: list[Statement]
    chapters: list[Chapter]
    timeline: list[TimelineEvent]
    omitted: int = 0
    summary: Restatement | None = None
    rewrites: list[Restatement] = field(default_factory=list)

    def statements(self) -> Iterator[Statement]:
        """The statements that are not superseded."""
        yield from self.lead
        for part in (part for chapter in self.chapters for part in chapter.body):
            yield from part.sides if isinstance(part, Dispute) else [part]
        yield from (event.statement for event in self.timeline if not event.superseded_by and not event.revised)


@dataclass(frozen=True, kw_only=True)
class AssembledPage:
    meta: PageMeta
    notices: list[Notice] = field(default_factory=list)  # shown above everything else
    parts: list[Part] = field(default_factory=list)  # of a generated page
    description: str = ""  # a generated page's line in the index
    summary: Statement | None = None  # of an extractive page
    summary_leads: bool = False  # false when the page's own opening lines hold it
    outline: Outline | None = None  # of a model's page
    directory: list[tuple[str, PageMeta, Statement]] = field(default_factory=list)  # the overview's, by plural
    sections: list[Section] = field(default_factory=list)
    corrections: list[tuple[Statement, bool]] = field(default_factory=list)  # each with whether it is restricted
    # What this reader can see, but not the whole team.
    restricted_outline: Outline | None = None
    restricted: list[Section] = field(default_factory=list)
    wholly_restricted: bool = False
    related: list[PageMeta] = field(default_factory=list)
    backlinks: list[PageMeta] = field(default_factory=list)
    targets: dict[str, list[PageMeta]] = field(default_factory=dict)  # every key that was looked up, and where it leads
    units: frozenset[int] = frozenset()  # its corrections, and on a model's page all whose claims bear on it
    parsed_texts: frozenset[int] = frozenset()  # those that shaped it, besides the cited ones and those of `units`

    def linked_in_parts(self) -> list[PageMeta]:
        return [span.page for span in spans([*self.notices, *self.parts]) if isinstance(span, PageLink)]

    def statements(self) -> list[Statement]:
        outlined = (
            statement for part in (self.outline, self.restricted_outline) if part for statement in part.statements()
        )
        plain = (statement for section in (*self.sections, *self.restricted) for statement in section.statements)
        listed = (Statement(claim=span) for span in spans(self.parts) if isinstance(span, Claim))
        corrections = (correction for correction, _ in self.corrections)
        return list(dict.fromkeys([*filter(None, [self.summary]), *outlined, *plain, *listed, *corrections]))

    def conflicts(self) -> list[list[Claim]]:
        """The sides of each dispute."""
        outlines = filter(None, (self.outline, self.restricted_outline))
        parts = (part for outline in outlines for chapter in outline.chapters for part in chapter.body)
        found = [[side.claim for side in part.sides] for part in parts if isinstance(part, Dispute)]
        found += [[statement.claim, other] for statement in self.statements() for other in statement.disputes]
        return list({frozenset(sides): sides for sides in reversed(found)}.values())[::-1]
