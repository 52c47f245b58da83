"""Finds the claims that another source superseded in a period."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from compiler.link import relations
from compiler.link.relations import Relations
from compiler.pages.changes.edits import Edit, entry_of
from compiler.pages.page_structure import PageMeta
from store.wiki import changes
from store.wiki.changes import Period
from store.wiki.wiki_reader import StoredClaim

if TYPE_CHECKING:
    from compiler.pages.catalog import Catalog


@dataclass(frozen=True, kw_only=True)
class Supersession:
    old: StoredClaim
    new: StoredClaim
    pages: list[PageMeta]  # on which the old claim stands

    @property
    def edit(self) -> Edit:
        return Edit(entry_of(self.old.claim), entry_of(self.new.claim))


def in_period(catalog: "Catalog", period: Period) -> list[Supersession]:
    view = catalog.view
    correcting = set(changes.correcting_units(view, period))
    if not correcting:
        return []
    claims, links = relations.gather(view, view.claims_in(correcting))
    linked = Relations(claims, links, catalog.conventions, catalog.day)
    pairs = [
        (old, new)
        for old in sorted(claims, key=lambda stored: stored.claim.order)
        if (new := linked.successor(old.at)) and new.at[0] in correcting and linked.fact(old.at)[0] is old
        if new.claim.voice == "document" or period.holds(new.claim.said)
    ]
    entities, found = view.entities(units={old.at[0] for old, _ in pairs}), []
    for old, new in pairs:
        keys = (stored.entity.key for stored in entities if stored.at[0] == old.at[0])
        pages = [meta for meta in catalog.reached(keys) if old.at in meta.placements]
        # A claim about another thing of the same name supersedes nothing.
        if not any(new.at in meta.foreign for meta in pages):
            found.append(Supersession(old=old, new=new, pages=pages))
    return found
