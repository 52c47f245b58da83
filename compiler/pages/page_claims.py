"""Loads the claims that extractive pages are written from, for many pages in a few queries."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from compiler.link.conflicts_and_duplicates import duplicate_mentions, is_duplicate_key
from compiler.pages.page_structure import PageMeta
from compiler.pages.subjects import subject_pages
from compiler.versions.in_force import Versions
from schema.derived import Claim, Reference, is_address
from store.wiki.wiki_reader import DocumentSubject, Occurrence, StoredMention, WikiReader


@dataclass(frozen=True, kw_only=True)
class PageClaims:
    claims: dict[int, list[Claim]]  # of the page's documents, by unit
    withdrawn: dict[int, list[Claim]]  # those of their claims that are rejected or superseded
    mentioned: set[str]  # the keys that its claims mention, and the duplicate keys of withdrawn claims
    mentions: list[StoredMention]  # other units' claims about its subject
    similar: list[StoredMention]  # other units' claims that open like one of its own
    referrers: list[DocumentSubject]

    @property
    def keys(self) -> set[str]:
        """Most of the keys that the page will look up."""
        homes = (mention.home for mention in (*self.mentions, *self.similar) if mention.home)
        beside = (key for mention in self.mentions if mention.weight for key in mention.keys)
        return {*self.mentioned, *homes, *beside, *(referrer.subject.key for referrer in self.referrers)}


def gather(view: WikiReader, versions: Versions, metas: Collection[PageMeta]) -> list[PageClaims]:
    """Returns the claims of each page, in the same order."""
    owned = [{document.unit for document in meta.documents} for meta in metas]
    claims, mentioned = view.claims(set().union(*owned)), view.mentioned_by(set().union(*owned))
    withdrawn = replace(view, withdrawn=True).claims(set().union(*owned))
    for unit, lost in withdrawn.items():
        if remaining := [*filter(None, map(view.remaining, lost))]:
            claims[unit] = sorted([*claims[unit], *remaining], key=lambda claim: claim.evidence.start)
        openings = (mention.key for claim in lost if claim.portable for mention in duplicate_mentions(claim.text))
        mentioned.setdefault(unit, []).extend(openings)
    mentioned_keys = [{key for unit in own for key in mentioned.get(unit, ())} for own in owned]
    duplicate_keys = [[*filter(is_duplicate_key, keys)] for keys in mentioned_keys]
    occurring = view.occurrences(set[str]().union(*duplicate_keys, *(meta.keys for meta in metas)))

    def elsewhere(keys: Iterable[str], own: set[int]) -> dict[Reference, Occurrence]:
        found: dict[Reference, Occurrence] = {}
        for occurrence in (
            occurrence for key in keys for occurrence in occurring.get(key, ()) if occurrence.at[0] not in own
        ):
            found[occurrence.at] = occurrence.joined(found[occurrence.at]) if occurrence.at in found else occurrence
        return found

    about = [elsewhere(meta.keys, own) for meta, own in zip(metas, owned, strict=True)]
    alike = [elsewhere(keys, own) for keys, own in zip(duplicate_keys, owned, strict=True)]
    aside = versions.set_aside(unit for found in (*about, *alike) for unit, _ in found)
    for at, meta in enumerate(metas):
        alike[at] = {place: one for place, one in alike[at].items() if place[0] not in aside}
        in_force = {place: one for place, one in about[at].items() if place[0] not in aside}
        # A subject that only replaced versions speak of keeps their statements, which are marked below.
        about[at] = in_force if in_force or meta.documents or meta.entities else about[at]
    mentions = view.mentions({occurrence for found in (*about, *alike) for occurrence in found.values()})
    mentions |= {at: _outdated(mention) for at, mention in mentions.items() if mention.unit in aside}
    addresses = [{*filter(is_address, meta.keys)} if meta.documents else set() for meta in metas]
    referring = _referring(view, set().union(*addresses))
    return [
        PageClaims(
            claims={unit: claims[unit] for unit in owned[at]},
            withdrawn={unit: withdrawn[unit] for unit in owned[at]},
            mentioned=mentioned_keys[at],
            mentions=subject_pages.about(meta, (mentions[one] for one in about[at].values() if one in mentions)),
            similar=[mentions[occurrence] for occurrence in alike[at].values() if occurrence in mentions],
            referrers=[referrer for key in addresses[at] for referrer in referring[key]],
        )
        for at, meta in enumerate(metas)
    ]


def _outdated(mention: StoredMention) -> StoredMention:
    quote = mention.claim.evidence
    marked = replace(quote, source=replace(quote.source, outdated=True))
    return replace(mention, claim=replace(mention.claim, evidence=marked))


def _referring(view: WikiReader, addresses: set[str]) -> dict[str, list[DocumentSubject]]:
    found: dict[str, list[DocumentSubject]] = {key: [] for key in addresses}
    for referrer in view.referrers(addresses):
        for key in addresses.intersection(referrer.subject.refers):
            found[key].append(referrer)
    return found
