"""Places a document's citation marks: one after each run of its text, and others only where there is more to tell."""

from bisect import bisect_right
from typing import NamedTuple

from compiler.pages.page_structure import IncludedDocument, Outline, ShownBlock
from compiler.render.statements import StatementLayout
from schema.derived import CHANGE_LABELS, Evidence
from text import spans


class _Mark(NamedTuple):
    offset: int
    cited: tuple[Evidence, ...]
    label: str = ""


class DocumentCitations:
    def __init__(self, layout: StatementLayout, outline: Outline, document: IncludedDocument) -> None:
        self._layout, self._document = layout, document
        claims = [claim for claim in document.claims if document.holds(claim)]
        # An approval is of one claim, so it cannot be shown on a longer run.
        alone = [claim for claim in claims if layout.page.cites_each_claim or claim.evidence in layout.approved]
        quotes = [quote for claim in alone for quote in claim.quotes]
        marks = [_Mark(_end(quote), (quote,)) for quote in quotes]
        marks += [_Mark(_end(run), (run,)) for run in document.runs if not (quotes and self._is_cited(run, quotes))]
        own = {other.main.source.item for other in outline.documents}
        for statement in (statement for statement in outline.statements() if document.holds(statement.claim)):
            # Documents share stock sentences. That confirms nothing, unless a model filed both on this page.
            others = [
                quote for quote in statement.evidence[len(statement.claim.quotes) :] if quote.source.item not in own
            ]
            others = [quote for quote in others if quote.source.kind == "message" or not statement.verbatim]
            marks += [_Mark(_end(statement.claim.evidence), tuple(others))] if others else []
        for dispute in outline.disputes():
            for side in dispute.sides:
                others = [other.claim.evidence for other in dispute.sides if other is not side]
                places = (quote for quote in (side.claim.evidence, *side.repeats) if document.shows(quote))
                marks += [_Mark(_end(quote), tuple(others[:3]), "Sources disagree") for quote in places]
        for old in (old for old in outline.overtaken if document.holds(old.claim)):
            end = _end(old.claim.evidence)
            marks += [_Mark(end, (change.by.claim.evidence,), CHANGE_LABELS[change.kind]) for change in old.changes]
        self._marks = sorted(marks, key=lambda mark: mark.offset)
        self._offsets = [mark.offset for mark in self._marks]
        self._placed = 0
        layout.places |= {claim.evidence: claim.headings for claim in alone}
        starts = [shown.start for shown in document.blocks]
        for run in document.runs:
            layout.places.setdefault(run, document.blocks[max(bisect_right(starts, run.start) - 1, 0)].headings or ())

    def marks(self, shown: ShownBlock) -> dict[int, str]:
        """By the offset in the block. Ask for each block in turn, because a mark gets its number here."""
        is_last, end = shown is self._document.blocks[-1], shown.spans[-1][1]
        # Text that a copy only repeats is not shown, and its marks go to the next text that is.
        due = self._marks[
            self._placed : None if is_last else bisect_right(self._offsets, shown.start + len(shown.block.text))
        ]
        if not due or (shown.is_label and not is_last):
            return {}
        self._placed += len(due)
        found: dict[int, list[str]] = {}
        for mark in due:
            at = mark.offset - shown.start
            at = at if any(a < at <= b for a, b in shown.spans) else end
            numbers = [self._layout.mark(quote) for quote in mark.cited]
            found.setdefault(at, []).extend([f" **{mark.label}**{''.join(numbers)}"] if mark.label else numbers)
        return {at: "".join(dict.fromkeys(some)) for at, some in found.items()}

    def _is_cited(self, run: Evidence, quotes: list[Evidence]) -> bool:
        """Whether these quotes hold all the words of the run, apart from its headings."""
        labels = ((b.start, b.start + len(b.block.text)) for b in self._document.blocks if b.is_label)
        rest = spans.without([(run.start, _end(run))], [*labels, *((quote.start, _end(quote)) for quote in quotes)])
        return not any(any(map(str.isalnum, run.quote[a - run.start : b - run.start])) for a, b in rest)


def _end(quote: Evidence) -> int:
    return quote.start + len(quote.quote)
