"""Assembles any page for one reader, from stored claims, links and prose. It calls no model."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from compiler.extract.subjects import is_address
from compiler.link import relations
from compiler.link.relations import Relations
from compiler.pages import after_review, amendments, extractive_page, prose, sections
from compiler.pages.catalog import Catalog
from compiler.pages.page_model import Outline, Page, PageMeta, Statement
from compiler.pages.sections import PlacedClaim
from schema.conventions import SUMMARY
from schema.derived import OVERVIEW_KEY, Reference
from store.wiki.wiki_reader import StoredClaim, StoredEntity, WikiReader


def page(catalog: Catalog, head: PageMeta) -> Page:
    """Assembles a saved answer, an extractive page or a model's page, and adds its corrections."""
    if head.saved:
        return Page(head=head, wholly_restricted=not head.shared)
    catalog = catalog.for_page(head)
    made = _article(catalog, head) if head.entities or head.type == "overview" else extractive_page.write(catalog, head)
    made = amendments.with_corrections(catalog, made) if catalog.rules.corrected else made
    return amendments.with_added_links(catalog, made) if catalog.rules.linked else made


def _article(catalog: Catalog, head: PageMeta) -> Page:
    view, template = catalog.view, catalog.conventions.template(head.type)
    current_claims = _placed(view, head.entities)
    withdrawn = _placed(replace(view, withdrawn=True), head.entities)
    placed = sorted([*current_claims, *after_review.additions(catalog, head, current_claims, withdrawn)], key=_order)
    claims, links = relations.gather(view, (entry.stored for entry in placed), head.foreign)
    seen = Relations(claims, links, catalog.conventions)
    # A document about the subject opens the page, even if no model has read it.
    unread = (
        head.documents and head.documents[0].shared and not any(entry.main and entry.stored.shared for entry in placed)
    )
    base = (
        extractive_page.write(catalog, replace(head, entities=()))
        if unread
        else extractive_page.unread_part(catalog, head)
    )
    directory = list(_directory(catalog)) if head.key == OVERVIEW_KEY else []
    emptied = head.shared and not placed and not base.restricted  # by corrections
    if base.summary or base.sections or directory or emptied or any(entry.stored.shared for entry in placed):
        # The whole team's part is made as if nothing restricted existed.
        common = Relations([stored for stored in claims if stored.shared], links, catalog.conventions)
        main = sections.shared_part(
            template, [entry for entry in placed if entry.stored.shared], common, leads=not unread
        )
        prose.attach(main, head, view.prose(head.key))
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
            head=head,
            outline=main,
            directory=directory,
            restricted_outline=restricted if restricted.chapters or restricted.timeline else None,
            units=frozenset(claim.at[0] for claim in (*claims, *(spot.stored for spot in withdrawn))),
        ),
    )


def _linked(catalog: Catalog, placed: Sequence[PlacedClaim], claims: Sequence[StoredClaim], page: Page) -> Page:
    """Adds related pages and backlinks: its claims' other subjects, and the documents linked to or from it."""
    view, head = catalog.view, page.head
    beside = view.entities(units={stored.at[0] for stored in claims})
    referrers = view.referrers(filter(is_address, head.keys))
    inward = {
        (referrer.unit, key)
        for referrer in referrers
        if not referrer.subject.redirect
        for key in filter(is_address, referrer.subject.keys)
    }
    outward = {key for stored in head.entities for key in stored.entity.refers}
    outward |= {key for document in head.documents for key in document.subject.refers}
    linked = {link.url for stored in claims for link in stored.claim.links if is_address(link.url)}
    targets = catalog.resolve({head.key, *outward, *linked, *(k for _, k in inward), *(e.entity.key for e in beside)})
    subjects: dict[Reference, list[PageMeta]] = defaultdict(list)
    for found in beside:
        for other in targets[found.entity.key]:
            if other.slug != head.slug and any(stored.at == found.at for stored in other.entities):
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
        related=extractive_page.other_pages(head, [*page.related, *related]),
        backlinks=extractive_page.other_pages(head, [*page.backlinks, *backlinks]),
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
    for head in catalog.entities.directory:
        placed = [
            entry
            for entry in _placed(catalog.view, head.entities)
            if entry.stored.shared and entry.stored.claim.portable
        ]
        best = sorted(placed, key=lambda entry: (entry.section != SUMMARY, not (entry.primary or entry.main)))[:5]
        claims, links = relations.gather(catalog.view, (entry.stored for entry in best), head.foreign)
        common = Relations([stored for stored in claims if stored.shared], links, catalog.conventions)
        for entry in best:
            if not common.successor(entry.stored.at) and not common.rivals(entry.stored.at):
                yield catalog.conventions.template(head.type).plural, head, Statement(claim=entry.stored.claim)
                break
