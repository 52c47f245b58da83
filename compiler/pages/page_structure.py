"""The structure of an assembled page, before it is rendered as Markdown."""

import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import NamedTuple

from compiler.link.relations import Change
from compiler.pages.parts import PageLink, Part, spans
from schema.derived import Article, Claim, Evidence, PageType, Provenance, Reference, SavedAnswer
from schema.documents import Block, Hyperlink
from store.wiki.wiki_reader import DocumentSubject, PageScope, StoredEntity
from text.sentences import Span

MAX_CITATIONS = 5
ELSEWHERE = "From other sources"
# No page has such a slug, since a name and a qualifier hold no two hyphens in a row.
_PART_SLUG = re.compile(r"(.+)--part--([1-9]\d{0,8})")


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
    part: int = 1  # the one that was asked for, of a long page
    # The following fields are set only for a generated page.
    kind: str | None = None  # the name of its `PageKind`
    subject: Hashable = None  # whatever its kind needs to assemble it
    named_from: frozenset[int] = frozenset()  # the units that its title comes from

    @property
    def name(self) -> str:
        """Its title, without what tells it from namesakes."""
        return self.entities[0].entity.name if self.entities else self.title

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
    at: Reference = (0, 0)  # where its claim is stored
    names: list[PageMeta] = field(default_factory=list)  # the other pages that a model found it to be about
    verbatim: bool = False  # no model has read its source
    in_document: bool = False  # the page holds its document, and so need not say it again
    changes: list[Change] = field(default_factory=list)
    is_told: bool = False  # the page's article says it
    is_new: bool = False  # it came after the article was written

    @property
    def evidence(self) -> list[Evidence]:
        """The first place that says it, and the last few."""
        return list(dict.fromkeys([*self.claim.quotes, *self.repeats[1 - MAX_CITATIONS :]]))

    @property
    def stands_alone(self) -> bool:
        claim = self.claim
        return claim.portable and claim.kind == "statement" and not claim.level and not self.verbatim


class MainSource(NamedTuple):
    """A document that is about a page's subject."""

    unit: int
    source: Provenance
    shared: bool


@dataclass(frozen=True, kw_only=True)
class ShownBlock:
    start: int  # in the parsed text
    block: Block
    spans: Sequence[Span]  # the stretches of the block that the reader gets
    headings: tuple[str, ...] | None  # those above it, or None if it only names what follows

    @property
    def is_label(self) -> bool:
        return self.headings is None

    @property
    def text(self) -> str:
        return " ".join(self.block.text[start:end] for start, end in self.spans)

    @property
    def links(self) -> list[Hyperlink]:
        return [link for link in self.block.links if any(a <= link.start and link.end <= b for a, b in self.spans)]


@dataclass(frozen=True, kw_only=True)
class DocumentLinks:
    pages: Mapping[str, PageMeta]  # by the link, as its source wrote it
    broken: Sequence[tuple[str, str]]  # the label and the target of each that leads to no page
    parts: Mapping[str, int]  # in a long document, the part that has each anchor key
    looked_up: Mapping[str, list[PageMeta]]


@dataclass(frozen=True, kw_only=True)
class IncludedDocument:
    """A document as it stands, or one part of a long one."""

    main: MainSource
    blocks: Sequence[ShownBlock]
    runs: Sequence[Evidence]  # what is cited for the blocks
    claims: Sequence[Claim]  # of all its parts
    links: DocumentLinks
    may_copy: bool
    part: int
    parts: int
    parts_before: int = 0  # how many later parts the page's earlier documents have

    def shows(self, quote: Evidence) -> bool:
        return any(map(quote.starts_in, self.runs))

    def holds(self, claim: Claim) -> bool:
        return self.shows(claim.evidence)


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
    has_ended: bool = False


@dataclass(frozen=True, kw_only=True)
class Chapter:
    headings: tuple[str, ...]
    body: list[Statement | Dispute]
    is_own: bool = False  # its headings are those of a document on the page

    @property
    def shown_headings(self) -> tuple[str, ...]:
        """What it stands under, after the documents."""
        return (ELSEWHERE,) if self.is_own else self.headings


@dataclass(kw_only=True)
class Outline:
    """A page's documents, and all its claims. Those that no document or article holds are shown as sentences."""

    documents: list[IncludedDocument] = field(default_factory=list)
    overtaken: list[Statement] = field(default_factory=list)  # those in the documents that have changes
    lead: list[Statement] = field(default_factory=list)
    chapters: list[Chapter] = field(default_factory=list)
    timeline: list[TimelineEvent] = field(default_factory=list)
    older: list[TimelineEvent] = field(default_factory=list)  # too many for the page's first part
    article: Article | None = None
    opens_with_document: bool = True  # before the article's sections
    named: Sequence[PageMeta] = ()  # pages that any sentence of the article may link to

    def disputes(self) -> list[Dispute]:
        return [part for chapter in self.chapters for part in chapter.body if isinstance(part, Dispute)]

    def chapters_of(self, documents: Sequence[IncludedDocument]) -> list[Chapter]:
        """With only the statements and disputes that touch these documents."""

        def touches(part: Statement | Dispute) -> bool:
            sides = part.sides if isinstance(part, Dispute) else [part]
            return any(document.holds(side.claim) for side in sides for document in documents)

        return [replace(chapter, body=[*filter(touches, chapter.body)]) for chapter in self.chapters]

    def statements(self) -> Iterator[Statement]:
        """The statements that are not superseded."""
        yield from self.lead
        for part in (part for chapter in self.chapters for part in chapter.body):
            yield from part.sides if isinstance(part, Dispute) else [part]
        yield from (event.statement for event in self.timeline if not event.superseded_by and not event.revised)

    def all_statements(self) -> list[Statement]:
        superseded = (event.statement for event in self.timeline if event.superseded_by)
        return list({statement.at: statement for statement in (*self.statements(), *superseded)}.values())


@dataclass(frozen=True, kw_only=True)
class AssembledPage:
    meta: PageMeta
    notices: Sequence[Part] = field(default_factory=list)  # shown above everything else
    parts: list[Part] = field(default_factory=list)  # of a generated page
    description: str = ""  # a generated page's line in the index
    restricted_parts: list[Part] = field(default_factory=list)  # which the whole team cannot read
    overflow: list[list[Part]] = field(default_factory=list)  # what follows `parts`, if it needs several pages
    part: int = 1  # a long page has several
    part_count: int = 1
    cites_each_claim: bool = False  # for a reviewer, a document's claims get marks of their own
    summary: Statement | None = None  # the source's sentence that best introduces it, where no model chose one
    outline: Outline | None = None
    article: Article | None = None  # as it is stored, if it still stands
    expires: date | None = None  # the next day on which one of its claims begins, ends or is past
    directory: list[tuple[str, PageMeta, Statement]] = field(default_factory=list)  # the overview's, by plural
    corrections: list[tuple[Statement, bool]] = field(default_factory=list)  # each with whether it is restricted
    # What this reader can see, but not the whole team.
    restricted_outline: Outline | None = None
    wholly_restricted: bool = False
    related: list[PageMeta] = field(default_factory=list)
    backlinks: list[PageMeta] = field(default_factory=list)
    targets: dict[str, list[PageMeta]] = field(default_factory=dict)  # every key that was looked up, and where it leads
    units: frozenset[int] = frozenset()  # its corrections, and on a model's page all whose claims bear on it
    parsed_texts: frozenset[int] = frozenset()  # those that shaped it, besides the cited ones and those of `units`

    @property
    def slug(self) -> str:
        return part_slug(self.meta.slug, self.part)

    @property
    def broken_links(self) -> list[tuple[str, str]]:
        return [link for document in self.documents() for link in document.links.broken]

    def outlines(self) -> list[Outline]:
        return [outline for outline in (self.outline, self.restricted_outline) if outline]

    def documents(self) -> list[IncludedDocument]:
        return [document for outline in self.outlines() for document in outline.documents]

    def later_parts(self) -> list[tuple[IncludedDocument, int]]:
        """For each part after this first one, its document and which part of that it is."""
        return [(document, part) for document in self.documents() for part in range(2, document.parts + 1)]

    def linked_in_parts(self) -> list[PageMeta]:
        return [
            span.page
            for span in spans([*self.notices, *self.parts, *self.restricted_parts])
            if isinstance(span, PageLink)
        ]

    def statements(self) -> list[Statement]:
        outlined = (statement for outline in self.outlines() for statement in outline.statements())
        listed = (
            Statement(claim=span) for span in spans([*self.parts, *self.restricted_parts]) if isinstance(span, Claim)
        )
        corrections = (correction for correction, _ in self.corrections)
        return list(dict.fromkeys([*filter(None, [self.summary]), *outlined, *listed, *corrections]))

    def conflicts(self) -> list[list[Claim]]:
        """The sides of each dispute."""
        found = [[side.claim for side in part.sides] for outline in self.outlines() for part in outline.disputes()]
        found += [[statement.claim, other] for statement in self.statements() for other in statement.disputes]
        return list({frozenset(sides): sides for sides in reversed(found)}.values())[::-1]


def part_slug(slug: str, part: int) -> str:
    return f"{slug}--part--{part}" if part > 1 else slug


def split_part_slug(slug: str) -> tuple[str, int]:
    """The slug of the page, and the number of the part."""
    return (match[1], int(match[2])) if (match := _PART_SLUG.fullmatch(slug)) else (slug, 1)
