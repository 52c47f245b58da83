"""Follows the stored links between claims, to tell which are repeated, disputed or superseded."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from datetime import date

from compiler.link import conflicts_and_duplicates
from schema.conventions import Conventions
from schema.derived import Link, Reference
from store.wiki.wiki_reader import StoredClaim, WikiReader

# Links followed from a claim: to its repeat, a claim that conflicts with that, its repeat, and its correction.
MAX_HOPS = 4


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
    return list(claims.values()), list(links)


class Relations:
    """Claims that say the same form one fact, which the highest ranked and earliest of them represents."""

    def __init__(self, claims: Iterable[StoredClaim], links: Iterable[Link], conventions: Conventions) -> None:
        self._conventions = conventions
        self._facts = {stored.at: [stored] for stored in claims}
        links = [link for link in links if link.one in self._facts and link.other in self._facts]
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
        for link in links:
            first, other = self.fact(link.one)[0], self.fact(link.other)[0]
            if link.relation == "corrects" and first is not other and self._supersedes(link):
                self._successors[other.at].append(self._own(link.one))
            elif link.relation != "same" and first is not other:
                sides = self._reconciled if first.claim.is_reconciled(other.claim) else self._conflicting
                sides[first.at].append(other)
                sides[other.at].append(first)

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

    def _own(self, at: Reference) -> StoredClaim:
        return next(stored for stored in self.fact(at) if stored.at == at)

    def _supersedes(self, link: Link) -> bool:
        """A correction fails if a higher-ranked source made the old claim, or anyone repeated it afterwards."""
        correction = self._own(link.one)
        return all(
            self.rank(correction) <= self.rank(old) and _time(old) <= _time(correction) for old in self.fact(link.other)
        )

    def _join(self, first: Reference, other: Reference) -> None:
        if self._facts[first] is not self._facts[other]:
            fact = sorted([*self._facts[first], *self._facts[other]], key=self.precedence)
            self._facts.update({stored.at: fact for stored in fact})


def _time(stored: StoredClaim) -> tuple[date, tuple[str, str, str, int]]:
    return stored.claim.said or date.min, stored.claim.order
