"""Chooses, merges and orders a page's statements without a model."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import compress

from compiler.link import conflicts_and_duplicates
from compiler.pages import summary
from compiler.pages.catalog import Catalog
from compiler.pages.page_claims import PageClaims
from compiler.pages.page_structure import AssembledPage, PageMeta, Section, Statement
from schema.derived import Claim, MentionWeight, Voice
from store.wiki.wiki_reader import DocumentSubject, StoredMention
from text import key_phrases, sentences

MAX_PER_DOCUMENT = 2
MAX_BY_VOICE: dict[Voice, int] = {"document": 12, "chat": 30, "link": 30}


def write(catalog: Catalog, meta: PageMeta) -> AssembledPage:
    """Assembles a page from its own documents and from what other sources say about its subject."""
    inputs = catalog.claims_for(meta)
    own, mentions, similar = meta.documents, inputs.mentions, inputs.similar
    if (
        any(mention.weight == MentionWeight.DECLARED for mention in mentions)
        and not own
        and key_phrases.is_ordinary(meta.title)
    ):
        mentions = [
            mention
            for mention in mentions
            if mention.named or mention.weight in (MentionWeight.NEARBY, MentionWeight.CONTEXT)
        ]

    writer = _Writer(inputs, meta)
    shared = [document for document in meta.documents if document.shared]
    sections = writer.sections(
        shared, [mention for mention in mentions if mention.shared], [mention for mention in similar if mention.shared]
    )
    restricted = writer.sections(
        meta.documents[len(shared) :], [mention for mention in mentions if not mention.shared], similar
    )
    wholly_restricted = not sections and bool(restricted or not meta.shared)
    if wholly_restricted:
        sections, restricted = restricted, []

    inward = {(referrer.unit, referrer.subject.key) for referrer in inputs.referrers if not referrer.subject.redirect}
    inward |= {
        (mention.unit, mention.home)
        for mention in [*mentions, *(gathered for gathered, _ in writer.gathered)]
        if mention.home
    }
    outward = {meta.key, *inputs.mentioned, *(key for document in meta.documents for key in document.subject.refers)}
    outward |= {key for mention in mentions if mention.weight for key in mention.keys}
    targets = catalog.resolve(outward | {key for _, key in inward})
    homes = {unit: page for unit, key in inward for page in targets[key] if unit in page.units}
    for mention, statement in writer.gathered:
        statement.home = homes.get(mention.unit)

    # Corrections may have superseded all of it.
    opening, leads = summary.choose(meta, sections) if sections else (None, False)
    return AssembledPage(
        meta=meta,
        summary=opening,
        summary_leads=leads,
        sections=[section for section in sections if section.statements],
        restricted=restricted,
        wholly_restricted=wholly_restricted,
        related=other_pages(meta, (page for key in outward for page in targets[key])),
        backlinks=other_pages(meta, homes.values()),
        targets=targets,
    )


def unread_part(catalog: Catalog, meta: PageMeta) -> AssembledPage:
    """For a model's page, what the sources that no model has read say."""
    inputs, own = catalog.claims_for(meta), meta.units
    # Without a model, a person's work cannot be told from gossip.
    mentions = [] if meta.type == "person" else [mention for mention in inputs.mentions if mention.unit not in own]
    writer, shared = _Writer(inputs, meta), [document for document in meta.documents if document.shared]
    sections = writer.sections(shared, [mention for mention in mentions if mention.shared], [])
    restricted = writer.sections(
        meta.documents[len(shared) :], [mention for mention in mentions if not mention.shared], []
    )
    return AssembledPage(meta=meta, sections=sections, restricted=restricted)


class _Writer:
    """Remembers what the page has said, so that it says nothing twice."""

    def __init__(self, inputs: PageClaims, meta: PageMeta) -> None:
        self.claims, self.withdrawn, self.meta = inputs.claims, inputs.withdrawn, meta
        self.said: dict[tuple[object, ...], Statement] = {}
        self.shown: list[Statement] = []
        self.lost: list[Claim] = []  # what was withdrawn from the documents so far
        self.gathered: list[tuple[StoredMention, Statement]] = []
        # Statements of the whole team's part. Nothing restricted may join them, even as a footnote.
        self.closed: set[Statement] = set()

    def sections(
        self, documents: Sequence[DocumentSubject], mentions: Sequence[StoredMention], similar: Sequence[StoredMention]
    ) -> list[Section]:
        sections = []
        for document in documents:
            statements = [new for claim in self.claims[document.unit] if (new := self._add(claim))]
            heading = (
                None
                if document is self.meta.documents[0] and not self.meta.entities
                else f"From {document.subject.source.path}"
            )
            sections.append(Section(heading=heading, style="document", statements=statements))
            self.shown += statements
            self.lost += self.withdrawn[document.unit]
        repeating, disputing = self._repeats_and_disputes(similar)
        candidates = {mention.claim.evidence: mention for mention in [*repeating, *disputing, *mentions]}
        ordered = sorted(candidates.values(), key=lambda mention: mention.claim.order)
        elsewhere = "From other sources" if self.meta.documents else "Key facts"
        headings: dict[Voice, str] = {
            "document": "Quoted from other sources" if self.meta.entities else elsewhere,
            "chat": "From chat",
            "link": "Links shared",
        }
        for voice, heading in headings.items():
            statements = self._gather(
                [mention for mention in ordered if mention.claim.voice == voice], disputing, MAX_BY_VOICE[voice]
            )
            sections.append(Section(heading=heading, style="gathered", statements=statements))
            self.shown += statements
        self._mark_disputes()
        self.closed = set(self.said.values())
        return [section for section in sections if section.statements]

    def _add(self, claim: Claim) -> Statement | None:
        """A new statement, or None if the claim only repeats one."""
        # A fragment means what its place says, so it merges only with the same place in another copy.
        scope = () if claim.portable else (claim.headings, claim.block)
        urls = [link.url for link in claim.links if claim.kind == "link"]
        identity = (*scope, *conflicts_and_duplicates.wording(claim.text), *urls)
        earlier = self.said.get(identity)
        if earlier is None or _in_another_section(earlier.claim, claim):
            self.said[identity] = Statement(claim=claim)
            return self.said[identity]
        if earlier not in self.closed:
            earlier.repeats.append(claim.evidence)
        return None

    def _repeats_and_disputes(
        self, similar: Sequence[StoredMention]
    ) -> tuple[list[StoredMention], list[StoredMention]]:
        """Of the statements that open like the page's own, those that repeat one and those that dispute one.

        The other side of a conflict stays on the page once a reviewer has kept it, or has found that both hold.
        """
        if not similar:
            return [], []
        own, lost = defaultdict(list), defaultdict(list)
        for claim in self.lost:
            if claim.portable:
                lost[conflicts_and_duplicates.duplicate_key(claim.text)].append(claim)
        for statement in self.shown:
            if statement.claim.portable and statement.claim.voice == "document":
                own[conflicts_and_duplicates.duplicate_key(statement.claim.text)].append(statement.claim)
        repeating, disputing = [], []
        for mention in similar:
            alike = own[key := conflicts_and_duplicates.duplicate_key(mention.claim.text)]
            if any(
                conflicts_and_duplicates.wording(mention.claim.text) == conflicts_and_duplicates.wording(claim.text)
                for claim in alike
            ):
                repeating.append(mention)
            elif any(
                conflicts_and_duplicates.conflict(mention.claim.text, claim.text) for claim in [*alike, *lost[key]]
            ):
                disputing.append(mention)
        return repeating, disputing

    def _gather(
        self, mentions: Sequence[StoredMention], disputing: Sequence[StoredMention], limit: int
    ) -> list[Statement]:
        known = [statement.claim.text for statement in self.shown]
        fresh = [(mention, new) for mention in mentions if (new := self._add(mention.claim))]
        urgent = {mention.claim.evidence for mention in disputing}
        # Ascending and then reversed, so that among equals the latest chat stays.
        fresh.sort(key=lambda pair: (pair[0].claim.evidence in urgent, self._score(*pair)))
        taken: Counter[int] = Counter()
        chosen: list[tuple[StoredMention, Statement]] = []
        for mention, statement in reversed(fresh):
            crowded = len(chosen) >= limit or (mention.home and taken[mention.unit] >= MAX_PER_DOCUMENT)
            if not crowded and not any(text.startswith(mention.claim.text) for text in known):
                taken[mention.unit] += 1
                statement.weight = mention.weight
                chosen.append((mention, statement))
        self.gathered += chosen
        return sorted((statement for _, statement in chosen), key=lambda statement: statement.claim.order)

    def _score(self, mention: StoredMention, statement: Statement) -> float:
        text = mention.claim.text
        defining = mention.weight >= MentionWeight.SUBJECT and summary.defines(self.meta, text)
        specific = sentences.has_figure(text) + 0.5 * sentences.has_rule(text)
        outdated = mention.claim.evidence.source.outdated
        return mention.weight + 3 * defining + specific + min(len(statement.repeats), 2) - 2 * outdated

    def _mark_disputes(self) -> None:
        comparable = [
            statement
            for statement in self.shown
            if statement.claim.portable and statement.claim.kind in ("statement", "item")
        ]
        items = [statement.claim.evidence.source.item for statement in comparable]
        for at, (later, item) in enumerate(zip(comparable, items, strict=True)):
            for earlier in [] if later in self.closed else compress(comparable, map(item.__ne__, items[:at])):
                if conflicts_and_duplicates.disagree(earlier.claim, later.claim):
                    later.disputes.append(earlier.claim)
                    if earlier not in self.closed:
                        earlier.disputes.append(later.claim)


def _in_another_section(earlier: Claim, claim: Claim) -> bool:
    """Under another heading of the same document, the same fragment or figure has another scope."""
    apart = earlier.evidence.parsed_text == claim.evidence.parsed_text and earlier.headings != claim.headings
    return apart and (not claim.portable or sentences.has_figure(claim.text))


def other_pages(meta: PageMeta, pages: Iterable[PageMeta]) -> list[PageMeta]:
    """The distinct pages other than this one, in order of title."""
    distinct = {page.slug: page for page in pages if page.slug != meta.slug}
    return sorted(distinct.values(), key=lambda page: (page.title.casefold(), page.slug))
