"""Follows the stored links between claims, to tell which are repeated, disputed or changed on a day."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Set
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from compiler.link import conflicts_and_duplicates, timing
from schema.conventions import Conventions
from schema.derived import ChangeKind, Link, Reference
from store.review import change_decisions
from store.wiki.wiki_reader import StoredClaim, WikiReader

# Links followed from a claim: to its repeat, a claim that conflicts with that, its repeat, and its correction.
MAX_HOPS = 4


class Change(NamedTuple):
    kind: ChangeKind
    by: StoredClaim
    at: Reference  # of the claim that represents `by`

    @property
    def confirmed(self) -> date | None:
        """The day on which the owner of the changed document confirmed it."""
        return self.by.confirmed if isinstance(self.by, _ConfirmedClaim) else None


@dataclass(frozen=True, kw_only=True)
class _ConfirmedClaim(StoredClaim):
    confirmed: date


@dataclass(frozen=True, kw_only=True)
class DecidedLink(Link):
    """What a document's owner decided about a change by the chat claim `one` to their sentence `other`."""

    turn: int  # a later decision has a higher one
    is_undone: bool
    decider: str
    day: date

    @property
    def is_dispute(self) -> bool:
        return self.relation == "conflicts"


def gather(
    view: WikiReader, start: Iterable[StoredClaim], foreign: Set[Reference] = frozenset()
) -> tuple[list[StoredClaim], list[Link]]:
    """These claims, those linked to them, and the links. `foreign` claims are about a namesake, and are left out."""
    claims, links = {stored.at: stored for stored in start}, set()
    frontier, excluded = set(claims), foreign - claims.keys()
    for _ in range(MAX_HOPS):
        found = (
            [link for link in view.links("claim", frontier) if not {link.one, link.other} & excluded]
            if frontier
            else []
        )
        links.update(found)
        frontier = {end for link in found for end in (link.one, link.other)} - claims.keys()
        claims.update({stored.at: stored for stored in view.claims_at(frontier)} if frontier else {})
    is_changed = any(link.relation in ("corrects", "amends") for link in links)
    return list(claims.values()), [*links, *(_decided(view, claims.values()) if is_changed else ())]


def _decided(view: WikiReader, claims: Collection[StoredClaim]) -> Iterator[DecidedLink]:
    """Decisions name quotes, so they are found again in whichever claims have those now."""
    items = {quote.source.item for stored in claims for quote in stored.claim.quotes}
    for turn, decision in enumerate(change_decisions.between(view.db, items, view.reader.as_of)):
        passages = [stored for stored in claims if decision.is_about_passage(stored.claim)]
        for new in (stored for stored in claims if passages and decision.is_about_statement(stored.claim)):
            for old in passages:
                yield DecidedLink(
                    one=new.at,
                    other=old.at,
                    relation="conflicts" if decision.verdict == "dispute" else "corrects",
                    turn=turn,
                    is_undone=decision.verdict == "undo",
                    decider=decision.decider,
                    day=decision.day,
                )


class Relations:
    """Claims that say the same form one fact, which the highest ranked and earliest of them represents."""

    def __init__(
        self, claims: Iterable[StoredClaim], links: Iterable[Link], conventions: Conventions, day: date
    ) -> None:
        self._conventions, self.day = conventions, day
        self._facts = {stored.at: [stored] for stored in claims}
        links = [link for link in links if link.one in self._facts and link.other in self._facts]
        decided = sorted((link for link in links if isinstance(link, DecidedLink)), key=lambda link: link.turn)
        links = [link for link in links if not isinstance(link, DecidedLink)]
        worded: dict[tuple[str, ...], Reference] = {}
        for at, (stored,) in list(self._facts.items()):
            # A model's sentence stands alone. A copied one may take its scope from its heading.
            if stored.claim.portable and stored.claim.number is None:
                scope = () if stored.claim.wording or stored.claim.voice != "document" else stored.claim.headings
                self._join(at, worded.setdefault((*scope, *conflicts_and_duplicates.wording(stored.claim.text)), at))
        for link in links:
            if link.relation == "same":
                self._join(link.one, link.other)
        self._successors: dict[Reference, list[StoredClaim]] = defaultdict(list)
        self._conflicting: dict[Reference, list[StoredClaim]] = defaultdict(list)
        self._reconciled: dict[Reference, list[StoredClaim]] = defaultdict(list)
        self._qualifiers: dict[Reference, list[StoredClaim]] = defaultdict(list)
        self._additions: dict[Reference, list[StoredClaim]] = defaultdict(list)
        for link in links:
            first, other = self.fact(link.one)[0], self.fact(link.other)[0]
            if first is other:
                continue
            new = self._own(link.one)
            if link.relation == "adds":
                self._additions[other.at].append(new)
            elif link.relation != "conflicts" and self._may_change(link):
                # A change that is still to come leaves the rule in force. A new plan for a period holds at once.
                replaces = link.relation == "corrects" and (new.claim.ends or self._state(new) != timing.COMING)
                (self._successors if replaces else self._qualifiers)[other.at].append(new)
            elif timing.ENDED not in (self._state(first), self._state(other)):
                self._oppose(first, other)
        latest = {(link.other, self.fact(link.one)[0].at): link for link in decided}
        self._decisions = {ends: link for ends, link in latest.items() if not link.is_undone}
        self._disputed: dict[Reference, list[Change]] = defaultdict(list)
        self._disputed_facts: set[frozenset[Reference]] = set()
        self._apply_disputes()

    def __contains__(self, at: Reference) -> bool:
        return at in self._facts

    def fact(self, at: Reference) -> list[StoredClaim]:
        """The claims that say the same as this one, with the representative first."""
        return self._facts[at]

    def rank(self, stored: StoredClaim) -> int:
        return self._conventions.rank(stored.claim.evidence.source)

    def successor(self, at: Reference) -> StoredClaim | None:
        """The correction that superseded it."""
        return max(self._successors.get(self.fact(at)[0].at, []), key=_time, default=None)

    def corrections(self, at: Reference) -> Iterator[StoredClaim]:
        """Its successor, that one's, and so on to what holds now."""
        seen = {at}
        while (successor := self.successor(at)) and successor.at not in seen:
            seen.add(at := successor.at)
            yield successor

    def changes(self, at: Reference) -> list[Change]:
        """What holds in its place today, and what limits it or that, or is to change it."""
        own = self.fact(at)[0].at
        replacing = [self._latest(new) for new in sorted(self._successors.get(own, []), key=_time, reverse=True)]
        found = [Change("replaced", new, self.fact(new.at)[0].at) for new in replacing]
        since = max(map(_time, replacing), default=None)
        # An amendment goes with the rule that it amended.
        limits = [one for one in self._qualifiers.get(own, []) if not since or one.claim.ends or _time(one) >= since]
        limits += [one for change in found for one in self._qualifiers.get(change.at, [])]
        for new in sorted(map(self._latest, limits), key=_time):
            state = self._state(new)
            kind: ChangeKind = "exception" if new.claim.ends else "coming" if state == timing.COMING else "amended"
            found += [Change(kind, new, self.fact(new.at)[0].at)] if state != timing.ENDED else []
        distinct = [*{change.at: change for change in reversed(found) if change.at != own}.values()][::-1]
        return [self._with_confirmation(at, change) for change in distinct]

    def decision(self, at: Reference, change: Reference) -> DecidedLink | None:
        """What the owner of this very sentence has decided about a change to it."""
        return self._decisions.get((at, self.fact(change)[0].at))

    def disputed_changes(self, at: Reference) -> list[Change]:
        """The changes that this sentence would have, if its owner did not dispute them."""
        return self._disputed.get(at, [])

    def disputed_by_owner(self, at: Reference) -> list[Change]:
        """For either side of a change that an owner disputes, the other side, until a reviewer has resolved it."""
        own = self.fact(at)[0].at
        sides = (other for other in self.conflicting(at) if {own, other.at} in self._disputed_facts)
        return [Change("disputed", other, other.at) for other in sides]

    def additions(self, at: Reference) -> list[StoredClaim]:
        """What chat adds to a document's sentence, and the exceptions to it that have ended."""
        own = self.fact(at)[0].at
        ended = (one for one in self._qualifiers.get(own, []) if self._state(one) == timing.ENDED)
        return sorted([*self._additions.get(own, []), *ended], key=_time)

    def conflicting(self, at: Reference) -> list[StoredClaim]:
        """The facts that disagree with it, and are not superseded."""
        found = {
            other.at: other for other in self._conflicting.get(self.fact(at)[0].at, []) if not self.successor(other.at)
        }
        return [] if self.successor(at) else sorted(found.values(), key=self.precedence)

    def reconciled(self, at: Reference) -> list[StoredClaim]:
        """The facts that only seem to disagree with it, as a reviewer has found."""
        return sorted(self._reconciled.get(self.fact(at)[0].at, []), key=self.precedence)

    def precedence(self, stored: StoredClaim) -> tuple[object, ...]:
        return self.rank(stored), not stored.shared, stored.claim.voice != "document", _time(stored)

    def _oppose(self, first: StoredClaim, other: StoredClaim) -> None:
        sides = self._reconciled if first.claim.is_reconciled(other.claim) else self._conflicting
        sides[first.at].append(other)
        sides[other.at].append(first)

    def _with_confirmation(self, at: Reference, change: Change) -> Change:
        decision = self._decisions.get((at, change.at))
        if not decision or decision.is_dispute:
            return change
        return change._replace(by=_ConfirmedClaim(**vars(change.by), confirmed=decision.day))

    def _apply_disputes(self) -> None:
        """A disputed change becomes a conflict. If chat has corrected it since, that is a new change, and stands."""
        disputed = [
            (at, change, [self.fact(at)[0].at, *(other.at for other in self.changes(at) if other.kind == "replaced")])
            for (at, new), decision in self._decisions.items()
            for change in self.changes(at)
            if decision.is_dispute and change.at == new
        ]
        for at, change, targets in disputed:
            self._disputed[at].append(change)
            # It may amend what has replaced the sentence, and then it conflicts with that.
            for target in targets:
                for changing in (self._successors[target], self._qualifiers[target]):
                    kept = [new for new in changing if self.fact(self._latest(new).at)[0].at != change.at]
                    if len(kept) < len(changing):
                        changing[:] = kept
                        self._oppose(self.fact(target)[0], self.fact(change.at)[0])
                        self._disputed_facts.add(frozenset([target, change.at]))

    def _own(self, at: Reference) -> StoredClaim:
        return next(stored for stored in self.fact(at) if stored.at == at)

    def _state(self, stored: StoredClaim) -> str:
        return timing.state(stored.claim, self.day)

    def _latest(self, stored: StoredClaim) -> StoredClaim:
        return [stored, *self.corrections(stored.at)][-1]

    def _may_change(self, link: Link) -> bool:
        """A change fails if anyone repeated the old claim once it had begun, or if the schema's ranks forbid it."""
        new, olds = self._own(link.one), self.fact(link.other)
        begun = max(_time(new)[:2], (new.claim.starts or date.min, ("", "", "", 0)))
        is_repeated = link.relation == "corrects" and any(_time(old)[:2] > begun for old in olds)
        is_outranked = any(self.rank(old) < self.rank(new) for old in olds)
        return not is_repeated and (self._conventions.lower_ranks_may_replace or not is_outranked)

    def _join(self, first: Reference, other: Reference) -> None:
        if self._facts[first] is not self._facts[other]:
            fact = sorted([*self._facts[first], *self._facts[other]], key=self.precedence)
            self._facts.update({stored.at: fact for stored in fact})


def _time(stored: StoredClaim) -> tuple[date, tuple[str, str, str, int], int]:
    """Claims from one message share their quote, so their positions break the tie."""
    return stored.claim.said or date.min, stored.claim.order, stored.at[1]
