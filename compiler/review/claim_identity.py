"""Computes claim ids, and finds a reviewed quote again after an edit.

An approval is bound to all that a claim says and its context. Any other review is bound to its quote.
"""

import hashlib
import json
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from compiler.chunk.passages import under_headings
from schema.derived import Claim, Entity, Evidence, Extraction, Provenance, ReviewAnchor
from schema.parsed_texts import ParsedText, Unit
from store.wiki.extractions import ClaimLabel
from text import sentences
from text.words import key_of, words

# A shorter quote means something else under another heading.
MIN_MOVABLE_WORDS = 4


def labels(unit: Unit, extraction: Extraction) -> Iterator[ClaimLabel]:
    claims, texts = (
        [claim for claim, _ in extraction.claims],
        {text.id: ReviewedText(text) for text in unit.parsed_texts},
    )
    for claim, identifier in zip(claims, claim_ids(claims, extraction.entities, texts), strict=True):
        yield ClaimLabel(id=identifier, risks=_risks(claim))


def description_labels(claims: Sequence[Claim]) -> Iterator[ClaimLabel]:
    for claim, identifier in zip(claims, claim_ids(claims, (), {}), strict=True):
        yield ClaimLabel(id=identifier, risks=_risks(claim))


def claim_ids(
    claims: Sequence[Claim],
    entities: Sequence[Entity],
    texts: Mapping[int, "ReviewedText"],
    original: Provenance | None = None,
) -> Iterator[str]:
    """Given the `original` of a copy, the ids that the copy's claims would have there."""
    worded = (entity for entity in entities if not entity.verbatim)
    subjects = {spot.position: entity.key for entity in worded for spot in entity.placements if spot.primary}
    seen: Counter[str] = Counter()
    for position, claim in enumerate(claims):
        source = claim.evidence.source
        if claim.evidence.picture:
            context: list[object] = [claim.evidence.picture.image, claim.headings]
        else:
            text, title, subject = texts[claim.evidence.parsed_text], source.title, subjects.get(position)
            # Its title may be only the name that the copy was given.
            if original and original.ts == source.ts and not text.parsed_text.document.title:
                title, subject = original.title, key_of(original.title) if subject == key_of(title) else subject
            above = [quote.quote for quote in text.lead_ins(claim.evidence)]
            context = [title, source.outdated, claim.headings, above, subject]
        quotes = [
            ((original if original and original.ts == quote.source.ts else quote.source).item, quote.quote)
            for quote in claim.quotes
        ]
        said = json.dumps([claim.text, quotes, context])
        seen[said] += 1
        yield hashlib.sha256(f"{said}{seen[said]}".encode()).hexdigest()[:32]


def _risks(claim: Claim) -> list[str]:
    signs = {
        "figure": sentences.has_figure(claim.text),
        "rule": sentences.has_rule(claim.text),
        "worded": bool(claim.wording),
        "picture": bool(claim.evidence.picture),
        "chat": claim.voice != "document",
    }
    return [name for name, present in signs.items() if present]


class ReviewedText:
    """Finds a reviewed quote again, in whichever revision of its item."""

    def __init__(self, parsed_text: ParsedText, descriptions: Sequence[Evidence] = ()) -> None:
        self.parsed_text, self._descriptions = parsed_text, descriptions

    def bind(self, evidence: Evidence, compatible: Sequence[str] = ()) -> ReviewAnchor:
        """Records what is needed to find this quote again in a later revision."""
        if evidence.picture:
            return ReviewAnchor(evidence=evidence, compatible=tuple(compatible))
        own, end = self._headings(evidence.start), evidence.start + len(evidence.quote)
        # "Meals are paid" ends a line here, and is another statement where "up to $50" follows.
        closes = evidence.quote[-1:] not in ".!?" and self.parsed_text.text[end : end + 1] in ("", "\n")
        others = {self._headings(match.start()) for match in self._matches(evidence.quote, closes=closes)} - {own}
        return ReviewAnchor(
            evidence=evidence,
            headings=own,
            closes=closes,
            spared=tuple(sorted(others)),
            compatible=tuple(compatible),
        )

    def locate(self, bound: ReviewAnchor) -> list[Evidence]:
        """Every place where a reviewed quote occurs in this text. That of a description follows its picture."""
        if picture := bound.evidence.picture:
            return [one for one in self._descriptions if one.picture and one.picture.image == picture.image]
        quote = bound.evidence.quote
        moves = len(words(quote)) >= MIN_MOVABLE_WORDS
        found = [
            self.parsed_text.cite(*match.span())
            for match in self._matches(quote, closes=bound.closes)
            if (above := self._headings(match.start())) == bound.headings or (moves and above not in bound.spared)
        ]
        return [bound.evidence, *found] if bound.evidence.parsed_text == self.parsed_text.id else found

    def sentences(self) -> Iterator[Evidence]:
        """Every sentence outside the headings, and then each picture's description as a whole."""
        chat = self.parsed_text.source.kind == "message"
        for offset, block, _ in under_headings(self.parsed_text):
            for start, end in sentences.sentences(block.text, chat=chat):
                yield self.parsed_text.cite(offset + start, offset + end, block.page)
        yield from self._descriptions

    def lead_ins(self, quote: Evidence) -> list[Evidence]:
        """The lines that introduce a list item. "You may never:" changes the meaning of every item below it."""
        if quote.picture or len(self.parsed_text.document.blocks) < 2:
            return []
        at = bisect_right(self._blocks, quote.start, key=lambda block: block[0].start)
        return self._blocks[at - 1][2] if at else []

    def hanging(self, places: Sequence[Evidence]) -> list[Evidence]:
        """The blocks that any of these quotes introduces."""
        return [block for block, _, above in self._blocks if any(e.overlaps(p) for e in above for p in places)]

    def _matches(self, quote: str, *, closes: bool) -> Iterator[re.Match[str]]:
        body = r"\s+".join(map(re.escape, quote.split()))
        end = "$" if closes else r"(?!(?<=[a-z0-9])[a-z0-9]|(?<=\d\.)\d)"
        return re.finditer(rf"(?m)(?<![A-Za-z0-9]){body}{end}", self.parsed_text.text)

    def _headings(self, position: int) -> tuple[str, ...]:
        at = bisect_right(self._blocks, position, key=lambda block: block[0].start)
        return self._blocks[at - 1][1] if at else ()

    @cached_property
    def _blocks(self) -> list[tuple[Evidence, tuple[str, ...], list[Evidence]]]:
        """Each block with its headings and its lead-ins. Of a run without lead-ins, only the first is listed."""
        found: list[tuple[Evidence, tuple[str, ...], list[Evidence]]] = []
        above: list[tuple[int, Evidence]] = []
        for offset, block, headings in under_headings(self.parsed_text):
            same = found and found[-1][1] == headings
            above = [lead_in for lead_in in above if same and lead_in[0] < block.level]
            whole = self.parsed_text.cite(offset, offset + len(block.text))
            if above or not same or found[-1][2]:
                found.append((whole, headings, [lead_in for _, lead_in in above]))
            if block.kind == "item":
                above.append((block.level, whole))
            elif block.text.endswith((":", "：")):
                start = max((start for start, _ in sentences.sentences(block.text)), default=0)
                above.append((block.level, self.parsed_text.cite(offset + start, offset + len(block.text))))
        return found
