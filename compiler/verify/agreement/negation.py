"""Whether a sentence adds a negation, or drops one from the clause that it restates."""

import re
from collections.abc import Sequence

from compiler.verify.agreement.clauses import Cue, Force, Reading, read_cues, root_of
from compiler.verify.agreement.normalize import listed
from text.words import stem

# Cues and clauses are compared in pairs, so only this many are.
_CUES = 40
_CLAUSES = 300

_ANSWER = re.compile(r"^\W*(?:yes|no)(?:[,.:;!—]| -)", re.IGNORECASE)
_DEMANDS = listed("only must need needs needed require requires required before first after once mandatory if")
_CONDITIONS = listed("if when who")
_UNLESS = listed("unless until")
_CHOICES = listed("may can could needed want wish like choose encouraged recommended welcome optionally")
_LIMITS = listed("up most maximum max limit limited limits cap capped caps within under less fewer")
# A negation with a word on the left says what a word on the right says without one.
_RECASTS = (
    (listed("exceed exceeds more longer over above beyond"), _LIMITS),
    (listed("less fewer under below shorter"), listed("least minimum over above more only")),
    (listed("before earlier"), listed("after once from")),
    (listed("after later"), listed("before by until deadline")),
    (listed("counting including"), listed("addition plus besides top")),
    (listed("other else outside except"), listed("only solely exclusively alone")),
)
_TURNS = _UNLESS.union(*(turn for turn, _ in _RECASTS))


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
        if _denies(cue, ours, theirs) and not _recast(cue, ours, theirs) and not _repeats(cue, pairs, theirs):
            return f'the negation "{cue.word}" is not in the evidence'
    reverse = {other: cue for cue, other in pairs.items()}
    for cue in dropped:
        if (
            cue in reverse
            or not _denies(cue, theirs, ours)
            or _recast(cue, theirs, ours)
            or _repeats(cue, reverse, ours)
        ):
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
    if best >= 2 and fit < 0.5 * best and (back < 1.5 or back < 0.5 * _best_fit(b, theirs, ours)):
        return 0
    if a.force is b.force is Force.PLAIN and _moved(a, b, ours, theirs):
        return 0
    alike = (a.word == "without") == (b.word == "without")
    return 1 + fit + back + 4 * (a.scope[:1] == b.scope[:1]) + 2 * alike


def _moved(a: Cue, b: Cue, ours: Reading, theirs: Reading) -> bool:
    """Whether the sentence negates a word that the evidence affirms, and not the one that it denies."""
    if not (a.scope and b.scope):
        return False
    # "Not rejected" is the opposite of "not accepted".
    if b.scope[0] not in a.scope[:2] and _doubled(a, ours) != _doubled(b, theirs):
        return True
    clause, denied = ours.clauses[a.clause], theirs.clauses[b.clause]
    kept = a.scope[0] in denied or b.scope[0] in a.scope[:2]
    negated = {cue.clause for cue in theirs.cues if cue.firm}
    return any(
        a.scope[0] in other
        and index not in negated
        and _share(other, clause) > _share(denied, clause)
        and (not kept or _fit(a, ours, other) > _fit(a, ours, denied) + 0.5)
        for index, other in enumerate(theirs.clauses[:_CLAUSES])
    )


def _doubled(cue: Cue, own: Reading) -> bool:
    negative = (one for one in own.cues[:_CLAUSES] if one.force is not Force.CONTRAST and not one.opposites)
    return any(one.clause == cue.clause and stem(one.word[:60]) == cue.scope[0] for one in negative)


def _stands_for(weak: Cue, firm: Cue, own: Reading, other: Reading) -> float:
    """How well a word such as "rather", "fails" or "difficult" answers to a negation in the other text."""
    fit = _fit(firm, other, own.clauses[weak.clause])
    if set(weak.opposites) & set(firm.scope[:2]) - own.stems:
        return 8 + fit
    if weak.force is Force.CONTRAST:
        if weak.word in other.words and weak.word not in ("instead", "rather"):
            return 0
        if weak.word in ("only", "solely", "exclusively"):
            # It denies what it does not name.
            unnamed = set(firm.scope) - own.stems
            return 0.1 if fit and unnamed and (firm.scope[0] in unnamed or other.words & _TURNS) else 0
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
    scope = list(cue.scope) if cue.firm else [*cue.opposites[:1], *cue.scope]
    shared = [word for word in scope if word in other.stems]
    if not shared:
        return False
    conflicting = [one for index, one in enumerate(own.clauses[:_CLAUSES]) if index != cue.clause]
    telling = set(shared).difference(*conflicting)
    mostly = len(shared) >= len(scope) / 2
    if scope[0] in telling and (mostly or len(clause & other.stems) >= 2 or clause == set(scope)):
        return True
    # A later clause may borrow the subject or object of this one, unless this one is a condition.
    lends = any(len(one & other.stems) >= 2 for one in own.clauses[cue.clause + 1 : cue.clause + 3])
    if mostly and (telling if own.wordings[cue.clause] & _CONDITIONS else len(telling) >= 2 and not lends):
        return True
    return any(
        len(part.intersection(scope)) >= min(3, len(scope) / 2)
        and not any(_closer(rival, clause, part) for rival in conflicting)
        for part in other.clauses[:_CLAUSES]
    )


def _closer(rival: frozenset[str], clause: frozenset[str], part: frozenset[str]) -> bool:
    theirs, ours = len(rival & part), len(clause & part)
    return theirs > ours or (theirs >= min(2, ours) and _share(rival, part) >= _share(clause, part))


def _recast(cue: Cue, own: Reading, other: Reading) -> bool:
    """Whether the other text says the same with no negation: "up to five" for "not over five"."""
    if cue.word == "optional" and other.words & _CHOICES and not other.words & {"must", "required", "mandatory"}:
        return True
    near = frozenset().union(*own.wordings[max(0, cue.clause - 1) : cue.clause + 2])
    if other.words & _DEMANDS and not any(one.force is Force.PLAIN for one in other.cues):
        # Two negations make a demand: "no travel without approval", "if not signed, it is not valid".
        count = sum(one.firm and abs(one.clause - cue.clause) <= 2 for one in own.cues)
        if count >= 2 and near & {"without", "that", *_CONDITIONS}:
            return True
        if cue.word != "without" and near & _UNLESS and not other.words & _UNLESS:
            return True
    wording = own.wordings[cue.clause]
    return any(wording & turn - other.words and other.words & said - wording for turn, said in _RECASTS)


def _repeats(cue: Cue, pairs: dict[Cue, Cue], other: Reading) -> bool:
    """Whether "does not print or scan" became "does not print and does not scan"."""
    return cue.word != "without" and any(
        theirs.firm and other.wordings[theirs.clause] & {"or", "nor"} and set(cue.scope[:1]) & set(theirs.scope)
        for theirs in pairs.values()
    )


def _governs(cue: Cue, line: str, ours: Reading) -> bool:
    return line.endswith(":") or len(line.split()) <= 6 or not ours.stems.isdisjoint(cue.scope)


def _leads_in(line: str) -> bool:
    """True for "You must not:", but not for "If you cannot sign in:"."""
    last = re.split(r"[,.;] ", line.lower())[-1]
    negated = re.search(r"\b(?:not|never|cannot|prohibited|forbidden|excluded)\b|n't\b", last)
    return line.endswith(":") and bool(negated) and not re.search(r"\b(?:if|when|who|unless|limited)\b", last)
