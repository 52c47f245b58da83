"""Takes claims out of an answer so that the rest stays true, and counts what is left out."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from schema.derived import Claim
from services.exports.fine_tuning.pairs import Draft
from text import sentences
from text.words import URL, words

# Characters of the claims in one answer.
LONGEST = 2000
# Besides its links, the words that some claim must have. Other kinds of pair are exact, and "No." may answer them.
FEWEST_WORDS = {"overview": 4, "section": 4, "question": 1}
_PLACEHOLDER = re.compile(r"\b(TBD|TBA|TBC|TK|TODO|(?i:coming soon|under construction|lorem ipsum))\b")


@dataclass
class Losses:
    claims: Counter[str] = field(default_factory=Counter)
    pairs: Counter[str] = field(default_factory=Counter)

    def without(self, draft: Draft, reasons: Mapping[Claim, str | None]) -> tuple[Claim, ...]:
        """The claims that still answer it, which may be none."""
        if not draft.question:
            self.pairs["no sensible question"] += 1
            return ()
        self.claims.update(filter(None, reasons.values()))
        kept: list[Claim] = []
        for run in _runs(draft.claims):
            # Steps with one missing would mislead, so only what is true alone outlasts a gap.
            broken = any(reasons.get(each) for each in run)
            rest = [each for each in run if not reasons.get(each) and (each.portable or not broken)]
            if sum(len(each.text) for each in (*kept, *rest)) > LONGEST:
                break
            kept += rest
        while kept and kept[-1].text.endswith(":"):  # what it led into is not here
            kept.pop()
        if any(_informs(each, FEWEST_WORDS.get(draft.kind, 0)) for each in kept):
            return tuple(kept)
        withheld = next(filter(None, reasons.values()), None)
        self.pairs[withheld or ("too long" if _is_long(draft.claims) else "nothing to teach")] += 1
        return ()


def _runs(claims: Sequence[Claim]) -> Iterator[list[Claim]]:
    """A paragraph, with the list, table or code that it leads into and whatever leans on it."""
    run: list[Claim] = []
    for claim in claims:
        same = bool(run) and claim.evidence.parsed_text == run[-1].evidence.parsed_text and claim.voice == "document"
        follows = claim.kind != "statement" or claim.level or sentences.leans_back(claim.text)
        if run and not (same and (follows or claim.block == run[-1].block or run[-1].text.endswith(":"))):
            yield run
            run = []
        run.append(claim)
    yield run


def _is_long(claims: Sequence[Claim]) -> bool:
    return sum(len(each.text) for each in claims) > LONGEST


def _informs(claim: Claim, fewest: int) -> bool:
    """Not so a bare link, a question, a placeholder, or a pointer to some other place."""
    text = claim.text
    own = len(words(URL.sub("", text))) - sum(len(words(text[each.start : each.end])) for each in claim.links)
    pointer = text.endswith(":") or all(sentences.points_elsewhere(text[a:b]) for a, b in sentences.sentences(text))
    empty = pointer or sentences.is_question(text) or (len(text) < 60 and _PLACEHOLDER.search(text))
    return not fewest or (own >= fewest and not empty)
