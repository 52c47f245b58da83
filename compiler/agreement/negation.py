"""Whether a sentence adds a negation, or drops one from the clause that it restates."""

import re
from collections.abc import Sequence

from compiler.agreement.cues import Cue, Force, Reading, negates_its_root, read_cues
from compiler.agreement.text import listed
from compiler.words import stem

# Cues are compared in pairs, so only this many are.
_PAIRED = 60
_ANSWER = re.compile(r"^\W*(?:yes|no)(?:[,.:;!—]| -)", re.IGNORECASE)
_CONDITIONS = listed("without unless until")
_DEMANDS = listed("only must need needs needed require requires required before first after once mandatory if")
_EXCESS = listed("exceed exceeds than over above beyond")
_LIMITS = listed("up most maximum max limit limited limits cap capped caps within under less fewer least minimum by")


def changed_negation(sentence: str, quotes: Sequence[str], context: Sequence[str]) -> str | None:
    ours, theirs = read_cues(_ANSWER.sub("", sentence)), read_cues("\n".join(quotes))
    added = _distinct(ours, theirs)
    dropped = [cue for cue in _distinct(theirs, ours, limit=None) if _bears_on(cue, theirs, ours)][:_PAIRED]
    pairs = [(_affinity(a, b, ours, theirs), i, j) for i, a in enumerate(added) for j, b in enumerate(dropped)]
    matched: dict[int, int] = {}
    for affinity, i, j in sorted(pairs, reverse=True):
        if affinity > 0 and i not in matched and j not in matched.values():
            matched[i] = j
    spare = [cue for i, cue in enumerate(added) if i not in matched]
    lost = [cue for j, cue in enumerate(dropped) if j not in matched.values()]
    headings = [(line, _distinct(read_cues(line), ours)) for line in context[:_PAIRED]]
    for line, cues in headings:
        if firm := [cue for cue in cues if cue.force is not Force.FAINT and _governs(cue, line, ours)]:
            if spare:
                spare.remove(max(spare, key=lambda cue: cue.force is Force.PLAIN))
            elif not added and line.endswith(":") and firm[-1].force is Force.PLAIN and _leads_in(line):
                return "the sentence drops the negation of its list"
    for cue in spare:
        if _asserts(cue, theirs) and not _recast(cue, ours, theirs) and not _repeats(cue, added, matched, dropped):
            return f'the negation "{cue.word}" is not in the evidence'
    for cue in lost:
        if _asserts(cue, ours) and _restated(cue, theirs, ours) and not _recast(cue, theirs, ours):
            if not _repeats(cue, dropped, {j: i for i, j in matched.items()}, added):
                return f'the sentence drops the negation "{cue.word}"'
    return None


def _distinct(own: Reading, other: Reading, limit: int | None = _PAIRED) -> list[Cue]:
    """A word such as "prohibited" that both texts use cannot also stand for a "not"."""
    shared = {stem(word[:60]) for word in other.words}
    return [
        cue for cue in own.cues if cue.force is Force.PLAIN or cue.word in ("no", "not") or stem(cue.word) not in shared
    ][:limit]


def _bears_on(cue: Cue, own: Reading, other: Reading) -> bool:
    return len(own.cues) <= _PAIRED or not other.stems.isdisjoint(cue.scope)


def _fit(cue: Cue, own: Reading, clause: frozenset[str]) -> float:
    """How well a clause of the other text answers to the one that a cue negates."""
    scope = sum(2 if index == 0 else 1 for index, word in enumerate(cue.scope) if word in clause)
    return scope + 0.5 * len((own.clauses[cue.clause] & clause).difference(cue.scope))


def _affinity(a: Cue, b: Cue, ours: Reading, theirs: Reading) -> float:
    forces = (a.force, b.force)
    if forces == (Force.FAINT, Force.FAINT):
        return 0
    fit = _fit(a, ours, theirs.clauses[b.clause])
    back = _fit(b, theirs, ours.clauses[a.clause])
    best = max((_fit(a, ours, clause) for clause in theirs.clauses[:2000]), default=0)
    best_back = max((_fit(b, theirs, clause) for clause in ours.clauses[:2000]), default=0)
    if Force.FAINT in forces:
        near = fit >= best if b.force is Force.FAINT else back >= best_back
        return 0.01 * (1 + fit) if near or not b.scope else 0
    if best >= 2 and fit < 0.5 * best and (back < 0.5 * best_back or not back):
        return 0
    # The negation has moved to a verb that the evidence affirms.
    if fit < best and a.scope and b.scope and a.scope[0] in theirs.stems - theirs.clauses[b.clause]:
        if b.scope[0] not in ours.clauses[a.clause]:
            return 0
    return 0.5 + fit + back + 2 * (a.scope[:1] == b.scope[:1]) + (a.word == b.word)


def _asserts(cue: Cue, other: Reading) -> bool:
    """ "Unpaid" denies something only beside a text that speaks of "paid"."""
    if negates_its_root(cue) and cue.word not in ("unable", "ineligible"):
        return cue.scope[0] in other.stems
    return cue.force is not Force.FAINT


def _restated(cue: Cue, own: Reading, other: Reading) -> bool:
    """Whether the other text says what the cue denies, in words that come from no other clause."""
    clause = own.clauses[cue.clause]
    elsewhere = frozenset().union(*(one for index, one in enumerate(own.clauses[:2000]) if index != cue.clause))
    scope = [word for word in cue.scope if word != stem(cue.word)]
    if not scope:
        return False
    shared = [word for word in scope if word in other.stems]
    telling = [word for word in shared if word not in elsewhere]
    if scope[0] in telling:
        return len(shared) >= min(2, len(scope) / 2) or len(clause & other.stems) >= len(clause) / 2
    if telling and len(shared) >= 0.6 * len(scope):
        return True
    # With no word of its own, the clause must be the one most like the sentence.
    rivals = max(
        (len(one & other.stems) for index, one in enumerate(own.clauses[:2000]) if index != cue.clause), default=0
    )
    return len(clause & other.stems) > rivals and len(shared) >= 0.5 * len(scope)


def _recast(cue: Cue, own: Reading, other: Reading) -> bool:
    """ "Not without approval" may become "needs approval", and "not over five" may become "up to five"."""
    if own.words & _CONDITIONS and not other.words & _CONDITIONS and other.words & _DEMANDS:
        doubled = any(one.force is not Force.FAINT and one.word != "without" for one in own.cues[:_PAIRED])
        if doubled and not any(one.force is Force.PLAIN for one in other.cues[:_PAIRED]):
            return True
    return bool(
        own.words & _EXCESS and other.words & _LIMITS and not own.words & other.words & (_EXCESS | _LIMITS - {"by"})
    )


def _repeats(cue: Cue, own: list[Cue], matched: dict[int, int], others: list[Cue]) -> bool:
    """ "Does not print and does not scan" for "does not print or scan"."""
    return any(
        own[mine].clause != cue.clause
        and cue.scope[:1]
        and cue.scope[0] in others[theirs].scope
        and others[theirs].force is not Force.FAINT
        for mine, theirs in matched.items()
    )


def _governs(cue: Cue, line: str, ours: Reading) -> bool:
    return line.endswith(":") or len(line.split()) <= 6 or not ours.stems.isdisjoint(cue.scope)


def _leads_in(line: str) -> bool:
    """True for "You must not:", but not for "If you cannot sign in:"."""
    last = re.split(r"[,.;] ", line.lower())[-1]
    return bool(re.search(r"\b(?:not|never|cannot)\b|n't\b", last)) and not re.search(
        r"\b(?:if|when|who|unless)\b", last
    )
