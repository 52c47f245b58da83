"""Finds the sentences that a correction could replace, and the one that it clearly refers to."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from compiler.link import conflicts_and_duplicates
from compiler.review import apply_reviews
from compiler.review.claim_identity import ReviewedText
from compiler.review.verdicts import LocatedReview
from schema.derived import Evidence
from store.acl.access import Reader
from store.db import Connection
from store.review import corrections, effects
from text import sentences


@dataclass(frozen=True, kw_only=True)
class TargetSentence:
    sentence: Evidence
    citation: int
    earlier: bool  # it comes from an earlier, accepted correction of that citation
    meant: bool  # the proposer selected only this sentence, or restates it with another figure or a negation

    @property
    def id(self) -> str:
        place = self.sentence
        return hashlib.sha256(f"{place.mark}{place.parsed_text}:{place.start}".encode()).hexdigest()[:8]


def obvious_target(candidates: Sequence[TargetSentence]) -> TargetSentence | None:
    """The sentence that the correction clearly refers to, if there is exactly one."""
    meant = [candidate for candidate in candidates if candidate.meant]
    return meant[0] if len(meant) == 1 else None


def needs_choice(candidates: Sequence[TargetSentence]) -> bool:
    """Whether the decider must choose, because only adding it could leave two corrections of the same quote."""
    return not obvious_target(candidates) and any(candidate.earlier for candidate in candidates)


def find(db: Connection, reader: Reader, text: str, cited: Sequence[Evidence], *, marked: bool) -> list[TargetSentence]:
    """Looks for candidates in the current sources.

    `marked` means that the proposer selected a quote, and did not correct a whole answer.
    """
    sources, found = _Sources(db, reader), dict[str, TargetSentence]()
    said = [text[start:end] for start, end in sentences.sentences(text)]
    added = corrections.additions(db, [quote.source.item for quote in cited])

    def add(origin: Evidence, citation: int, *, earlier: bool, alone: bool) -> None:
        for sentence in sources.current_version(origin):
            restated = any(
                conflicts_and_duplicates.restates(new, old.quote) for new in said for old in (origin, sentence)
            )
            # Replacing a sentence that introduces a list removes the list, so the decider must choose that explicitly.
            meant = (alone or restated) and not sources.leads_in(sentence)
            candidate = TargetSentence(
                sentence=sentence, citation=citation, earlier=earlier or sentence != origin, meant=meant
            )
            found.setdefault(candidate.id, candidate)

    for citation, quote in enumerate(cited, 1):
        own = sources.sentences_at(quote)
        for sentence in own:
            add(sentence, citation, earlier=False, alone=marked and len(own) == 1)
    for citation, quote in enumerate(cited, 1):
        for item, corrected in added:
            if any(other.overlaps(quote) or other.mark == quote.mark for other in corrected):
                for sentence in sources.sentences_of(item):
                    add(sentence, citation, earlier=True, alone=False)
    return list(found.values())


class _Sources:
    """The items that a reader can read now, each with what reviews have taken out of it."""

    def __init__(self, db: Connection, reader: Reader) -> None:
        self._db, self._reader = db, reader
        self._texts: dict[str, ReviewedText | None] = {}
        self._withheld: dict[str, Sequence[LocatedReview]] = {}

    def sentences_at(self, quote: Evidence) -> list[Evidence]:
        """The whole sentences that a quote overlaps, unless they have been edited since."""
        text = self._text(quote.source.item)
        if text is None:
            return []
        if text.parsed_text.id == quote.parsed_text:
            return [sentence for sentence in text.sentences() if sentence.overlaps(quote)]
        then = apply_reviews.texts(self._db, [quote])[quote.parsed_text]
        places = [place for old in then.sentences() if old.overlaps(quote) for place in text.locate(then.bind(old))]
        return [sentence for sentence in text.sentences() if any(map(sentence.overlaps, places))]

    def sentences_of(self, item: str) -> list[Evidence]:
        text = self._text(item)
        return list(text.sentences()) if text else []

    def current_version(self, sentence: Evidence) -> Iterator[Evidence]:
        """The sentence itself, or the sentences of the corrections that have replaced it."""
        reviews = [found.review for found in self._withheld[sentence.source.item] if found.touches([sentence])]
        if not reviews:
            yield sentence
        for successor in filter(None, (review.successor for review in reviews)):
            if correction := corrections.own_correction(self._db, sentence.source.item, successor):
                for part in self.sentences_of(correction):
                    yield from self.current_version(part)

    def leads_in(self, sentence: Evidence) -> bool:
        text = self._text(sentence.source.item)
        return bool(text and text.hanging([sentence]))

    def _text(self, item: str) -> ReviewedText | None:
        if item not in self._texts:
            self._texts[item] = None
            if current := corrections.current(self._db, self._reader, item):
                unit, parsed_text = current
                found = apply_reviews.locate_reviews(self._db, unit, effects.load(self._db, unit)[0])
                self._texts[item], self._withheld[item] = found.texts.get(parsed_text), found.verdicts.withheld
        return self._texts[item]
