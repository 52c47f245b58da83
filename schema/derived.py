"""Records that the compiler derives from revisions. All but reviews and saved answers can be regenerated."""

import hashlib
from dataclasses import dataclass, replace
from datetime import date, datetime
from enum import IntEnum
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, with_config

from schema.documents import Cell, Hyperlink
from schema.events import ItemKind

ClaimKind = Literal["statement", "item", "row", "code", "link"]
PageType = str  # the name of a template
Relation = Literal["same", "different", "conflicts", "corrects", "corrected", "unrelated"]
Reference = tuple[int, int]  # a unit, and the position of one of its claims or entities
Verdict = Literal["approve", "reject", "flag", "reopen", "reconcile", "supersede"]
ClaimState = Literal["unreviewed", "approved", "flagged", "lapsed", "rejected", "superseded"]
Voice = Literal["document", "chat", "link"]
OVERVIEW, OVERVIEW_KEY = "Team overview", "teamoverview"
# An alias is the name that a field has in stored JSON.
STORED_NAMES = ConfigDict(serialize_by_alias=True, validate_by_name=True)


class Weight(IntEnum):
    """How much a claim is about a phrase."""

    NEARBY = 0  # it was said in the channel of that name, or opens with those words
    PASSING = 1
    CONTEXT = 2  # its heading, link or thread names it
    SUBJECT = 3
    DECLARED = 4  # it states the purpose of the channel of that name


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """One revision of one item, as a citation names it."""

    item: str
    revision: int
    kind: ItemKind
    title: str
    path: str
    url: str
    ts: str | None = None
    author: str | None = None
    dated: date | None = None
    outdated: bool = False


@with_config(STORED_NAMES)
@dataclass(frozen=True, kw_only=True)
class Evidence:
    """`quote` stands at `start` in the parsed text."""

    source: Provenance
    parsed_text: Annotated[int, Field(alias="rendition")]
    start: int
    quote: str
    page: int | None = None

    @property
    def fragment(self) -> str:
        """Added to a file's address, opens it at the quote's page."""
        return f"#page={self.page}" if self.page else ""

    @property
    def mark(self) -> str:
        """The same for these words in any revision of their item."""
        return hashlib.sha256(f"{self.source.item}{self.quote}".encode()).hexdigest()[:32]

    def starts_in(self, other: "Evidence") -> bool:
        return self.parsed_text == other.parsed_text and 0 <= self.start - other.start < len(other.quote)

    def covers(self, other: "Evidence") -> bool:
        return other.starts_in(self) and other.start + len(other.quote) <= self.start + len(self.quote)

    def overlaps(self, other: "Evidence") -> bool:
        return self.starts_in(other) or other.starts_in(self)


@dataclass(frozen=True, kw_only=True)
class Claim:
    evidence: Evidence
    kind: ClaimKind
    headings: tuple[str, ...] = ()
    block: int = 0  # claims of one block form one paragraph
    level: int = 0
    number: int | None = None
    links: tuple[Hyperlink, ...] = ()  # to a web address, or to a document's address key
    cells: tuple[Cell, ...] = ()
    portable: bool = False  # true when read away from its neighbours
    # The rest comes only from a model's reading.
    wording: str = ""  # its sentence, where that is not the quote itself
    support: tuple[Evidence, ...] = ()  # further quotes
    effective: date | None = None  # when it happened or took effect, if the quotes say
    corrects: bool = False  # it says that something stated earlier no longer holds
    revised: bool = False  # the file's previous revision did not say it
    # From a reviewer: the marks of quotes that only seem to disagree with it.
    compatible: tuple[str, ...] = ()
    remainder: tuple[Evidence, ...] = ()  # what still holds of its quote, if it is withheld for other words

    def is_reconciled(self, other: "Claim") -> bool:
        return other.evidence.mark in self.compatible

    def remaining(self) -> "Claim | None":
        """Its remainder, in the source's own words."""
        if not self.remainder:
            return None
        first, *rest = self.remainder
        shift = first.start - self.evidence.start
        links = (replace(link, start=link.start - shift, end=link.end - shift) for link in self.links)
        return Claim(
            evidence=first,
            kind="item" if self.kind == "item" else "statement",
            headings=self.headings,
            block=self.block,
            level=self.level,
            number=self.number,
            links=tuple(
                link for link in links if not self.wording and link.start >= 0 and link.end <= len(first.quote)
            ),
            wording=" ".join(part.quote for part in self.remainder) if rest else "",
            support=tuple(rest),
        )

    @property
    def text(self) -> str:
        return self.wording or self.evidence.quote

    @property
    def quotes(self) -> tuple[Evidence, ...]:
        return self.evidence, *self.support

    @property
    def said(self) -> date | None:
        return max((each.source.dated for each in self.quotes if each.source.dated), default=None)

    @property
    def voice(self) -> Voice:
        return "document" if self.evidence.source.kind == "file" else "link" if self.kind == "link" else "chat"

    @property
    def order(self) -> tuple[str, str, str, int]:
        """Sorts by content alone, so that arrival order never shows."""
        source = self.evidence.source
        return source.ts or "", source.path, source.url, self.evidence.start


@dataclass(frozen=True, kw_only=True)
class Mention:
    """A phrase that a claim may be about. Whether it names a page depends on the reader."""

    key: str
    name: str
    weight: Weight
    named: bool  # written the way names are


@dataclass(frozen=True, kw_only=True)
class Subject:
    """What one document is about."""

    source: Provenance
    key: str
    name: str
    type: PageType
    folder: str  # from the registered folder's own name down
    aliases: tuple[str, ...]
    keys: tuple[str, ...]  # of its name, aliases and addresses
    refers: tuple[str, ...]  # the address keys that it links to
    redirect: str | None = None  # a stub's target
    omitted: int = 0  # statements beyond what one page holds


@dataclass(frozen=True, kw_only=True)
class Placement:
    """One of a unit's claims, on an entity's page."""

    position: int
    section: str | None = None  # a heading of the template
    primary: bool = False  # it is about this entity above all
    said: date | None = None  # in chat, whose threads span days


@dataclass(frozen=True, kw_only=True)
class Entity:
    """A subject as a model found it in one unit. A page joins the entities that are one thing."""

    source: Provenance
    key: str
    name: str
    type: PageType
    description: str  # tells it from namesakes; never shown
    aliases: tuple[str, ...] = ()
    former: tuple[str, ...] = ()  # those of the aliases that it was renamed from
    keys: tuple[str, ...]  # of its names, and of its document's addresses
    handles: tuple[str, ...] = ()  # parts and initials of its names, by which likely twins are found
    main: bool = False  # what its document is about
    aside: bool = False  # its document is about another subject, whose page holds all its claims
    refers: tuple[str, ...] = ()  # the address keys that its document links to
    placements: tuple[Placement, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Link:
    """`one` corrects `other`, or is corrected by it. Readers get only the first form, and no unrelated pair."""

    one: Reference
    other: Reference
    relation: Relation


@dataclass(frozen=True, kw_only=True)
class Reject:
    """Something that a model proposed and the gate kept out."""

    text: str
    quotes: tuple[str, ...]
    reason: str


@dataclass(frozen=True, kw_only=True)
class Sentence:
    """A model's words, and the positions of what they rest on."""

    text: str
    claims: tuple[int, ...]
    opens: Literal["paragraph", "bullet"] | None = None


@dataclass(frozen=True, kw_only=True)
class Prose:
    """A model's rewrite of some claims of one section. It has no sentences if the gate kept it out."""

    title: str
    heading: str
    claims: tuple[str, ...]  # hashes of each one's item and text
    style: str  # a hash of the models and conventions
    sentences: tuple[Sentence, ...] = ()
    reject: Reject | None = None


@dataclass(frozen=True, kw_only=True)
class SavedAnswer:
    id: str
    title: str
    question: str
    lines: tuple[tuple[Sentence, ...], ...]  # each one sentence or a table's row, citing positions in `citations`
    citations: tuple[Evidence, ...]
    saved: date


@dataclass(frozen=True, kw_only=True)
class Binding:
    """What a review is about, with what it takes to find that in a later revision."""

    evidence: Evidence
    headings: tuple[str, ...] = ()
    closes: bool = False  # the quote ended its block without ending a sentence
    spared: tuple[tuple[str, ...], ...] = ()  # other headings under which the same words stood
    compatible: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Review:
    id: int
    claim: str
    verdict: Verdict
    reviewer: str
    at: datetime
    until: datetime | None
    note: str
    text: str  # what the claim said
    binding: Binding
    successor: int | None  # the correction that supersedes it
    inherited: bool  # it was made on the item that this one is a copy of


@dataclass(frozen=True, kw_only=True)
class Passage:
    """A searchable piece of a unit."""

    context: str
    pieces: tuple[Evidence, ...]
    steps: tuple[int, ...] = ()  # which pieces belong to a numbered list
    hints: str = ""  # keywords and aliases: matched, never shown

    @property
    def text(self) -> str:
        lines, speaker = [self.context], None
        for piece in self.pieces:
            author = piece.source.author if piece.source.kind == "message" else None
            lines.append(f"{author}: {piece.quote}" if author and author != speaker else piece.quote)
            speaker = author
        return "\n".join(lines)


@dataclass(frozen=True, kw_only=True)
class Extraction:
    """Everything that one unit yields."""

    subject: Subject | None
    claims: tuple[tuple[Claim, tuple[Mention, ...]], ...]
    passages: tuple[Passage, ...]
    people: frozenset[str] = frozenset()  # keys of names that belong to persons
    by_model: bool = False
    entities: tuple[Entity, ...] = ()
    rejects: tuple[Reject, ...] = ()
