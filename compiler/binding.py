"""What a review is bound to: an approval to all that a claim says and means, and any other to its quote."""

import hashlib
import json
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

from compiler import sentences
from compiler.passages import under_headings
from compiler.words import words
from schema.derived import Binding, Claim, Evidence, Extraction
from schema.renditions import Rendition, Unit
from store.derived import Label

# A shorter quote means something else under another heading.
DISTINCTIVE = 4


def labels(unit: Unit, extraction: Extraction) -> Iterator[Label]:
    subjects = {spot.position: each.key for each in extraction.entities for spot in each.placements if spot.primary}
    lead_ins = {} if unit.is_chat else _lead_ins(unit.renditions[0])
    seen: Counter[str] = Counter()
    for position, (claim, _) in enumerate(extraction.claims):
        source = claim.evidence.source
        meaning = [source.title, source.outdated, claim.headings, lead_ins.get(claim.block), subjects.get(position)]
        said = json.dumps([claim.text, [(each.source.item, each.quote) for each in claim.quotes], meaning])
        seen[said] += 1
        yield Label(id=hashlib.sha256(f"{said}{seen[said]}".encode()).hexdigest()[:32], risks=_risks(claim))


def _lead_ins(rendition: Rendition) -> dict[int, list[str]]:
    """For each block in a list, those that it hangs from: "You may not:" changes all below it."""
    found: dict[int, list[str]] = {}
    above: list[tuple[int, str]] = []
    for index, (_, block, _) in enumerate(under_headings(rendition)):
        above = [each for each in above if each[0] < block.level]
        found[index] = [text for _, text in above]
        above.append((block.level, block.text))
    return found


def _risks(claim: Claim) -> list[str]:
    signs = {
        "figure": sentences.has_figure(claim.text),
        "rule": sentences.has_rule(claim.text),
        "worded": bool(claim.wording),
        "chat": claim.voice != "document",
    }
    return [name for name, present in signs.items() if present]


class Text:
    """Finds a reviewed quote again, in whichever revision of its item."""

    def __init__(self, rendition: Rendition) -> None:
        self._rendition = rendition

    def bind(self, evidence: Evidence, text: str = "", compatible: Sequence[str] = ()) -> Binding:
        own, end = self._headings(evidence.start), evidence.start + len(evidence.quote)
        # "Meals are paid" ends a line here, and is another statement where "up to $50" follows.
        closes = evidence.quote[-1:] not in ".!?" and self._rendition.text[end : end + 1] in ("", "\n")
        others = {self._headings(each.start()) for each in self._matches(evidence.quote, closes=closes)} - {own}
        return Binding(
            evidence=evidence,
            text=text or evidence.quote,
            headings=own,
            closes=closes,
            spared=tuple(sorted(others)),
            compatible=tuple(compatible),
        )

    def locate(self, bound: Binding) -> list[Evidence]:
        quote = bound.evidence.quote
        moves = len(words(quote)) >= DISTINCTIVE
        found = [
            self._rendition.cite(*each.span())
            for each in self._matches(quote, closes=bound.closes)
            if (above := self._headings(each.start())) == bound.headings or (moves and above not in bound.spared)
        ]
        return [bound.evidence, *found] if bound.evidence.rendition == self._rendition.id else found

    def _matches(self, quote: str, *, closes: bool) -> Iterator[re.Match[str]]:
        body = r"\s+".join(map(re.escape, quote.split()))
        end = "$" if closes else r"(?!(?<=[a-z0-9])[a-z0-9]|(?<=\d\.)\d)"
        return re.finditer(rf"(?m)(?<![A-Za-z0-9]){body}{end}", self._rendition.text)

    def _headings(self, position: int) -> tuple[str, ...]:
        at = bisect_right(self._outline, position, key=lambda each: each[0])
        return self._outline[at - 1][1] if at else ()

    @cached_property
    def _outline(self) -> list[tuple[int, tuple[str, ...]]]:
        return [(offset, headings) for offset, _, headings in under_headings(self._rendition)]
