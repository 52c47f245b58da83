"""Goes through a reader's wikis for pairs, and keeps of each what may be taught."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace

from answers.reader_service import ReaderService
from answers.wiki_view import WikiView
from compiler.pages import llm_page
from compiler.pages.page_model import PageMeta
from schema.api.exports import Side, Tuning
from schema.derived import OVERVIEW_KEY
from services.exports.fine_tuning import answer_text, from_chat, from_pages
from services.exports.fine_tuning.doubtful_claims import Doubts
from services.exports.fine_tuning.omissions import Losses
from services.exports.fine_tuning.pairs import Draft, Pair
from store.acl import access
from store.acl.access import Outbound, Reader
from store.db import Connection
from store.sources.sources import DEFAULT_TEAM


def side_of(group: str, test_percent: int) -> Side:
    """It depends on nothing else, so a page stays on its side as the wiki grows."""
    return "test" if int.from_bytes(hashlib.sha256(group.encode()).digest()[:8]) % 100 < test_percent else "train"


def _uploading(db: Connection, reader: Reader, wanted: Tuning) -> Reader:
    """What the chat model may get does not count here: this file can go to any provider, and stays in its model."""
    if not wanted.include_restricted:
        reader = replace(reader, within=access.readable_acl_ids(db, access.reader(db, None)))
    return reader if wanted.include_never_send else replace(reader, outbound=Outbound(open_to=None))


def pairs(desk: ReaderService, wanted: Tuning, losses: Losses) -> Iterator[Pair]:
    teams, settings = desk.scope(wanted.team), desk.store.settings
    with desk.store.reading() as db:
        reader = _uploading(db, desk.reader, wanted)
        sending = replace(reader, outbound=access.outbound(db, settings)) if wanted.model and settings.writer else None
        for name, team in teams.items():
            yield from _Collector(
                desk=desk,
                name=name,
                team=team,
                wanted=wanted,
                shelf=WikiView(db=db, reader=reader, team=team),
                sending=WikiView(db=db, reader=sending, team=team) if sending else None,
                doubts=Doubts(WikiView(db=db, reader=desk.reader, team=team).catalog(team)),
                losses=losses,
            ).pairs()


@dataclass(frozen=True, kw_only=True)
class _Collector:
    desk: ReaderService
    name: str
    team: int
    wanted: Tuning
    shelf: WikiView
    sending: WikiView | None  # what the chat model may get
    doubts: Doubts
    losses: Losses

    def pairs(self) -> Iterator[Pair]:
        catalog = self.shelf.catalog(self.team)
        # A saved answer is made of a model's sentences, and not of claims.
        heads = catalog.prepared(each for each in catalog.after("") if not each.saved)
        for head in self.desk.progress.track(heads, f"Reading {self.name}"):
            page = llm_page.page(catalog, head)
            self.doubts.notice(page)
            if head.key == OVERVIEW_KEY:  # every team's has the same title
                title = "The company" if self.name == DEFAULT_TEAM else f"The {self.name} team"
                page = replace(page, head=replace(head, title=title))
            yield from self._kept(list(from_pages.drafts(page)), head.slug, head)
        for draft, held in from_chat.drafts(catalog.view, lambda: self.desk.load_models().reranker):
            assert draft.asked
            self.doubts.look_up(held)
            yield from self._kept([draft], draft.asked.source.item, None)

    def _kept(self, drafts: list[Draft], group: str, head: PageMeta | None) -> Iterator[Pair]:
        catalog = self.shelf.catalog(self.team)
        quotes = [quote for each in drafts for quote in answer_text.quotes(each)]
        approvals = catalog.view.approvals(quotes) if catalog.rules.approved else {}
        behind = self.shelf.made_from(quotes, [(self.team, head)] if head else []) if self.sending else set()
        sendable = tuple(sorted(behind)) if self._may_send(behind, head) else ()
        own = {item for item, key in head.items if not key} if head else None
        for draft in drafts:
            reasons = {
                claim: self.doubts.of(claim)
                or ("not approved" if self.wanted.approved and claim.evidence not in approvals else None)
                for claim in draft.claims
            }
            if claims := self.losses.without(draft, reasons):
                yield Pair(
                    **vars(replace(draft, claims=claims)),
                    team=self.name,
                    page=head.slug if head else None,
                    side=side_of(f"{self.name}/{group}", self.wanted.test_percent),
                    approvals=tuple(approvals.get(each.evidence) for each in claims),
                    sendable=sendable,
                    borrows=own is not None and any(each.evidence.source.item not in own for each in claims),
                )

    def _may_send(self, parsed_texts: set[int], head: PageMeta | None) -> bool:
        if not self.sending or not self.sending.holds(parsed_texts):
            return False
        # A title too may come from what must stay here.
        same = self.sending.catalog(self.team).by_slug(head.slug) if head else None
        return head is None or (same is not None and same.title == head.title)
