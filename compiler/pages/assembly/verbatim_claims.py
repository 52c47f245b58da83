"""Chooses the claims that a page takes from sources that no model has read, and finds which of them conflict."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from compiler.link import conflicts_and_duplicates
from compiler.pages import summary
from compiler.pages.assembly.outliner import PlacedClaim
from compiler.pages.page_claims import PageClaims
from compiler.pages.page_structure import ELSEWHERE, PageMeta
from schema.derived import Claim, Link, MentionWeight, Voice
from store.wiki.wiki_reader import StoredClaim, StoredMention
from text import sentences
from text.words import key_of

MAX_PER_DOCUMENT = 2
MAX_BY_VOICE: dict[Voice, int] = {"document": 12, "chat": 30, "link": 30}
# These claims have no stored links, so they are numbered downwards from where no stored position can be.
FIRST_POSITION = -(10**6)


@dataclass(kw_only=True)
class VerbatimClaims:
    placed: list[PlacedClaim] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    mentions: list[StoredMention] = field(default_factory=list)  # all that speak of the subject, chosen or not


def choose(inputs: PageClaims, meta: PageMeta, team: int) -> VerbatimClaims:
    """The whole team's claims are chosen first, as if nothing restricted existed."""
    chooser, mentions = _Chooser(inputs, meta, team), _about_subject(inputs, meta)
    chooser.found.mentions += mentions
    for shared in (True, False):
        for document in (document for document in meta.documents if document.shared == shared):
            chooser.add_document(document.unit, shared=shared)
        similar = [mention for mention in inputs.similar if mention.shared or not shared]
        chooser.add_mentions([mention for mention in mentions if mention.shared == shared], similar, shared=shared)
    chooser.found.links += _conflicts([placed.stored for placed in chooser.found.placed])
    return chooser.found


def _about_subject(inputs: PageClaims, meta: PageMeta) -> list[StoredMention]:
    own = meta.units
    if meta.entities and meta.type == "person":  # without a model, a person's work cannot be told from gossip
        return []
    return [mention for mention in inputs.mentions if mention.unit not in own]


def _is_passing(mention: StoredMention, meta: PageMeta) -> bool:
    """Whether it only names the subject or links to it. Its source is then a backlink, and no more."""
    claim = mention.claim
    is_link = any(link.url in meta.keys for link in claim.links) and meta.keys.isdisjoint(map(key_of, claim.headings))
    return mention.weight == MentionWeight.PASSING or (mention.weight == MentionWeight.CONTEXT and is_link)


class _Chooser:
    """Remembers what the page has said, so that it says nothing twice."""

    def __init__(self, inputs: PageClaims, meta: PageMeta, team: int) -> None:
        self.inputs, self.meta, self.team = inputs, meta, team
        self.found = VerbatimClaims()
        self.said: dict[tuple[object, ...], PlacedClaim] = {}
        self.lost: list[Claim] = []  # what was withdrawn from the documents so far
        self.count = 0

    def add_document(self, unit: int, *, shared: bool) -> None:
        self.found.placed += filter(None, (self._new(unit, claim, shared=shared) for claim in self.inputs.claims[unit]))
        self.lost += self.inputs.withdrawn[unit]

    def add_mentions(
        self, mentions: Sequence[StoredMention], similar: Sequence[StoredMention], *, shared: bool
    ) -> None:
        repeating, disputing = self._repeats_and_disputes(similar, mentions)
        if self.meta.units:
            mentions = [mention for mention in mentions if not _is_passing(mention, self.meta)]
        candidates = {mention.claim.evidence: mention for mention in [*repeating, *disputing, *mentions]}
        ordered = sorted(candidates.values(), key=lambda mention: mention.claim.order)
        urgent = {mention.claim.evidence for mention in disputing}
        for voice, limit in MAX_BY_VOICE.items():
            known = [placed.stored.claim.text for placed in self.found.placed]
            fresh = [
                (mention, new)
                for mention in ordered
                if mention.claim.voice == voice
                if (new := self._new(mention.unit, mention.claim, mention, shared=shared))
            ]
            # Ascending and then reversed, so that among equals the latest chat stays.
            fresh.sort(key=lambda pair: (pair[0].claim.evidence in urgent, self._score(*pair)))
            taken, chosen = Counter[int](), list[PlacedClaim]()
            for mention, placed in reversed(fresh):
                crowded = len(chosen) >= limit or (mention.home and taken[mention.unit] >= MAX_PER_DOCUMENT)
                if not crowded and not any(text.startswith(mention.claim.text) for text in known):
                    taken[mention.unit] += 1
                    chosen.append(placed)
                    self.found.mentions.append(mention)
            self.found.placed += sorted(chosen, key=lambda placed: placed.stored.claim.order)

    def _new(
        self, unit: int, claim: Claim, mention: StoredMention | None = None, *, shared: bool
    ) -> PlacedClaim | None:
        """None if the claim only repeats one."""
        # A fragment means what its place says, so it merges only with the same place in another copy.
        scope = () if claim.portable else (claim.headings, claim.block)
        urls = [link.url for link in claim.links if claim.kind == "link"]
        is_alone = scope and not mention and len(self.meta.documents) == 1
        words = (claim.evidence.start,) if is_alone else conflicts_and_duplicates.wording(claim.text)
        identity = (*scope, *words, *urls)
        earlier = self.said.get(identity)
        if earlier and not _in_another_section(earlier.stored.claim, claim):
            if earlier.stored.shared == shared:  # nothing restricted joins the team's part, even as a footnote
                earlier.repeats.append(claim.evidence)
            return None
        self.count += 1
        self.said[identity] = PlacedClaim(
            stored=StoredClaim(at=(unit, FIRST_POSITION - self.count), claim=claim, team=self.team, shared=shared),
            section=self._heading(claim.voice) if mention else None,
            main=mention is None,
            verbatim=True,
            weight=mention.weight if mention else 0,
        )
        return self.said[identity]

    def _heading(self, voice: Voice) -> str:
        if voice == "document":
            return ELSEWHERE if self.meta.documents or self.meta.entities else "Key facts"
        return "From chat" if voice == "chat" else "Links shared"

    def _repeats_and_disputes(
        self, similar: Sequence[StoredMention], mentions: Sequence[StoredMention]
    ) -> tuple[list[StoredMention], list[StoredMention]]:
        """Those that repeat one of the page's statements from documents, and those that dispute one.

        The other side of a conflict stays on the page once a reviewer has kept it, or has found that both hold.
        """
        passing = [m for m in mentions if m.weight == MentionWeight.PASSING and m.claim.voice == "chat"]
        if not similar and not passing:
            return [], []
        own, lost = defaultdict(list), defaultdict(list)
        for claim in (claim for claim in self.lost if claim.portable):
            lost[conflicts_and_duplicates.duplicate_key(claim.text)].append(claim)
        stated = [placed.stored.claim for placed in self.found.placed]
        stated = [claim for claim in stated if claim.portable and claim.voice == "document"]
        for claim in stated:
            own[conflicts_and_duplicates.duplicate_key(claim.text)].append(claim)
        repeating = []
        disputing = [m for m in passing if any(conflicts_and_duplicates.conflict(m.claim.text, c.text) for c in stated)]
        for mention in similar:
            text = mention.claim.text
            alike = own[key := conflicts_and_duplicates.duplicate_key(text)]
            if any(conflicts_and_duplicates.wording(text) == conflicts_and_duplicates.wording(c.text) for c in alike):
                repeating.append(mention)
            elif any(conflicts_and_duplicates.conflict(text, claim.text) for claim in [*alike, *lost[key]]):
                disputing.append(mention)
        return repeating, disputing

    def _score(self, mention: StoredMention, placed: PlacedClaim) -> float:
        text = mention.claim.text
        defining = mention.weight >= MentionWeight.SUBJECT and summary.defines(self.meta, text)
        specific = sentences.has_figure(text) + 0.5 * sentences.has_rule(text)
        outdated = mention.claim.evidence.source.outdated
        return mention.weight + 3 * defining + specific + min(len(placed.repeats), 2) - 2 * outdated


def _conflicts(claims: Sequence[StoredClaim]) -> Iterator[Link]:
    """Between the statements of different items."""
    by_item: dict[str, list[StoredClaim]] = defaultdict(list)
    for stored in claims:
        if stored.claim.portable and stored.claim.kind in ("statement", "item"):
            item = stored.claim.evidence.source.item
            for earlier in (earlier for other, some in by_item.items() if other != item for earlier in some):
                if conflicts_and_duplicates.disagree(earlier.claim, stored.claim):
                    yield Link(one=earlier.at, other=stored.at, relation="conflicts")
            by_item[item].append(stored)


def _in_another_section(earlier: Claim, claim: Claim) -> bool:
    """Under another heading of the same document, the same fragment or figure has another scope."""
    apart = earlier.evidence.parsed_text == claim.evidence.parsed_text and earlier.headings != claim.headings
    return apart and (not claim.portable or sentences.has_figure(claim.text))
