"""Collects question-and-answer pairs from a reader's wikis, without the claims that must not be taught."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace

from answers.reader_service import ReaderService
from answers.wiki_view import WikiView
from compiler.pages import assemble_page
from compiler.pages.page_structure import PageMeta
from schema.api.exports import Side, Tuning
from schema.derived import OVERVIEW_KEY
from services.exports.fine_tuning import answer_text, from_chat, from_pages
from services.exports.fine_tuning.doubtful_claims import DoubtfulClaims
from services.exports.fine_tuning.omissions import Omissions
from services.exports.fine_tuning.pairs import Pair, PairDraft
from store.acl import access
from store.acl.access import Outbound, Reader
from store.db import Connection
from store.sources.sources import DEFAULT_TEAM


def side_of(group: str, test_percent: int) -> Side:
    """Assigns a page or thread to the training or test set, by a hash, so that it stays there as the wiki grows."""
    return "test" if int.from_bytes(hashlib.sha256(group.encode()).digest()[:8]) % 100 < test_percent else "train"


def _export_reader(db: Connection, reader: Reader, options: Tuning) -> Reader:
    """Narrows the reader to what may go into the file.

    The chat model's settings do not apply: the file can go to any provider, and its content stays in the trained model.
    """
    if not options.include_restricted:
        reader = replace(reader, within=access.readable_acl_ids(db, access.reader(db, None)))
    return reader if options.include_never_send else replace(reader, outbound=Outbound(open_to=None))


def pairs(service: ReaderService, options: Tuning, omissions: Omissions) -> Iterator[Pair]:
    teams, settings = service.scope(options.team), service.store.settings
    with service.store.reading() as db:
        reader = _export_reader(db, service.reader, options)
        sending = replace(reader, outbound=access.outbound(db, settings)) if options.model and settings.writer else None
        for name, team in teams.items():
            yield from _Collector(
                service=service,
                name=name,
                team=team,
                options=options,
                wiki=WikiView(db=db, reader=reader, team=team),
                sending=WikiView(db=db, reader=sending, team=team) if sending else None,
                doubts=DoubtfulClaims(WikiView(db=db, reader=service.reader, team=team).catalog(team)),
                omissions=omissions,
            ).pairs()


@dataclass(frozen=True, kw_only=True)
class _Collector:
    service: ReaderService
    name: str
    team: int
    options: Tuning
    wiki: WikiView
    sending: WikiView | None  # reads only what may be sent to the chat model
    doubts: DoubtfulClaims
    omissions: Omissions

    def pairs(self) -> Iterator[Pair]:
        catalog = self.wiki.catalog(self.team)
        # A saved answer is made of a model's sentences, and not of claims.
        metas = catalog.prefetching(meta for meta in catalog.after("") if not meta.saved)
        for meta in self.service.progress.track(metas, f"Reading {self.name}"):
            page = assemble_page.page(catalog, meta)
            self.doubts.notice(page)
            if meta.key == OVERVIEW_KEY:  # every team's has the same title
                title = "The company" if self.name == DEFAULT_TEAM else f"The {self.name} team"
                page = replace(page, meta=replace(meta, title=title))
            yield from self._kept(list(from_pages.drafts(page)), meta.slug, meta)
        for draft, stored_claims in from_chat.drafts(catalog.view, lambda: self.service.load_models().reranker):
            assert draft.asked
            self.doubts.look_up(stored_claims)
            yield from self._kept([draft], draft.asked.source.item, None)

    def _kept(self, drafts: list[PairDraft], group: str, meta: PageMeta | None) -> Iterator[Pair]:
        catalog = self.wiki.catalog(self.team)
        quotes = [quote for draft in drafts for quote in answer_text.quotes(draft)]
        approvals = catalog.view.approvals(quotes) if catalog.rules.approved else {}
        parsed_texts = self.wiki.made_from(quotes, [(self.team, meta)] if meta else []) if self.sending else set()
        sendable = tuple(sorted(parsed_texts)) if self._may_send(parsed_texts, meta) else ()
        own = {item for item, key in meta.items if not key} if meta else None
        for draft in drafts:
            reasons = {
                claim: self.doubts.of(claim)
                or ("not approved" if self.options.approved and claim.evidence not in approvals else None)
                for claim in draft.claims
            }
            if claims := self.omissions.without(draft, reasons):
                yield Pair(
                    **vars(replace(draft, claims=claims)),
                    team=self.name,
                    page=meta.slug if meta else None,
                    side=side_of(f"{self.name}/{group}", self.options.test_percent),
                    approvals=tuple(approvals.get(claim.evidence) for claim in claims),
                    sendable=sendable,
                    borrows=own is not None and any(claim.evidence.source.item not in own for claim in claims),
                )

    def _may_send(self, parsed_texts: set[int], meta: PageMeta | None) -> bool:
        if not self.sending or not self.sending.can_read(parsed_texts):
            return False
        # The title too may come from a source that must not be sent.
        same = self.sending.catalog(self.team).by_slug(meta.slug) if meta else None
        return meta is None or (same is not None and same.title == meta.title)
