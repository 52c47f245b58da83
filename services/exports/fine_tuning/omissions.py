"""Takes claims out of an answer so that the rest stays true, and counts what is left out."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from schema.derived import Claim
from services.exports.fine_tuning.pairs import PairDraft
from text import sentences
from text.words import URL, words

# Characters of the claims in one answer.
MAX_ANSWER_LENGTH = 2000
# At least one claim must have this many words besides its links. Other kinds of pair may be answered by "No."
MIN_WORDS = {"overview": 4, "section": 4, "question": 1}
_PLACEHOLDER = re.compile(r"\b(TBD|TBA|TBC|TK|TODO|(?i:coming soon|under construction|lorem ipsum))\b")


@dataclass
class Omissions:
    claims: Counter[str] = field(default_factory=Counter)
    pairs: Counter[str] = field(default_factory=Counter)

    def without(self, draft: PairDraft, reasons: Mapping[Claim, str | None]) -> tuple[Claim, ...]:
        """Returns the draft's claims without those that have a reason to be left out. The result may be empty."""
        if not draft.question:
            self.pairs["no sensible question"] += 1
            return ()
        self.claims.update(filter(None, reasons.values()))
        kept: list[Claim] = []
        for run in _runs(draft.claims):
            # Steps with one missing would mislead, so after a removal only self-contained claims stay.
            broken = any(reasons.get(claim) for claim in run)
            rest = [claim for claim in run if not reasons.get(claim) and (claim.portable or not broken)]
            if sum(len(claim.text) for claim in (*kept, *rest)) > MAX_ANSWER_LENGTH:
                break
            kept += rest
        while kept and kept[-1].text.endswith(":"):  # what it led into is not here
            kept.pop()
        if any(_informs(claim, MIN_WORDS.get(draft.kind, 0)) for claim in kept):
            return tuple(kept)
        withheld = next(filter(None, reasons.values()), None)
        self.pairs[withheld or ("too long" if _is_long(draft.claims) else "nothing to teach")] += 1
        return ()


def _runs(claims: Sequence[Claim]) -> Iterator[list[Claim]]:
    """Groups each paragraph with the list, table or code that it introduces, and the sentences that depend on it."""
    run: list[Claim] = []
    for claim in claims:
        same = bool(run) and claim.evidence.parsed_text == run[-1].evidence.parsed_text and claim.voice == "document"
        follows = claim.kind != "statement" or claim.level or sentences.refers_back(claim.text)
        if run and not (same and (follows or claim.block == run[-1].block or run[-1].text.endswith(":"))):
            yield run
            run = []
        run.append(claim)
    yield run


def _is_long(claims: Sequence[Claim]) -> bool:
    return sum(len(claim.text) for claim in claims) > MAX_ANSWER_LENGTH


def _informs(claim: Claim, fewest: int) -> bool:
    """False for a bare link, a question, a placeholder, or a pointer to some other place."""
    text = claim.text
    own = len(words(URL.sub("", text))) - sum(len(words(text[link.start : link.end])) for link in claim.links)
    pointer = text.endswith(":") or all(sentences.points_elsewhere(text[a:b]) for a, b in sentences.sentences(text))
    empty = pointer or sentences.is_question(text) or (len(text) < 60 and _PLACEHOLDER.search(text))
    return not fewest or (own >= fewest and not empty)
