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
    held, links = relations.gather(view, (each.held for each in placed), head.foreign)
    seen = Relations(held, links, catalog.conventions)
    # A document about the subject opens the page, even if no model has read it.
    unread = head.documents and head.documents[0].shared and not any(each.main and each.held.shared for each in placed)
    base = (
        extractive_page.write(catalog, replace(head, entities=()))
        if unread
        else extractive_page.unread_part(catalog, head)
    )
    directory = list(_directory(catalog)) if head.key == OVERVIEW_KEY else []
    emptied = head.shared and not placed and not base.restricted  # by corrections
    if base.summary or base.sections or directory or emptied or any(each.held.shared for each in placed):
        # The whole team's part is made as if nothing narrower existed.
        common = Relations([each for each in held if each.shared], links, catalog.conventions)
        main = sections.shared_part(template, [each for each in placed if each.held.shared], common, leads=not unread)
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
    beside = view.entities(units={each.at[0] for each in held})
    referrers = view.referrers(filter(is_address, head.keys))
    inward = {
        (each.unit, key)
        for each in referrers
        if not each.subject.redirect
        for key in filter(is_address, each.subject.keys)
    }
    outward = {key for each in head.entities for key in each.entity.refers}
    outward |= {key for each in head.documents for key in each.subject.refers}
    linked = {link.url for each in held for link in each.claim.links if is_address(link.url)}
    targets = catalog.resolve({head.key, *outward, *linked, *(k for _, k in inward), *(e.entity.key for e in beside)})
    subjects: dict[Reference, list[PageMeta]] = defaultdict(list)
    for found in beside:
        for other in targets[found.entity.key]:
            if other.slug != head.slug and any(each.at == found.at for each in other.entities):
                for each in found.entity.placements:
                    subjects[found.at[0], each.position].append(other)
    for part in filter(None, (page.outline, page.restricted_outline)):
        for statement in part.statements():
            narrow = page.wholly_restricted or part is page.restricted_outline
            statement.names = [other for other in subjects[statement.at] if other.shared or narrow]
    related = [
        *(other for each in placed for other in subjects[each.held.at]),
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
            each for each in _placed(catalog.view, head.entities) if each.held.shared and each.held.claim.portable
        ]
        best = sorted(placed, key=lambda each: (each.section != SUMMARY, not (each.primary or each.main)))[:5]
        held, links = relations.gather(catalog.view, (each.held for each in best), head.foreign)
        common = Relations([each for each in held if each.shared], links, catalog.conventions)
        for each in best:
            if not common.successor(each.held.at) and not common.rivals(each.held.at):
                yield catalog.conventions.template(head.type).plural, head, Statement(claim=each.held.claim)
                break
