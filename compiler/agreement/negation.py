"""Whether a sentence adds a negation, or drops one from the clause that it restates."""

import re
from collections.abc import Sequence

from compiler.agreement.cues import Cue, Force, Reading, read_cues, root_of
from compiler.agreement.text import listed
from compiler.words import stem

# Cues and clauses are compared in pairs, so only this many are.
_CUES = 40
_CLAUSES = 300

_ANSWER = re.compile(r"^\W*(?:yes|no)(?:[,.:;!—]| -)", re.IGNORECASE)
_DEMANDS = listed("only must need needs needed require requires required before first after once mandatory if")
_LIMITS = listed("up most maximum max limit limited limits cap capped caps within under less fewer")
# A negation with a word on the left says what a word on the right says without one.
_RECASTS = (
    (listed("without unless until"), _DEMANDS),
    (listed("exceed exceeds more longer over above beyond"), _LIMITS),
    (listed("less fewer under below shorter"), listed("least minimum over above more only")),
    (listed("before earlier"), listed("after once from")),
    (listed("after later"), listed("before by until deadline")),
    (listed("other else outside except"), listed("only solely exclusively alone")),
)
_TURNS = frozenset().union(*(turn for turn, _ in _RECASTS))


def changed_negation(sentence: str, quotes: Sequence[str], context: Sequence[str]) -> str | None:
    ours, theirs = read_cues(_ANSWER.sub("", sentence)), read_cues("\n".join(quotes))
    added, dropped = _distinct(ours, theirs), _distinct(theirs, ours)
    pairs = _pair(added, dropped, ours, theirs)
    spare = [cue for cue in added if cue not in pairs]
    for line in context[:_CUES]:
        if any(cue.firm and _governs(cue, line, ours) for cue in _distinct(read_cues(line), ours)):
            if _leads_in(line) and not any(
                cue.firm or cue.force is Force.FAINT or root_of(cue.word) for cue in ours.cues
            ):
                return "the sentence drops the negation of its list"
            if firm := [cue for cue in spare if cue.firm]:
                spare.remove(firm[0])
    for cue in spare:
        if _denies(cue, ours, theirs) and not _recast(cue, ours, theirs) and not _repeats(cue, pairs):
            return f'the negation "{cue.word}" is not in the evidence'
    reverse = {other: cue for cue, other in pairs.items()}
    for cue in dropped:
        if cue in reverse or not _denies(cue, theirs, ours) or _recast(cue, theirs, ours) or _repeats(cue, reverse):
            continue
        if _restated(cue, theirs, ours):
            return f'the sentence drops the negation "{cue.word}"'
    return None


def _distinct(own: Reading, other: Reading) -> list[Cue]:
    """A word such as "prohibited" that both texts use cannot also stand for a "not"."""
    shared = {stem(word[:60]) for word in other.words}
    cues = [
        cue
        for cue in own.cues
        if cue.force in (Force.PLAIN, Force.CONTRAST) or cue.word == "no" or stem(cue.word[:60]) not in shared
    ]
    if len(cues) > _CUES:
        cues.sort(key=lambda cue: -len(own.clauses[cue.clause] & other.stems))
    return cues[:_CUES]


def _pair(added: list[Cue], dropped: list[Cue], ours: Reading, theirs: Reading) -> dict[Cue, Cue]:
    """Each negation answers for one other at most, the likeliest first."""
    scored = [(_affinity(a, b, ours, theirs), a, b) for a in added for b in dropped]
    pairs: dict[Cue, Cue] = {}
    for affinity, a, b in sorted(scored, key=lambda entry: -entry[0]):
        if affinity > 0 and a not in pairs and b not in pairs.values():
            pairs[a] = b
    return pairs


def _fit(cue: Cue, own: Reading, clause: frozenset[str]) -> float:
    """How well a clause of the other text answers to the one that a cue negates."""
    scope = sum(2 if index == 0 else 1 for index, word in enumerate(cue.scope) if word in clause)
    return scope + 0.5 * len((own.clauses[cue.clause] & clause).difference(cue.scope))


def _best_fit(cue: Cue, own: Reading, other: Reading) -> float:
    return max((_fit(cue, own, clause) for clause in other.clauses[:_CLAUSES]), default=0)


def _share(clause: frozenset[str], stems: frozenset[str]) -> float:
    return len(clause & stems) / max(1, len(clause))


def _affinity(a: Cue, b: Cue, ours: Reading, theirs: Reading) -> float:
    if not b.firm:
        return _stands_for(b, a, theirs, ours) if a.firm else 0
    if not a.firm:
        return _stands_for(a, b, ours, theirs)
    fit, back = _fit(a, ours, theirs.clauses[b.clause]), _fit(b, theirs, ours.clauses[a.clause])
    best = _best_fit(a, ours, theirs)
    if best >= 2 and fit < 0.5 * best and (not back or back < 0.5 * _best_fit(b, theirs, ours)):
        return 0
    if a.force is b.force is Force.PLAIN and _moved(a, b, ours, theirs):
        return 0
    alike = (a.word == "without") == (b.word == "without")
    return 1 + fit + back + 4 * (a.scope[:1] == b.scope[:1]) + 2 * alike


def _moved(a: Cue, b: Cue, ours: Reading, theirs: Reading) -> bool:
    """Whether the sentence negates a word that the evidence affirms, and not the one that it denies."""
    if not (a.scope and b.scope) or b.scope[0] in a.scope[:2] or a.scope[0] in b.scope[:3]:
        return False
    clause, denied = ours.clauses[a.clause], theirs.clauses[b.clause]
    if b.scope[0] in clause and a.scope[0] in denied:
        return False
    negated = {cue.clause for cue in theirs.cues if cue.firm}
    return any(
        a.scope[0] in other and index not in negated and _share(other, clause) > _share(denied, clause)
        for index, other in enumerate(theirs.clauses[:_CLAUSES])
    )


def _stands_for(weak: Cue, firm: Cue, own: Reading, other: Reading) -> float:
    """How well a word such as "rather", "fails" or "difficult" answers to a negation in the other text."""
    if set(weak.opposites) & set(firm.scope[:3]):
        return 20
    fit = _fit(firm, other, own.clauses[weak.clause])
    if weak.force is Force.CONTRAST:
        if weak.word in other.words and weak.word not in ("instead", "rather"):
            return 0
        if weak.word in ("only", "solely", "exclusively"):
            # It denies what it does not name.
            named = bool(firm.scope) and set(firm.scope) <= own.stems
            return (
                0.1
                if not named and fit and (firm.scope[:1] and firm.scope[0] not in own.stems or other.words & _TURNS)
                else 0
            )
        return 6 + fit if set(weak.scope[:2]) & set(firm.scope[:2]) else 0
    if weak.force is Force.OPPOSITE:
        # "Unable" for "cannot", "unsustainable" for "cannot last".
        paraphrased = root_of(weak.word) and not set(firm.scope[:1]) & own.stems
        return 0.1 if paraphrased and fit >= _best_fit(firm, other, own) else 0
    if set(weak.scope[:1]) & set(firm.scope[:2]) or not weak.scope:
        return 1 + fit
    return 0.1 + 0.01 * fit if fit >= _best_fit(firm, other, own) else 0


def _denies(cue: Cue, own: Reading, other: Reading) -> bool:
    """A word such as "unpaid" denies something only beside a text that speaks of "paid"."""
    if cue.force is Force.OPPOSITE and root_of(cue.word):
        return cue.opposites[0] in other.stems - own.stems
    return cue.firm


def _restated(cue: Cue, own: Reading, other: Reading) -> bool:
    """Whether the other text says what the cue denies, rather than what another clause affirms."""
    clause = own.clauses[cue.clause]
    scope = [*cue.opposites[:1], *cue.scope] if not cue.firm else list(cue.scope)
    shared = [word for word in scope if word in other.stems]
    if not shared:
        return False
    rivals = [one for index, one in enumerate(own.clauses[:_CLAUSES]) if index != cue.clause]
    telling = set(shared).difference(*rivals)
    if scope[0] in telling and (len(shared) >= min(2, len(scope) / 2) or _share(clause, other.stems) >= 0.5):
        return True
    for part in other.clauses[:_CLAUSES]:
        common = len(clause & part)
        if len(part.intersection(scope)) < min(3, len(scope) / 2):
            continue
        if not any(
            len(rival & part) > common
            or (len(rival & part) >= min(2, common) and _share(rival, part) >= _share(clause, part))
            for rival in rivals
        ):
            return True
    return False


def _recast(cue: Cue, own: Reading, other: Reading) -> bool:
    """Whether "not without approval" became "needs approval", or "not over five" became "up to five"."""
    for turn, counterpart in _RECASTS:
        if own.words & turn and not other.words & turn and other.words & counterpart:
            if "without" not in turn:
                if (other.words & counterpart) - own.words:
                    return True
            elif not any(one.force is Force.PLAIN for one in other.cues):
                # Both halves must be there: "without" alone is a negation like any other.
                return cue.word != "without" or any(one.firm and one.word != "without" for one in own.cues)
    return False


def _repeats(cue: Cue, pairs: dict[Cue, Cue]) -> bool:
    """Whether "does not print or scan" became "does not print and does not scan"."""
    return cue.word != "without" and any(
        mine.clause != cue.clause and other.firm and set(cue.scope[:1]) & set(other.scope)
        for mine, other in pairs.items()
    )


def _governs(cue: Cue, line: str, ours: Reading) -> bool:
    return line.endswith(":") or len(line.split()) <= 6 or not ours.stems.isdisjoint(cue.scope)


def _leads_in(line: str) -> bool:
    """True for "You must not:", but not for "If you cannot sign in:"."""
    last = re.split(r"[,.;] ", line.lower())[-1]
    negated = re.search(r"\b(?:not|never|cannot|prohibited|forbidden|excluded)\b|n't\b", last)
    return line.endswith(":") and bool(negated) and not re.search(r"\b(?:if|when|who|unless|limited)\b", last)
