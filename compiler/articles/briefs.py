"""Chooses and lays out the claims that a model gets for one page."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import accumulate, groupby, zip_longest

from compiler.link import timing
from compiler.llm.instructions import described
from compiler.pages.page_structure import AssembledPage, Outline, PageMeta, Statement
from compiler.verify.evidence import EvidenceEntry
from inference.llm.prompts import one_line
from inference.llm.tokens import estimate
from schema.conventions import Conventions
from schema.derived import OVERVIEW_KEY, Claim, Evidence, Reference
from store.wiki.wiki_reader import WikiReader
from text import sentences
from text.words import spaced

# The claims, besides its own document's, that make a page worth writing: from several sources, from one conversation,
# and from documents alone, whose sentences read well enough as quotes. Any change or dispute does too.
MIN_FROM_SEVERAL, MIN_FROM_ONE, MIN_FROM_DOCUMENTS, MIN_DOCUMENTS = 3, 5, 6, 3
# Tokens of claims in one prompt. More would make a page that nobody reads to its end.
MAX_TOKENS = 5000
# An overview leaves details to its pages.
OVERVIEW_TOKENS, OVERVIEW_TOKENS_PER_PAGE = 600, 70
# Tokens of a document that are shown besides the sentences that other sources touch.
DOCUMENT_TOKENS = 900
_CHANGE_NOTES = {
    "replaced": "replaced by",
    "coming": "to be changed by",
    "amended": "changed in part by",
    "exception": "has an exception in",
}
_TEAM_QUESTION = "What does this team or company do, who does what, and what is it working on now?"


@dataclass(frozen=True, kw_only=True)
class BriefClaim:
    at: Reference
    claim: Claim
    state: str = ""  # how it stands today, by its own dates
    relations: tuple[tuple[str, Reference], ...] = ()  # a note for each claim that bears on it
    replaced_by: Claim | None = None
    page: str = ""  # in an overview, the title of the page that it comes from
    renamed: tuple[tuple[str, PageMeta], ...] = ()  # each former name that it uses, with the page that had it

    @property
    def is_current(self) -> bool:
        return not self.replaced_by and self.state not in (timing.COMING, timing.ENDED)

    @property
    def place(self) -> str:
        source = self.claim.evidence.source
        return " › ".join(dict.fromkeys([source.title, *(self.claim.headings if source.kind == "file" else ())]))

    @property
    def new_names(self) -> str:
        return "; ".join(f"{former} is now called {page.name}" for former, page in self.renamed)

    @property
    def units(self) -> set[int]:
        return {self.at[0]}.union(*(naming_units(page) for _, page in self.renamed))

    @property
    def size(self) -> int:
        return estimate(self.claim.text) + 12


@dataclass(frozen=True, kw_only=True)
class Brief:
    title: str
    header: Sequence[str]
    claims: Sequence[BriefClaim]  # the most needed first
    headings: Sequence[str] = ()  # the schema's own, which need no check
    pages: Sequence[PageMeta] = ()  # whose titles it holds
    header_units: Set[int] = frozenset()  # of the documents that its header names
    max_tokens: int = MAX_TOKENS

    @cached_property
    def digest(self) -> str:
        said = [
            (one.claim.text, one.place, one.state, one.new_names, [note for note, _ in one.relations])
            for one in self.fitted()
        ]
        return hashlib.sha256(json.dumps([self.header, said]).encode()).hexdigest()[:32]

    @property
    def units(self) -> set[int]:
        return set(self.header_units).union(*(one.units for one in self.claims), *map(naming_units, self.pages))

    def fitted(self, max_tokens: int = MAX_TOKENS, *, in_order: bool = True) -> list[BriefClaim]:
        """As many claims as fit, in their sources' order. None comes without those that change or dispute it."""
        known, chosen, size = {one.at: one for one in self.claims}, dict[Reference, BriefClaim](), 0
        for first in self.claims:
            group, waiting = dict[Reference, BriefClaim](), [first.at]
            for at in waiting:
                if at not in chosen and at not in group and at in known:
                    group[at] = known[at]
                    waiting += [other for _, other in known[at].relations]
            added = sum(one.size for one in group.values())
            if known.keys() >= set(waiting) and size + added <= min(max_tokens, self.max_tokens):
                chosen, size = chosen | group, size + added
        found = list(chosen.values())
        return sorted(found, key=lambda one: (one.page, one.claim.order, one.at[1])) if in_order else found


def naming_units(meta: PageMeta) -> set[int]:
    """The units that a page's title and other names come from."""
    named = [stored for stored in meta.entities if stored.shared]
    renames = {(stored.entity.name, stored.entity.former): stored for stored in reversed(named) if stored.entity.former}
    first = {stored.at[0] for stored in (*named[:1], *renames.values())}
    return first | {one.unit for one in meta.documents if one.shared}


def renames(view: WikiReader, brief: Brief) -> dict[str, tuple[Evidence, ...]]:
    """For each new name that the writer is told to use, the quotes that tie it to the former one."""
    found = {}
    for former, page in {
        (name, page.slug): (name, page) for one in brief.claims for name, page in one.renamed
    }.values():
        units = naming_units(page) & {stored.at[0] for stored in page.entities if former in stored.entity.former}
        said = sorted((stored.claim for stored in view.claims_in(units)), key=lambda claim: claim.order)
        if telling := next((claim for claim in said if has_name(claim.text, former)), None):
            found[page.name] = telling.quotes
    return found


def has_name(text: str, name: str) -> bool:
    return spaced(name) in spaced(text)


def _former_names(meta: PageMeta) -> list[str]:
    units = naming_units(meta)
    return sorted({name for stored in meta.entities if stored.at[0] in units for name in stored.entity.former})


def _renamed(claim: Claim, pages: Iterable[PageMeta]) -> tuple[tuple[str, PageMeta], ...]:
    said = f"{claim.evidence.source.title} {claim.text}"
    unsaid = {page.slug: page for page in pages if not has_name(said, page.name)}.values()
    return tuple((name, page) for page in unsaid for name in _former_names(page) if has_name(said, name))


def of_page(page: AssembledPage, conventions: Conventions, day: date) -> Brief | None:
    """None unless a model could add something. `page` must be as the whole team reads it."""
    meta, outline = page.meta, page.outline
    if not outline or not (meta.entities or page.directory):
        return None
    claims = _by_need(meta, outline, day)
    template, is_team = conventions.template(meta.type), meta.key == OVERVIEW_KEY
    if is_team:
        listed_claims = [
            BriefClaim(
                at=said.at,
                claim=said.claim,
                state=timing.state(said.claim, day),
                page=listed.name,
                renamed=_renamed(said.claim, [listed]),
            )
            for _, listed, said in page.directory
        ]
        of_pages = [list(own) for _, own in groupby(listed_claims, lambda one: one.page)]
        claims = [*claims, *_in_turn(of_pages)]
    if not _is_worth_writing(claims, {document.main.unit for document in outline.documents[:1]}):
        return None
    header = [f"Page: {meta.name}", f"Type: {meta.type}. {described(template)}"]
    if former := _former_names(meta):
        header.append(f"Formerly called: {', '.join(former)}")
    header += [f"Shown whole on the page: {document.main.source.title}" for document in outline.documents]
    return Brief(
        title=meta.name,
        header=[*header, *([f"Question: {_TEAM_QUESTION}"] if is_team else [])],
        claims=_distinct(claims),
        headings=list(template.own_sections),
        pages=[meta, *(listed for _, listed, _ in page.directory)],
        header_units={document.main.unit for document in outline.documents},
        max_tokens=_overview_tokens(len(outline.named)) if is_team else MAX_TOKENS,
    )


def of_area(title: str, question: str, pages: Sequence[AssembledPage], day: date) -> Brief:
    return Brief(
        title=title,
        header=[f"Page: {title}", "Type: an overview of the pages whose claims follow.", f"Question: {question}"],
        claims=_distinct(_in_turn([_highlights(page, day) for page in pages])),
        pages=[page.meta for page in pages],
        max_tokens=_overview_tokens(len(pages)),
    )


def _is_worth_writing(claims: Sequence[BriefClaim], main: Set[int]) -> bool:
    others, sources = [one for one in claims if one.at[0] not in main], {one.at[0] for one in claims}
    if len(sources) > 1 and any(one.relations for one in claims):
        return True
    if all(one.claim.voice == "document" for one in others):
        return len(sources) >= MIN_DOCUMENTS and len(others) >= MIN_FROM_DOCUMENTS
    return len(others) >= (MIN_FROM_SEVERAL if len(sources) > 1 else MIN_FROM_ONE)


def _overview_tokens(pages: int) -> int:
    return min(OVERVIEW_TOKENS + OVERVIEW_TOKENS_PER_PAGE * pages, MAX_TOKENS)


def _in_turn(ranked: Sequence[Sequence[BriefClaim]]) -> list[BriefClaim]:
    """Each page gives its best claim before any gives a second."""
    return [one for same_rank in zip_longest(*ranked) for one in same_rank if one]


def _distinct(claims: Sequence[BriefClaim]) -> list[BriefClaim]:
    found: dict[Reference, BriefClaim] = {}
    return [found.setdefault(one.at, one) for one in claims if one.at not in found]


def _claims(meta: PageMeta, outline: Outline, day: date, page: str = "") -> Iterator[tuple[Statement, BriefClaim]]:
    disputing = {side: dispute.sides for dispute in outline.disputes() for side in dispute.sides}
    for statement in (statement for statement in outline.all_statements() if not statement.verbatim):
        relations = [(_CHANGE_NOTES[change.kind], change.at) for change in statement.changes]
        relations += [("disputed by", side.at) for side in disputing.get(statement, ()) if side is not statement]
        replaced = next((change.by.claim for change in statement.changes if change.kind == "replaced"), None)
        claim, state = statement.claim, timing.state(statement.claim, day)
        yield (
            statement,
            BriefClaim(
                at=statement.at,
                claim=claim,
                state=state,
                relations=tuple(relations),
                replaced_by=replaced,
                renamed=_renamed(claim, [meta, *statement.names]),
                page=page,
            ),
        )


def _by_need(meta: PageMeta, outline: Outline, day: date) -> list[BriefClaim]:
    """Changes and disputes, the documents' openings and figures, and then the latest of the rest."""
    touched, shown, others = list[BriefClaim](), list[BriefClaim](), list[BriefClaim]()
    for statement, claim in _claims(meta, outline, day):
        (touched if claim.relations else shown if statement.in_document else others).append(claim)
    shown.sort(key=lambda one: (one.at[1] > 2 and not sentences.has_figure(one.claim.text), one.at[1]))
    sizes = accumulate(one.size for one in shown)
    opening = [one for one, size in zip(shown, sizes, strict=True) if size <= DOCUMENT_TOKENS]
    touched.sort(key=_recency, reverse=True)
    return [*touched, *opening, *sorted(others, key=_recency, reverse=True)]


def _highlights(page: AssembledPage, day: date) -> list[BriefClaim]:
    """What holds now: how the page opens, what has changed, and then its figures, the latest first."""
    if not page.outline:
        return []
    found = [pair for pair in _claims(page.meta, page.outline, day, page.meta.name) if not pair[1].replaced_by]
    changing = {change.at for statement in page.outline.all_statements() for change in statement.changes}
    found.sort(key=lambda pair: (pair[1].claim.order, pair[1].at[1]))
    found.sort(key=lambda pair: pair[1].claim.said or date.min, reverse=True)
    lead = page.outline.lead[:1]
    found.sort(key=lambda p: (p[0] not in lead, p[1].at not in changing, not sentences.has_figure(p[1].claim.text)))
    return [claim for _, claim in found if claim.state != timing.ENDED and claim.claim.kind != "code"]


def _recency(one: BriefClaim) -> tuple[object, ...]:
    return one.claim.said or date.min, one.claim.order, one.at[1]


def evidence(claims: Sequence[BriefClaim]) -> dict[int, EvidenceEntry]:
    """By their numbers in the prompt."""
    found, lead_in = {}, ""
    for number, one in enumerate(claims, 1):
        claim = one.claim
        is_beside = number > 1 and claims[number - 2].at == (one.at[0], one.at[1] - 1)
        lead_in = lead_in if is_beside and claim.level else ""
        page = f"filed on the page {one.page}" if one.page not in one.place else ""
        found[number] = EvidenceEntry(
            text=claim.text,
            quotes=claim.quotes,
            place="; ".join(filter(None, [one.place, page, one.new_names])),
            kind=claim.kind if claim.kind == "item" or claim.kind == "row" or claim.kind == "code" else "sentence",
            lead_in=lead_in,
            block=claim.block,
            level=claim.level,
            number=claim.number,
            links=claim.links,
            cells=claim.cells,
            superseded_by=(one.replaced_by.evidence,) if one.replaced_by else (),
            note=one.state,
        )
        lead_in = claim.text if claim.text.endswith((":", "：")) else lead_in
    return found


def prompt(brief: Brief, claims: Sequence[BriefClaim]) -> str:
    numbers = {one.at: number for number, one in enumerate(claims, 1)}
    lines = [*brief.header]
    for page, of_page in groupby(claims, lambda one: one.page):
        lines += ["", f"# From the page {page}"] if page else []
        for heading, group in groupby(of_page, _heading):
            lines += [f"## {heading}", *(_line(one, numbers) for one in group)]
    return "\n".join(map(one_line, lines))


def _heading(one: BriefClaim) -> str:
    return f"{one.place} ({one.claim.said or 'undated'})"


def _line(one: BriefClaim, numbers: Mapping[Reference, int]) -> str:
    notes = [
        *filter(None, [one.state, one.new_names and f"use the new name: {one.new_names}"]),
        *(f"{note} {numbers[other]}" for note, other in one.relations),
    ]
    source, claim = one.claim.evidence.source, one.claim
    said = f"{source.author or 'Someone'}: " if source.kind == "message" else "- " if claim.kind == "item" else ""
    return f"[{numbers[one.at]}] " + (f"({'; '.join(notes)}) " if notes else "") + said + claim.text
