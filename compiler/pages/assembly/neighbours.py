"""Finds the pages that a page leads to, and those that lead to it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from compiler.pages.assembly import written_names
from compiler.pages.catalog import Catalog
from compiler.pages.page_claims import PageClaims
from compiler.pages.page_structure import AssembledPage, PageMeta
from schema.derived import Reference, is_address
from store.wiki.wiki_reader import StoredClaim, StoredMention


def by_links_and_mentions(
    catalog: Catalog, page: AssembledPage, inputs: PageClaims, mentions: Sequence[StoredMention]
) -> AssembledPage:
    """The pages that its documents link to or name, and those of the documents that link to it or name it."""
    meta = page.meta
    referrers = catalog.view.referrers(filter(is_address, meta.keys)) if meta.entities else inputs.referrers
    inward = {
        (referrer.unit, key)
        for referrer in referrers
        if not referrer.subject.redirect
        for key in filter(is_address, referrer.subject.keys)
    }
    inward |= {(mention.unit, mention.home) for mention in mentions if mention.home}
    outward = {meta.key, *inputs.mentioned, *(key for document in meta.documents for key in document.subject.refers)}
    outward |= {key for stored in meta.entities for key in stored.entity.refers}
    outward |= {key for mention in mentions if mention.weight for key in mention.keys}
    said = (shown.claim for shown in page.statements() if shown.claim.kind != "code")
    outward.update(*(written_names.keys(claim.text) for claim in said))
    linked = {link.url for shown in page.statements() for link in shown.claim.links if is_address(link.url)}
    targets = catalog.resolve({*outward, *linked, *(key for _, key in inward)})
    homes = {unit: other for unit, key in inward for other in targets[key] if unit in other.units}
    for statement in page.statements():
        statement.home = homes.get(statement.at[0])
    related = [other for key in outward for other in targets[key]]
    for document in page.documents():
        targets |= document.links.looked_up
        related += document.links.pages.values()
    return replace(
        page, related=other_pages(meta, related), backlinks=other_pages(meta, homes.values()), targets=targets
    )


def by_subjects(
    catalog: Catalog, page: AssembledPage, claims: Sequence[StoredClaim], filed: Iterable[Reference]
) -> AssembledPage:
    """Adds the other subjects that a model found in the page's claims."""
    beside = catalog.view.entities(units={stored.at[0] for stored in claims})
    targets = catalog.resolve(found.entity.key for found in beside)
    subjects: dict[Reference, list[PageMeta]] = defaultdict(list)
    homes: dict[int, PageMeta] = {}
    for found in beside:
        for other in targets[found.entity.key]:
            if other.slug != page.meta.slug and any(stored.at == found.at for stored in other.entities):
                homes |= {found.at[0]: other} if found.entity.main else {}
                for placement in found.entity.placements:
                    subjects[found.at[0], placement.position].append(other)
    for outline in page.outlines():
        narrow = page.wholly_restricted or outline is page.restricted_outline
        for statement in outline.statements():
            statement.names = [other for other in subjects[statement.at] if other.shared or narrow]
            statement.home = statement.home or homes.get(statement.at[0])
    related = other_pages(page.meta, [*page.related, *(other for at in filed for other in subjects[at])])
    return replace(page, related=related, targets=page.targets | targets)


def other_pages(meta: PageMeta, pages: Iterable[PageMeta]) -> list[PageMeta]:
    """The distinct pages other than this one, in order of title."""
    distinct = {page.slug: page for page in pages if page.slug != meta.slug}
    return sorted(distinct.values(), key=lambda page: (page.title.casefold(), page.slug))
