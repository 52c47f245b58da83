"""What extractive pages are written from, read for many pages in a few statements."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from compiler.extract.subjects import is_address
from compiler.link.compare_claims import echoes, is_echo
from compiler.pages.page_model import PageMeta
from schema.derived import Claim, Reference
from store.wiki.wiki_reader import DocumentSubject, Occurrence, StoredMention, WikiReader


@dataclass(frozen=True, kw_only=True)
class PageClaims:
    claims: dict[int, list[Claim]]  # of the page's documents, by unit
    withdrawn: dict[int, list[Claim]]  # those of their claims that are rejected or superseded
    mentioned: set[str]  # by the claims that stand, and how the others open
    remarks: list[StoredMention]  # of other units, on its subject
    echoes: list[StoredMention]  # of other units, which open like one of its claims
    referrers: list[DocumentSubject]

    @property
    def keys(self) -> set[str]:
        """Most of those that the page will look up."""
        homes = (mention.home for mention in (*self.remarks, *self.echoes) if mention.home)
        beside = (key for mention in self.remarks if mention.weight for key in mention.keys)
        return {*self.mentioned, *homes, *beside, *(referrer.subject.key for referrer in self.referrers)}


def gather(view: WikiReader, heads: Collection[PageMeta]) -> list[PageClaims]:
    """One for each head."""
    owned = [{document.unit for document in head.documents} for head in heads]
    claims, mentioned = view.claims(set().union(*owned)), view.mentioned_by(set().union(*owned))
    withdrawn = replace(view, withdrawn=True).claims(set().union(*owned))
    for unit, lost in withdrawn.items():
        if remaining := [*filter(None, map(view.remaining, lost))]:
            claims[unit] = sorted([*claims[unit], *remaining], key=lambda claim: claim.evidence.start)
        openings = (echo.key for claim in lost if claim.portable for echo in echoes(claim.text))
        mentioned.setdefault(unit, []).extend(openings)
    mentions = [{key for unit in own for key in mentioned.get(unit, ())} for own in owned]
    echoing = [[*filter(is_echo, keys)] for keys in mentions]
    occurring = view.occurrences(set[str]().union(*echoing, *(head.keys for head in heads)))

    def elsewhere(keys: Iterable[str], own: set[int]) -> dict[Reference, Occurrence]:
        found: dict[Reference, Occurrence] = {}
        for occurrence in (
            occurrence for key in keys for occurrence in occurring.get(key, ()) if occurrence.at[0] not in own
        ):
            found[occurrence.at] = occurrence.joined(found[occurrence.at]) if occurrence.at in found else occurrence
        return found

    about = [elsewhere(head.keys, own) for head, own in zip(heads, owned, strict=True)]
    alike = [elsewhere(keys, own) for keys, own in zip(echoing, owned, strict=True)]
    remarks = view.remarks({occurrence for found in (*about, *alike) for occurrence in found.values()})
    addresses = [{*filter(is_address, head.keys)} if head.documents else set() for head in heads]
    referring = _referring(view, set().union(*addresses))
    return [
        PageClaims(
            claims={unit: claims[unit] for unit in owned[at]},
            withdrawn={unit: withdrawn[unit] for unit in owned[at]},
            mentioned=mentions[at],
            remarks=[remarks[occurrence] for occurrence in about[at].values() if occurrence in remarks],
            echoes=[remarks[occurrence] for occurrence in alike[at].values() if occurrence in remarks],
            referrers=[referrer for key in addresses[at] for referrer in referring[key]],
        )
        for at in range(len(heads))
    ]


def _referring(view: WikiReader, addresses: set[str]) -> dict[str, list[DocumentSubject]]:
    found: dict[str, list[DocumentSubject]] = {key: [] for key in addresses}
    for referrer in view.referrers(addresses):
        for key in addresses.intersection(referrer.subject.refers):
            found[key].append(referrer)
    return found
