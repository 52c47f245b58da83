"""The extractive write step: chooses, merges and orders a page's statements."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from compiler import reconcile, sentences
from compiler.place import Catalog, Head
from compiler.subjects import is_address
from compiler.words import terms
from schema.derived import Claim, Evidence
from store.wiki import Filed, Remark

MOST_CITATIONS, MOST_PER_DOCUMENT = 5, 2
MOST = {"document": 12, "chat": 30, "link": 10}
_DEFINES = re.compile(r"\b(is|are) (a|an|the|our|where|how)\b|\b(stands for|means|refers to)\b")


@dataclass(kw_only=True)
class Statement:
    claim: Claim
    repeats: list[Evidence] = field(default_factory=list)
    disputes: list[Claim] = field(default_factory=list)
    home: Head | None = None  # for a statement gathered from another document, that one's page

    @property
    def evidence(self) -> list[Evidence]:
        """The first place that says it, and the last few."""
        return [self.claim.evidence, *self.repeats[1 - MOST_CITATIONS :]]


@dataclass(frozen=True, kw_only=True)
class Section:
    heading: str | None  # None: the main document, under its own headings
    style: Literal["document", "gathered"]
    statements: list[Statement]


@dataclass(frozen=True, kw_only=True)
class Page:
    head: Head
    summary: Statement
    sections: list[Section]
    restricted: list[Section]  # what this reader can see, but not the whole team
    wholly_restricted: bool
    related: list[Head]
    backlinks: list[Head]
    targets: dict[str, list[Head]]  # every key that was looked up, and where it leads


def write(catalog: Catalog, head: Head) -> Page:
    view, own = catalog.view, {each.unit for each in head.documents}
    remarks = sorted((each for each in view.remarks(head.keys) if each.unit not in own), key=lambda r: r.claim.order)
    referrers = view.subjects(referring_to=filter(is_address, head.keys)) if own else []
    inward = {(each.unit, each.subject.key) for each in referrers if not each.subject.redirect}
    inward |= {(each.unit, each.home) for each in remarks if each.home}
    outward = {key for each in head.documents for key in each.subject.refers}
    outward |= (view.mentioned_by(own) if own else set()) | {key for each in remarks for key in each.keys}
    targets = catalog.resolve({head.key, *outward, *(key for _, key in inward)})
    homes = {unit: page for unit, key in inward for page in targets[key] if unit in {d.unit for d in page.documents}}

    writer = _Writer(catalog, head, homes)
    sections = writer.sections([d for d in head.documents if d.shared], [r for r in remarks if r.shared])
    narrower = writer.sections([d for d in head.documents if not d.shared], [r for r in remarks if not r.shared])
    wholly_restricted = not sections
    if wholly_restricted:
        sections, narrower = narrower, []
    summary = _take_summary(head, sections)
    return Page(
        head=head,
        summary=summary,
        sections=[section for section in sections if section.statements],
        restricted=narrower,
        wholly_restricted=wholly_restricted,
        related=_others(head, (page for key in {head.key, *outward} for page in targets[key])),
        backlinks=_others(head, homes.values()),
        targets=targets,
    )


class _Writer:
    """Remembers what the page has said, so that it says nothing twice."""

    def __init__(self, catalog: Catalog, head: Head, homes: dict[int, Head]) -> None:
        self.catalog, self.head, self.homes = catalog, head, homes
        self.said: dict[tuple[object, ...], Statement] = {}
        self.closed: set[tuple[object, ...]] = set()
        self.shown: list[Statement] = []

    def sections(self, documents: Sequence[Filed], remarks: Sequence[Remark]) -> list[Section]:
        first = len(self.shown)
        sections = []
        for each in documents:
            statements = [new for claim in self.catalog.view.claims(each.unit) if (new := self._add(claim))]
            heading = None if each is self.head.documents[0] else f"From {each.subject.source.path}"
            sections.append(Section(heading=heading, style="document", statements=statements))
            self.shown += statements
        headings = {
            "document": "From other sources" if self.head.documents else "Key facts",
            "chat": "From chat",
            "link": "Links shared",
        }
        for voice, heading in headings.items():
            statements = self._gather([each for each in remarks if _voice(each.claim) == voice], MOST[voice])
            sections.append(Section(heading=heading, style="gathered", statements=statements))
            self.shown += statements
        self._mark_disputes(first)
        # What is narrower must not show, even as a footnote, beside what the whole team reads.
        self.closed = set(self.said)
        return [section for section in sections if section.statements]

    def _add(self, claim: Claim) -> Statement | None:
        """A new statement, or None if the claim only repeats one."""
        # A fragment means what its place says, so it merges only with the same place in another copy.
        scope = () if claim.portable else (claim.headings, claim.block)
        identity = (
            *scope,
            *reconcile.wording(claim.text),
            *(link.url for link in claim.links if claim.kind == "link"),
        )
        earlier = self.said.get(identity)
        if earlier is None or _in_another_section(earlier.claim, claim):
            self.said[identity] = Statement(claim=claim)
            return self.said[identity]
        if identity not in self.closed:
            earlier.repeats.append(claim.evidence)
        return None

    def _gather(self, remarks: Sequence[Remark], limit: int) -> list[Statement]:
        fresh = [(remark, new) for remark in remarks if (new := self._add(remark.claim))]
        # Stable, and reversed first, so that among equals the latest chat stays.
        ranked = sorted(fresh[::-1], key=lambda pair: -self._worth(*pair))
        taken: Counter[int] = Counter()
        chosen = []
        for remark, statement in ranked:
            taken[remark.unit] += 1
            statement.home = self.homes.get(remark.unit)
            if not remark.home or taken[remark.unit] <= MOST_PER_DOCUMENT:
                chosen.append(statement)
        return sorted(chosen[:limit], key=lambda statement: statement.claim.order)

    def _worth(self, remark: Remark, statement: Statement) -> float:
        text = remark.claim.text
        defines = remark.weight == 3 and _defines(self.head, text)
        specific = sentences.has_figure(text) + 0.5 * sentences.has_rule(text)
        outdated = remark.claim.evidence.source.outdated
        return remark.weight + 3 * defines + specific + min(len(statement.repeats), 2) - 2 * outdated

    def _mark_disputes(self, first: int) -> None:
        comparable = [
            (at, each) for at, each in enumerate(self.shown) if each.claim.portable and each.claim.kind != "row"
        ]
        for at, later in comparable:
            for before, earlier in comparable:
                if before >= at or at < first:
                    break
                apart = earlier.claim.evidence.source.item != later.claim.evidence.source.item
                if apart and reconcile.conflict(earlier.claim.text, later.claim.text):
                    later.disputes.append(earlier.claim)
                    if before >= first:
                        earlier.disputes.append(later.claim)


def _in_another_section(earlier: Claim, claim: Claim) -> bool:
    """Under another heading of the same document, the same words have another scope."""
    return earlier.evidence.rendition == claim.evidence.rendition and earlier.headings != claim.headings


def _voice(claim: Claim) -> str:
    return "document" if claim.evidence.source.kind == "file" else "link" if claim.kind == "link" else "chat"


def _defines(head: Head, text: str) -> bool:
    match = _DEFINES.search(text[:120]) or re.search(r" [-–—] ", text[:80])
    subject = terms(re.sub(r"\(.*?\)", "", text[: match.start()])) if match else []
    return any(subject and "".join(subject) == "".join(terms(name)) for name in (head.title, *head.aliases))


def _take_summary(head: Head, sections: list[Section]) -> Statement:
    """Moves the statement that best introduces the subject to the top."""
    if sections[0].style == "gathered":
        pool = [(section, each) for section in sections for each in section.statements if each.claim.kind != "link"]
        section, best = max(
            pool or [(sections[0], sections[0].statements[0])],
            key=lambda pair: (
                _defines(head, pair[1].claim.text),
                len(pair[1].repeats),
                _opens_with(head, pair[1]),
            ),
        )
        section.statements.remove(best)
        return best
    statements = sections[0].statements
    prose = [each for each in statements[:8] if each.claim.kind == "statement" and each.claim.level == 0]
    standing = [each for each in prose if each.claim.portable]
    best = next(
        iter([each for each in standing if _defines(head, each.claim.text)] or standing or prose),
        statements[0],
    )
    # Taken out of the middle of a section, it would leave a gap there.
    if best is statements[0] and best.claim.portable and best.claim.kind == "statement":
        statements.remove(best)
    return best


def _opens_with(head: Head, statement: Statement) -> bool:
    return "".join(terms(statement.claim.text)).startswith("".join(terms(head.title)))


def _others(head: Head, pages: Iterable[Head]) -> list[Head]:
    distinct = {page.slug: page for page in pages if page.slug != head.slug}
    return sorted(distinct.values(), key=lambda page: (page.title.casefold(), page.slug))
