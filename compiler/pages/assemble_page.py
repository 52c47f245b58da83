"""Assembles any page for one reader, from stored claims, links and prose. It calls no model."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from compiler.extract.title_and_type import is_address
from compiler.link import relations
from compiler.link.relations import Relations
from compiler.pages import after_review, corrections_and_links, extractive_page, prose, sections, version_notices
from compiler.pages.catalog import Catalog
from compiler.pages.page_structure import AssembledPage, Outline, PageMeta, Statement
from compiler.pages.sections import PlacedClaim
from schema.conventions import SUMMARY
from schema.derived import OVERVIEW_KEY, Reference
from store.wiki.wiki_reader import StoredClaim, StoredEntity, WikiReader


def page(catalog: Catalog, meta: PageMeta) -> AssembledPage:
    """Assembles a saved answer, an extractive page or a model's page, and adds its corrections."""
    if meta.saved:
        return AssembledPage(meta=meta, wholly_restricted=not meta.shared)
    if meta.kind:
        return catalog.kinds[meta.kind].assemble(meta)
    catalog = catalog.for_page(meta)
    made = _article(catalog, meta) if meta.entities or meta.type == "overview" else extractive_page.write(catalog, meta)
    histories = version_notices.histories(catalog, meta)
    listed = {version.unit for history in histories if history[1:] for version in history}
    notices = [*version_notices.notices(catalog, meta, histories), *made.notices]
    made = replace(made, notices=notices, units=made.units | listed)
    made = corrections_and_links.with_corrections(catalog, made) if catalog.rules.corrected else made
    return corrections_and_links.with_added_links(catalog, made) if catalog.rules.linked else made


def _article(catalog: Catalog, meta: PageMeta) -> AssembledPage:
    view, template = catalog.view, catalog.conventions.template(meta.type)
    current_claims = _placed(view, meta.entities)
    withdrawn = _placed(replace(view, withdrawn=True), meta.entities)
    placed = sorted([*current_claims, *after_review.additions(catalog, meta, current_claims, withdrawn)], key=_order)
    claims, links = relations.gather(view, (entry.stored for entry in placed), meta.foreign)
    seen = Relations(claims, links, catalog.conventions)
    # A document about the subject opens the page, even if no model has read it.
    unread = (
        meta.documents and meta.documents[0].shared and not any(entry.main and entry.stored.shared for entry in placed)
    )
    base = (
        extractive_page.write(catalog, replace(meta, entities=()))
        if unread
        else extractive_page.unread_part(catalog, meta)
    )
    directory = list(_directory(catalog)) if meta.key == OVERVIEW_KEY else []
    emptied = meta.shared and not placed and not base.restricted  # by corrections
    if base.summary or base.sections or directory or emptied or any(entry.stored.shared for entry in placed):
        # The whole team's part is made as if nothing restricted existed.
        common = Relations([stored for stored in claims if stored.shared], links, catalog.conventions)
        main = sections.shared_part(
            template, [entry for entry in placed if entry.stored.shared], common, leads=not unread
        )
        prose.attach(main, meta, view.prose(meta.key))
        restricted = sections.restricted_part(template, placed, seen)
    else:
        main, restricted = sections.shared_part(template, placed, seen), Outline(lead=[], chapters=[], timeline=[])
        base = replace(base, sections=base.restricted, restricted=[], wholly_restricted=True)
    return _linked(
        catalog,
        placed,
        claims,
        replace(
            base,
            meta=meta,
            outline=main,
            directory=directory,
            restricted_outline=restricted if restricted.chapters or restricted.timeline else None,
            units=frozenset(claim.at[0] for claim in (*claims, *(spot.stored for spot in withdrawn))),
        ),
    )


def _linked(
    catalog: Catalog, placed: Sequence[PlacedClaim], claims: Sequence[StoredClaim], page: AssembledPage
) -> AssembledPage:
    """Adds related pages and backlinks: its claims' other subjects, and the documents linked to or from it."""
    view, meta = catalog.view, page.meta
    beside = view.entities(units={stored.at[0] for stored in claims})
    referrers = view.referrers(filter(is_address, meta.keys))
    inward = {
        (referrer.unit, key)
        for referrer in referrers
        if not referrer.subject.redirect
        for key in filter(is_address, referrer.subject.keys)
    }
    outward = {key for stored in meta.entities for key in stored.entity.refers}
    outward |= {key for document in meta.documents for key in document.subject.refers}
    linked = {link.url for stored in claims for link in stored.claim.links if is_address(link.url)}
    targets = catalog.resolve({meta.key, *outward, *linked, *(k for _, k in inward), *(e.entity.key for e in beside)})
    subjects: dict[Reference, list[PageMeta]] = defaultdict(list)
    for found in beside:
        for other in targets[found.entity.key]:
            if other.slug != meta.slug and any(stored.at == found.at for stored in other.entities):
                for placement in found.entity.placements:
                    subjects[found.at[0], placement.position].append(other)
    for part in filter(None, (page.outline, page.restricted_outline)):
        for statement in part.statements():
            narrow = page.wholly_restricted or part is page.restricted_outline
            statement.names = [other for other in subjects[statement.at] if other.shared or narrow]
    related = [
        *(other for entry in placed for other in subjects[entry.stored.at]),
        *(o for k in outward for o in targets[k]),
    ]
    backlinks = [other for unit, key in inward for other in targets[key] if unit in other.units]
    return replace(
        page,
        related=extractive_page.other_pages(meta, [*page.related, *related]),
        backlinks=extractive_page.other_pages(meta, [*page.backlinks, *backlinks]),
        targets=page.targets | targets,
    )


def _placed(view: WikiReader, entities: Sequence[StoredEntity]) -> list[PlacedClaim]:
    spots = {
        (found.at[0], spot.position): (found, spot)
        for found in entities
        for spot in (*found.entity.placements, *found.withheld)
    }
    placed = []
    for stored in view.claims_at(spots.keys()):
        found, spot = spots[stored.at]
        placed.append(PlacedClaim(stored=stored, section=spot.section, primary=spot.primary, main=found.entity.main))
    return sorted(placed, key=_order)


def _order(placed: PlacedClaim) -> tuple[bool, bool, tuple[str, str, str, int], int]:
    return not placed.stored.shared, not placed.main, placed.stored.claim.order, placed.stored.at[1]


def _directory(catalog: Catalog) -> Iterator[tuple[str, PageMeta, Statement]]:
    """Each listed page with the claim that best introduces it, among those that are undisputed."""
    for meta in catalog.entities.directory:
        placed = [
            entry
            for entry in _placed(catalog.view, meta.entities)
            if entry.stored.shared and entry.stored.claim.portable
        ]
        best = sorted(placed, key=lambda entry: (entry.section != SUMMARY, not (entry.primary or entry.main)))[:5]
        claims, links = relations.gather(catalog.view, (entry.stored for entry in best), meta.foreign)
        common = Relations([stored for stored in claims if stored.shared], links, catalog.conventions)
        for entry in best:
            if not common.successor(entry.stored.at) and not common.conflicting(entry.stored.at):
                yield catalog.conventions.template(meta.type).plural, meta, Statement(claim=entry.stored.claim)
                break
