"""Assembles any page for one reader, from stored documents, claims, links and articles. It calls no model."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import partial

from compiler.link import relations, timing
from compiler.link.relations import Relations
from compiler.pages import corrections, parts, summary, version_notices
from compiler.pages.assembly import (
    after_review,
    neighbours,
    outliner,
    verbatim_claims,
    whole_document,
)
from compiler.pages.assembly.outliner import PlacedClaim
from compiler.pages.catalog import Catalog
from compiler.pages.page_structure import AssembledPage, MainSource, Outline, PageMeta, Statement, TimelineEvent
from compiler.pages.written import placing
from schema.conventions import SUMMARY, TIMELINE
from schema.derived import OVERVIEW_KEY
from schema.errors import NotFoundError
from store.wiki.wiki_reader import StoredClaim, StoredEntity, WikiReader

DIRECTORY_CLAIMS = 3


def page(catalog: Catalog, meta: PageMeta) -> AssembledPage:
    """Assembles a saved answer, a generated page, or a subject's page. Of a long one, it gives the part asked for."""
    first = _first_part(catalog, replace(meta, part=1) if meta.part > 1 else meta)
    if meta.part > first.part_count:
        raise NotFoundError("There is no such page.")
    return _later_part(catalog, first, meta.part) if meta.part > 1 else first


def with_parts(catalog: Catalog, first: AssembledPage) -> Iterator[AssembledPage]:
    """The page and its later parts, each made when it is asked for."""
    yield first
    if first.part == 1:
        yield from (_later_part(catalog, first, number) for number in range(2, first.part_count + 1))


def _first_part(catalog: Catalog, meta: PageMeta) -> AssembledPage:
    if meta.saved:
        return AssembledPage(meta=meta, wholly_restricted=not meta.shared)
    if meta.kind:
        made = catalog.kinds[meta.kind].assemble(meta)
        first, *later = parts.paged(made.parts)
        return replace(made, parts=first, overflow=later, part_count=1 + len(later))
    catalog = catalog.for_page(meta)
    made = _subject_page(catalog, meta)
    histories = version_notices.histories(catalog, meta)
    listed = {version.unit for history in histories if history[1:] for version in history}
    notices = [*version_notices.notices(catalog, meta, histories)] or [*version_notices.stated_status(made)]
    made = replace(made, notices=notices, units=made.units | listed)
    for kind in catalog.kinds.values():
        made = kind.extend(made)
    return corrections.with_corrections(catalog, made) if catalog.rules.corrected else made


def _later_part(catalog: Catalog, first: AssembledPage, number: int) -> AssembledPage:
    """It has the page's notices, and nothing of other sources."""
    if (beyond := number - 2 - len(first.later_parts())) >= 0:
        rest = replace(first, part=number, parts=first.overflow[beyond], restricted_parts=[])
        return replace(rest, outline=None, restricted_outline=None, summary=None, directory=[])
    whole, wanted = first.later_parts()[number - 2]
    document = whole_document.include(catalog.for_page(first.meta), whole.main, whole.claims, wanted)
    shown = Outline(documents=[replace(document, parts_before=whole.parts_before)] if document else [])
    for outline in first.outlines():
        if whole.main.shared == (outline is first.outline) or first.wholly_restricted:
            shown.chapters = outline.chapters_of(shown.documents)
            shown.overtaken = [old for old in outline.overtaken if document and document.holds(old.claim)]
    return AssembledPage(
        meta=first.meta,
        part=number,
        part_count=first.part_count,
        notices=first.notices,
        corrections=first.corrections,
        outline=shown,
        wholly_restricted=not whole.main.shared,
        targets={**first.targets, **(document.links.looked_up if document else {})},
        units=first.units,
    )


def _subject_page(catalog: Catalog, meta: PageMeta) -> AssembledPage:
    view, inputs = catalog.view, catalog.claims_for(meta)
    current, withdrawn = _placed(view, meta.entities), _placed(replace(view, withdrawn=True), meta.entities)
    filed = sorted([*current, *after_review.additions(catalog, meta, current, withdrawn)], key=_order)
    linked, links = relations.gather(view, (entry.stored for entry in filed), meta.foreign)
    consulted = {stored.at[0] for stored in (*linked, *(spot.stored for spot in withdrawn))}
    aside = _set_aside(catalog, meta, linked)
    filed = [entry for entry in filed if entry.stored.at[0] not in aside]
    linked = [stored for stored in linked if stored.at[0] not in aside]
    verbatim = verbatim_claims.choose(inputs, meta, view.team or 0)
    placed = [*filed, *verbatim.placed]
    claims, links = [*linked, *(entry.stored for entry in verbatim.placed)], [*links, *verbatim.links]

    own = defaultdict(list, {unit: [*some] for unit, some in inputs.claims.items()})
    for entry in filed:
        own[entry.stored.at[0]].append(entry.stored.claim)
    documents = whole_document.include_all(catalog, [m for m in _main_sources(meta) if m.unit not in aside], own)
    shared = [document for document in documents if document.main.shared]
    directory = list(_directory(catalog)) if meta.key == OVERVIEW_KEY else []
    # A document's own page opens with it, even if only chat about it is open to the whole team.
    has_shared_claims = any(entry.stored.shared for entry in placed) and (meta.entities or not documents)
    is_shared = bool(shared or directory or has_shared_claims or (meta.shared and not placed and not documents))

    template = catalog.conventions.template(meta.type)
    related = partial(Relations, links=links, conventions=catalog.conventions, day=catalog.day)
    # A document about the subject opens the page, even if no model has read it.
    leads = not (meta.documents and meta.documents[0].shared) or any(e.main and e.stored.shared for e in filed)
    restricted = None
    if is_shared:  # the whole team's part is made as if nothing restricted existed
        common = related([stored for stored in claims if stored.shared])
        main = outliner.shared_part(template, [e for e in placed if e.stored.shared], common, shared, leads=leads)
        if len(shared) < len(documents) or not all(stored.shared for stored in claims):
            restricted = outliner.restricted_part(template, placed, related(claims), documents)
    else:
        main = outliner.shared_part(template, placed, related(claims), documents)
    made = AssembledPage(
        meta=meta,
        summary=None if meta.entities and leads else summary.choose(meta, main),
        outline=main,
        directory=directory,
        restricted_outline=restricted,
        wholly_restricted=not is_shared,
        units=frozenset(consulted),
        expires=timing.next_change(
            [*(stored.claim for stored in linked), *(said.claim for *_, said in directory)], catalog.day
        ),
        overflow=parts.paged(_older(main)) if main.older else [],
    )
    made = neighbours.by_links_and_mentions(catalog, made, inputs, verbatim.mentions)
    made = replace(made, part_count=1 + len(made.later_parts()) + len(made.overflow))
    if meta.entities:
        made = neighbours.by_subjects(catalog, made, linked, (entry.stored.at for entry in filed))
    main.named = list({listed.slug: listed for _, listed, _ in directory}.values())
    return placing.with_article(catalog, made) if meta.entities or directory else made


def _set_aside(catalog: Catalog, meta: PageMeta, claims: Sequence[StoredClaim]) -> set[int]:
    """The model-read documents in whose place another version is in force, unless the page has no other."""
    units = {stored.at[0] for stored in claims if stored.claim.voice == "document"}
    aside = catalog.versions.set_aside(units) if units else set()
    return aside if meta.units - aside else aside - meta.units


def _older(outline: Outline) -> list[parts.Part]:
    def line(event: TimelineEvent) -> parts.Line:
        label = "Superseded: " if event.superseded_by else "Ended: " if event.has_ended else ""
        day: parts.Line = [parts.Strong(str(event.day)), ": "] if event.day != date.min else []
        return [*day, label, event.statement.claim]

    return [parts.Heading("Older statements"), parts.Bullets([*map(line, outline.older)])]


def _main_sources(meta: PageMeta) -> list[MainSource]:
    """The documents that are about the page's subject, with the whole team's first."""
    found = [MainSource(e.at[0], e.entity.source, e.shared) for e in meta.entities if e.entity.main]
    found += [MainSource(document.unit, document.subject.source, document.shared) for document in meta.documents]
    return sorted(dict.fromkeys(found), key=lambda main: not main.shared)


def _placed(view: WikiReader, entities: Sequence[StoredEntity]) -> list[PlacedClaim]:
    spots = {
        (found.at[0], spot.position): (found, spot)
        for found in sorted(entities, key=lambda found: found.entity.main)
        for spot in (*found.entity.placements, *found.withheld)
    }
    placed = []
    for stored in view.claims_at(spots.keys()) if spots else ():
        found, spot = spots[stored.at]
        placed.append(PlacedClaim(stored=stored, section=spot.section, primary=spot.primary, main=found.entity.main))
    return sorted(placed, key=_order)


def _order(placed: PlacedClaim) -> tuple[bool, bool, tuple[str, str, str, int], int]:
    return not placed.stored.shared, not placed.main, placed.stored.claim.order, placed.stored.at[1]


def _directory(catalog: Catalog) -> Iterator[tuple[str, PageMeta, Statement]]:
    """Each listed page with the few claims that best introduce it, among those that simply hold."""
    for meta in catalog.entities.directory:
        placed = [e for e in _placed(catalog.view, meta.entities) if e.stored.shared and e.stored.claim.portable]
        placed.sort(key=lambda entry: entry.stored.claim.said or date.min, reverse=True)
        placed.sort(key=lambda e: (e.section != SUMMARY, not e.main, e.section == TIMELINE, not e.primary))
        best = [entry.stored for entry in placed[: 3 * DIRECTORY_CLAIMS]]
        claims, links = relations.gather(catalog.view, best, meta.foreign)
        common = Relations([stored for stored in claims if stored.shared], links, catalog.conventions, catalog.day)
        holding = [one for one in best if not (common.changes(one.at) or common.conflicting(one.at))]
        for stored in [one for one in holding if timing.state(one.claim, catalog.day) != timing.ENDED][
            :DIRECTORY_CLAIMS
        ]:
            yield catalog.conventions.template(meta.type).plural, meta, Statement(claim=stored.claim, at=stored.at)
