"""Keeps each quote out of either the training or the test set, and gives each question only one answer."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import replace

from compiler.link import conflicts_and_duplicates
from schema.api.exports import Side
from schema.derived import Claim
from services.exports.fine_tuning.omissions import Omissions
from services.exports.fine_tuning.pairs import Pair, Spool
from text import sentences

# A shorter sentence of a longer quote, such as "Thanks!", gives nothing away.
MIN_SENTENCE_WORDS = 4


def fingerprint(text: str) -> bytes:
    """Equal for texts that differ only in case, punctuation and articles."""
    return hashlib.blake2b(" ".join(conflicts_and_duplicates.wording(text)).encode(), digest_size=12).digest()


def without_overlap(pairs: Spool, omissions: Omissions) -> Iterator[Pair]:
    """Removes claims whose text is already on the other side of the split. A page's own documents go first."""
    owners: dict[bytes, Side] = {}
    for borrowing in (False, True):
        for pair in (candidate for candidate in pairs if candidate.borrows == borrowing):
            crossing = [
                claim for claim in pair.claims if any(owners.get(key, pair.side) != pair.side for key in _keys(claim))
            ]
            if claims := omissions.without(pair, dict.fromkeys(crossing, "on the other side of the split")):
                owners.update((key, pair.side) for claim in claims for key in _keys(claim))
                approvals = dict(zip(pair.claims, pair.approvals, strict=True))
                yield replace(pair, claims=claims, approvals=tuple(approvals[claim] for claim in claims))


def unambiguous(pairs: Spool, omissions: Omissions) -> Iterator[Pair]:
    """Drops repeated pairs, and all pairs whose question has different answers."""
    answers: dict[bytes, set[bytes]] = {}
    for pair in pairs:
        answers.setdefault(fingerprint(pair.question), set()).add(_gist(pair.claims))
    for pair in pairs:
        found = answers[fingerprint(pair.question)]
        if len(found) == 1:
            found.clear()
            yield pair
        else:
            omissions.pairs["one question, several answers" if found else "a repeat"] += 1


def _gist(claims: Iterable[Claim]) -> bytes:
    return fingerprint(" ".join(claim.text for claim in claims))


def _keys(claim: Claim) -> set[bytes]:
    texts = {claim.text, *(quote.quote for quote in claim.quotes)}
    parts = (text[start:end] for text in texts for start, end in sentences.sentences(text))
    return {*map(fingerprint, texts), *(fingerprint(part) for part in parts if len(part.split()) >= MIN_SENTENCE_WORDS)}
