"""Keeps each quote on one side of the split, and each question to one answer."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import replace

from compiler.link import compare_claims
from schema.api.exports import Side
from schema.derived import Claim
from services.exports.fine_tuning.omissions import Losses
from services.exports.fine_tuning.pairs import Pair, Spool
from text import sentences

# A shorter sentence of a longer quote, such as "Thanks!", gives nothing away.
TELLING = 4


def fingerprint(text: str) -> bytes:
    """Equal for texts that differ only in case, punctuation and articles."""
    return hashlib.blake2b(" ".join(compare_claims.wording(text)).encode(), digest_size=12).digest()


def apart(pairs: Spool, losses: Losses) -> Iterator[Pair]:
    """Words stay with the first pair that has them. A page's own document has the first turn."""
    owners: dict[bytes, Side] = {}
    for borrowing in (False, True):
        for pair in (each for each in pairs if each.borrows == borrowing):
            crossing = [c for c in pair.claims if any(owners.get(key, pair.side) != pair.side for key in _keys(c))]
            if claims := losses.without(pair, dict.fromkeys(crossing, "on the other side of the split")):
                owners.update((key, pair.side) for each in claims for key in _keys(each))
                approvals = dict(zip(pair.claims, pair.approvals, strict=True))
                yield replace(pair, claims=claims, approvals=tuple(approvals[each] for each in claims))


def unambiguous(pairs: Spool, losses: Losses) -> Iterator[Pair]:
    answers: dict[bytes, set[bytes]] = {}
    for pair in pairs:
        answers.setdefault(fingerprint(pair.question), set()).add(_gist(pair.claims))
    for pair in pairs:
        found = answers[fingerprint(pair.question)]
        if len(found) == 1:
            found.clear()
            yield pair
        else:
            losses.pairs["one question, several answers" if found else "a repeat"] += 1


def _gist(claims: Iterable[Claim]) -> bytes:
    return fingerprint(" ".join(each.text for each in claims))


def _keys(claim: Claim) -> set[bytes]:
    texts = {claim.text, *(each.quote for each in claim.quotes)}
    parts = (text[start:end] for text in texts for start, end in sentences.sentences(text))
    return {*map(fingerprint, texts), *(fingerprint(each) for each in parts if len(each.split()) >= TELLING)}
