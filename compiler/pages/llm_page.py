"""Assembles a model's page for one reader, from stored claims, links and prose. It calls no model."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from compiler.extract.subjects import is_address
from compiler.link import relations
from compiler.link.relations import Relations
from compiler.pages import after_review, amendments, extractive_page, prose, sections
from compiler.pages.catalog import Catalog
from compiler.pages.page_model import Outline, Page, PageMeta, Statement
from compiler.pages.sections import Placed
from schema.conventions import SUMMARY
from schema.derived import OVERVIEW_KEY, Reference
from store.wiki.wiki_reader import StoredClaim, StoredEntity, WikiReader


def page(catalog: Catalog, head: PageMeta) -> Page:
    """Any page, of whichever kind it is."""
    if head.saved:
        return Page(head=head, wholly_restricted=not head.shared)
    catalog = catalog.writing(head)
    made = _article(catalog, head) if head.entities or head.type == "overview" else extractive_page.write(catalog, head)
    made = amendments.corrected(catalog, made) if catalog.rules.corrected else made
    return amendments.linked(catalog, made) if catalog.rules.linked else made


def _article(catalog: Catalog, head: PageMeta) -> Page:
    view, template = catalog.view, catalog.conventions.template(head.type)
    standing = _placed(view, head.entities)
    withdrawn = _placed(replace(view, withdrawn=True), head.entities)
    placed = sorted([*standing, *after_review.additions(catalog, head, standing, withdrawn)], key=_order)
    held, links = relations.gather(view, (entry.held for entry in placed), head.foreign)
    seen = Relations(held, links, catalog.conventions)
    # A document about the subject opens the page, even if no model has read it.
    unread = (
        head.documents and head.documents[0].shared and not any(entry.main and entry.held.shared for entry in placed)
    )
    base = (
        extractive_page.write(catalog, replace(head, entities=()))
        if unread
        else extractive_page.unread_part(catalog, head)
    )
    directory = list(_directory(catalog)) if head.key == OVERVIEW_KEY else []
    emptied = head.shared and not placed and not base.restricted  # by corrections
    if base.summary or base.sections or directory or emptied or any(entry.held.shared for entry in placed):
        # The whole team's part is made as if nothing narrower existed.
        common = Relations([stored for stored in held if stored.shared], links, catalog.conventions)
        main = sections.shared_part(
            template, [entry for entry in placed if entry.held.shared], common, leads=not unread
        )
        prose.attach(main, head, view.prose(head.key))
        narrower = sections.narrower_part(template, placed, seen)
    else:
        main, narrower = sections.shared_part(template, placed, seen), Outline(lead=[], chapters=[], timeline=[])
        base = replace(base, sections=base.restricted, restricted=[], wholly_restricted=True)
    return _linked(
        catalog,
        placed,
        held,
        replace(
            base,
            head=head,
            outline=main,
            directory=directory,
            restricted_outline=narrower if narrower.chapters or narrower.timeline else None,
            units=frozenset(claim.at[0] for claim in (*held, *(spot.held for spot in withdrawn))),
        ),
    )


def _linked(catalog: Catalog, placed: Sequence[Placed], held: Sequence[StoredClaim], page: Page) -> Page:
    """With its claims' other subjects, and the documents that link to it or that it links to."""
    view, head = catalog.view, page.head
    beside = view.entities(units={stored.at[0] for stored in held})
    referrers = view.referrers(filter(is_address, head.keys))
    inward = {
        (referrer.unit, key)
        for referrer in referrers
        if not referrer.subject.redirect
        for key in filter(is_address, referrer.subject.keys)
    }
    outward = {key for stored in head.entities for key in stored.entity.refers}
    outward |= {key for document in head.documents for key in document.subject.refers}
    linked = {link.url for stored in held for link in stored.claim.links if is_address(link.url)}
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
        *(other for entry in placed for other in subjects[entry.held.at]),
        *(o for k in outward for o in targets[k]),
    ]
    backlinks = [other for unit, key in inward for other in targets[key] if unit in other.units]
    return replace(
        page,
        related=extractive_page.others(head, [*page.related, *related]),
        backlinks=extractive_page.others(head, [*page.backlinks, *backlinks]),
        targets=page.targets | targets,
    )


def _placed(view: WikiReader, entities: Sequence[StoredEntity]) -> list[Placed]:
    spots = {
        (found.at[0], spot.position): (found, spot)
        for found in entities
        for spot in (*found.entity.placements, *found.withheld)
    }
    placed = []
    for held in view.held_at(spots.keys()):
        found, spot = spots[held.at]
        placed.append(Placed(held=held, section=spot.section, primary=spot.primary, main=found.entity.main))
    return sorted(placed, key=_order)


def _order(placed: Placed) -> tuple[bool, bool, tuple[str, str, str, int], int]:
    return not placed.held.shared, not placed.main, placed.held.claim.order, placed.held.at[1]


def _directory(catalog: Catalog) -> Iterator[tuple[str, PageMeta, Statement]]:
    """Each listed page with the claim that best introduces it, among those that stand undisputed."""
    for head in catalog.entities.directory:
        placed = [
            entry for entry in _placed(catalog.view, head.entities) if entry.held.shared and entry.held.claim.portable
        ]
        best = sorted(placed, key=lambda entry: (entry.section != SUMMARY, not (entry.primary or entry.main)))[:5]
        held, links = relations.gather(catalog.view, (entry.held for entry in best), head.foreign)
        common = Relations([stored for stored in held if stored.shared], links, catalog.conventions)
        for entry in best:
            if not common.successor(entry.held.at) and not common.rivals(entry.held.at):
                yield catalog.conventions.template(head.type).plural, head, Statement(claim=entry.held.claim)
                break
