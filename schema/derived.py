"""Records that the compiler derives from revisions. All but reviews and saved answers can be regenerated."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date, datetime
from enum import IntEnum
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, with_config

from schema.documents import Cell, DescribedPicture, Hyperlink
from schema.events import ItemKind

ClaimKind = Literal["statement", "item", "row", "code", "link"]
DefinitionKind = Literal["acronym", "former", "alias", "term"]
Opening = Literal["paragraph", "heading", "bullet", "step", "table"]  # what a sentence begins
PageType = str  # the name of a template
ChangeKind = Literal["replaced", "coming", "amended", "exception", "disputed"]
CHANGE_LABELS: dict[ChangeKind, str] = {
    "replaced": "Overtaken",
    "coming": "Coming change",
    "amended": "Changed in part",
    "exception": "Temporary exception",
    "disputed": "Sources disagree",
}
ChangeVerdict = Literal["confirm", "dispute", "undo"]  # of a document's owner
DocumentStatus = Literal["draft", "replaced"]
Relation = Literal[
    "same", "different", "conflicts", "unrelated",
    "corrects", "corrected", "amends", "amended", "excepts", "excepted", "adds", "added", "part", "whole",
]  # fmt: skip
# A link is stored from the unit that arrived later, so each relation that has a direction has two names.
REVERSED: dict[Relation, Relation] = {
    "corrects": "corrected",
    "amends": "amended",
    "excepts": "excepted",
    "adds": "added",
    "part": "whole",
}
Reference = tuple[int, int]  # a unit, and the position of one of its claims or entities
Verdict = Literal["approve", "reject", "flag", "reopen", "reconcile", "supersede"]
ClaimState = Literal["unreviewed", "approved", "flagged", "lapsed", "rejected", "superseded"]
Voice = Literal["document", "chat", "link"]
OVERVIEW, OVERVIEW_KEY = "Team overview", "teamoverview"
FOLDERS = "folders/"
# An alias is the name that a field has in stored JSON.
STORED_NAMES = ConfigDict(serialize_by_alias=True, validate_by_name=True)


class MentionWeight(IntEnum):
    """How much a claim is about a phrase."""

    NEARBY = 0  # it was said in a channel of that name, or begins with the phrase
    PASSING = 1
    CONTEXT = 2  # its heading, link or thread names it
    SUBJECT = 3
    DECLARED = 4  # it says what the thing is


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
    """A quote, with its source and its offset (`start`) in the parsed text."""

    source: Provenance
    parsed_text: Annotated[int, Field(alias="rendition")]
    start: int
    quote: str
    page: int | None = None
    is_quoted_mail: bool = False  # from an older message that the file quotes, whose author and date are in `source`
    reworded: bool = False  # a page cites it for a sentence that no reviewer has read, so it carries no approval
    picture: DescribedPicture | None = None  # set if the quote is a model's description. `start` is then past the text

    @property
    def fragment(self) -> str:
        """The URL fragment that opens a file at the quote's page."""
        return f"#page={self.page}" if self.page else ""

    @property
    def mark(self) -> str:
        """A hash of the item and the quote, which stays the same across revisions."""
        return hashlib.sha256(f"{self.source.item}{self.quote}".encode()).hexdigest()[:32]

    def starts_in(self, other: "Evidence") -> bool:
        return self.parsed_text == other.parsed_text and 0 <= self.start - other.start < len(other.quote)

    def covers(self, other: "Evidence") -> bool:
        return other.starts_in(self) and other.start + len(other.quote) <= self.start + len(self.quote)

    def overlaps(self, other: "Evidence") -> bool:
        return self.starts_in(other) or other.starts_in(self)


@dataclass(frozen=True, kw_only=True)
class Claim:
    """One statement, with the quotes that support it."""

    evidence: Evidence
    kind: ClaimKind
    headings: tuple[str, ...] = ()
    block: int = 0  # claims of one block form one paragraph
    level: int = 0
    number: int | None = None
    links: tuple[Hyperlink, ...] = ()  # to a web address, or to a document's address key
    cells: tuple[Cell, ...] = ()
    portable: bool = False  # it still makes sense without the text around it
    # The following fields are set only when a model extracted the claim.
    wording: str = ""  # its sentence, where that is not the quote itself
    support: tuple[Evidence, ...] = ()  # further quotes
    effective: date | None = None  # when it happened or is to happen, if the quotes say
    starts: date | None = None  # the first day on which it holds
    ends: date | None = None  # and the last
    corrects: bool = False  # it says that something stated earlier no longer holds
    revised: bool = False  # the file's previous revision did not say it
    # Hashes of the quotes that a reviewer found not to conflict with this claim.
    compatible: tuple[str, ...] = ()
    # the parts of its quote that still hold, if the rest was rejected or superseded
    remainder: tuple[Evidence, ...] = ()

    def is_reconciled(self, other: "Claim") -> bool:
        return other.evidence.mark in self.compatible

    def remaining(self) -> "Claim | None":
        """A claim made of the parts that still hold, in the source's own words."""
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
        """The latest date among the sources of its quotes."""
        return max((quote.source.dated for quote in self.quotes if quote.source.dated), default=None)

    @property
    def voice(self) -> Voice:
        return "document" if self.evidence.source.kind == "file" else "link" if self.kind == "link" else "chat"

    @property
    def order(self) -> tuple[str, str, str, int]:
        """A sort key that depends only on content, so that the order of arrival never shows."""
        source = self.evidence.source
        return source.ts or "", source.path, source.url, self.evidence.start


@dataclass(frozen=True, kw_only=True)
class Mention:
    """A phrase that a claim may be about. Whether it names a page depends on the reader."""

    key: str
    name: str
    weight: MentionWeight
    named: bool  # it is written like a proper name


@dataclass(frozen=True, kw_only=True)
class Filing:
    """Where in its wiki's areas a document or a page is listed."""

    path: str  # slugs, each followed by a slash. A document's begins with `FOLDERS`, and then names its source
    names: tuple[str, ...] = ()  # of the folders, as their source spells them
    is_index: bool = False  # it describes its folder, as a README does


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
    ancestors: tuple[str, ...] = ()  # the titles of the pages or folders above it, from the top of its source down
    former_names: tuple[str, ...] = ()  # with an export's ids or prefixes. Their slugs still lead to its page
    filing: Filing = Filing(path=FOLDERS)
    description: str = ""  # as the document states it
    resembles: PageType | None = None  # the type that its wording suggests. It is never shown, but draft rules cover it


@dataclass(frozen=True, kw_only=True)
class Placement:
    """Where one claim of a document or thread goes on an entity's page."""

    position: int
    section: str | None = None  # a heading of the template
    primary: bool = False  # it is about this entity above all
    said: date | None = None  # in chat, whose threads span days


@dataclass(frozen=True, kw_only=True)
class Sentence:
    """A sentence that a model wrote, with the positions of the claims that support it."""

    text: str
    claims: tuple[int, ...]
    # With None, it continues the list item before it if `level` is set, or else the paragraph or the table.
    opens: Opening | None = None
    level: int = 0  # its depth in a list, from 1
    number: int | None = None  # a step's number
    links: tuple[Hyperlink, ...] = ()
    concluded: bool = False  # it follows from its evidence, which does not state it
    quoted: bool = False  # the source's own words, in place of a sentence that failed its check
    working: tuple[str, ...] = ()  # the calculations behind its figures


@dataclass(frozen=True, kw_only=True)
class Entity:
    """A subject that a model found in one document or thread. Entities that are the same thing share a page."""

    source: Provenance
    key: str
    name: str
    type: PageType
    description: str  # distinguishes it from others of the same name; never shown
    aliases: tuple[str, ...] = ()
    former: tuple[str, ...] = ()  # those of the aliases that it was renamed from
    keys: tuple[str, ...]  # of its names, and of its document's addresses
    handles: tuple[str, ...] = ()  # parts and initials of its names, used to find merge candidates
    main: bool = False  # what its document is about
    aside: bool = False  # its document is about another subject, whose page holds all its claims
    refers: tuple[str, ...] = ()  # the address keys that its document links to
    placements: tuple[Placement, ...] = ()
    verbatim: bool = False  # its claims are a document's own sentences, whichever subject they are filed under
    # The following fields are set only if it is what its document is about.
    lead: tuple[Sentence, ...] = ()  # citing the positions of the document's claims
    status: tuple[DocumentStatus, int] | None = None  # with the position of the claim that says so


@dataclass(frozen=True, kw_only=True)
class Link:
    """How two claims relate. Readers never get `unrelated`, nor the second names in `REVERSED`."""

    one: Reference
    other: Reference
    relation: Relation


@dataclass(frozen=True, kw_only=True)
class RejectedText:
    """Something that a model proposed and the checker rejected."""

    text: str
    quotes: tuple[str, ...]
    reason: str


@dataclass(frozen=True, kw_only=True)
class Fact:
    """A row of a page's fact box."""

    label: str
    value: Sentence
    day: date | None = None
    is_start: bool = False  # it has held since that day. Otherwise a source said it then


@dataclass(frozen=True, kw_only=True)
class Article:
    """What a model wrote for a page, as far as it passed the check. Its sentences cite positions in `citations`."""

    title: str
    lead: tuple[tuple[Sentence, ...], ...] = ()  # each one sentence or a table's row
    facts: tuple[Fact, ...] = ()
    body: tuple[tuple[Sentence, ...], ...] = ()
    citations: tuple[Evidence, ...] = ()
    rejects: tuple[RejectedText, ...] = ()
    pages: tuple[tuple[str, str], ...] = ()  # for an overview, the key and the slug of each page that it covers
    # What the page had when it was written.
    parsed_texts: frozenset[int] = frozenset()  # behind its prompts
    withheld: str = ""  # a hash of what reviews kept back of those
    known: frozenset[str] = frozenset()  # the marks of the page's quotes
    changes: frozenset[str] = frozenset()  # hashes of the changes and disputes among its claims
    digest: str = ""  # of all that the model could have been shown
    style: str = ""  # a hash of the models and conventions
    expires: date | None = None  # the next day on which one of its claims begins, ends or is past


@dataclass(frozen=True, kw_only=True)
class SavedAnswer:
    id: str
    title: str
    question: str
    lines: tuple[tuple[Sentence, ...], ...]  # each one sentence or a table's row, citing positions in `citations`
    citations: tuple[Evidence, ...]
    saved: date


@dataclass(frozen=True, kw_only=True)
class ReviewAnchor:
    """The quote that a review is about, with the context needed to find it in a later revision."""

    evidence: Evidence
    headings: tuple[str, ...] = ()
    closes: bool = False  # the quote ended its block without ending a sentence
    spared: tuple[tuple[str, ...], ...] = ()  # other headings under which the same words appeared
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
    binding: ReviewAnchor
    successor: int | None  # the correction that supersedes it
    inherited: bool  # it was made on the item that this one is a copy of


@dataclass(frozen=True, kw_only=True)
class Passage:
    """A piece of a document or thread that search can return."""

    context: str
    pieces: tuple[Evidence, ...]
    steps: tuple[int, ...] = ()  # which pieces belong to a numbered list
    rows: tuple[int, ...] = ()  # the offsets of the pieces that are rows of a table
    clauses: tuple[tuple[int, str], ...] = ()  # the offset of each piece of a numbered clause, with that number
    names: str = ""  # other names of its document, and of whom that is about: matched, never shown
    hints: str = ""  # the document's keywords: matched, never shown
    questions: tuple[str, ...] = ()  # that a model says it answers: matched, never shown

    @property
    def text(self) -> str:
        lines, speaker = [self.context], None
        for piece in self.pieces:
            author = piece.source.author if piece.source.kind == "message" else None
            lines.append(f"{author}: {piece.quote}" if author and author != speaker else piece.quote)
            speaker = author
        return "\n".join(lines)


@dataclass(frozen=True, kw_only=True)
class Definition:
    """What a source says that a name means."""

    kind: DefinitionKind
    name: str  # the acronym, former name, alias or term
    meaning: str  # the long form, the name in use, or a term's explanation
    evidence: Evidence


@dataclass(frozen=True, kw_only=True)
class Extraction:
    """Everything that is extracted from one document or thread."""

    subject: Subject | None
    claims: tuple[tuple[Claim, tuple[Mention, ...]], ...]
    passages: Iterable[Passage]
    people: frozenset[str] = frozenset()  # keys of names that belong to persons
    entities: tuple[Entity, ...] = ()
    rejects: tuple[RejectedText, ...] = ()


def is_address(key: str) -> bool:
    """Whether a page's key, or a link's target, stands for a document's place in its source."""
    return key.startswith("@")
