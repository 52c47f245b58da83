"""Turns the prose that version 0.1.0 stored for each section of a page into an article, with no call."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from compiler.articles.briefs import naming_units
from compiler.pages import assemble_page
from compiler.pages.catalog import Catalog
from compiler.pages.page_structure import AssembledPage, Statement
from compiler.pages.written import validity
from compiler.verify import checked_text
from compiler.verify.checked_text import Line, Piece
from compiler.verify.evidence import EvidenceEntry
from schema.conventions import SUMMARY
from schema.derived import Article
from store.wiki import articles
from store.wiki.articles import SectionProse


def convert(catalog: Catalog, team: int) -> None:
    """`catalog` reads as the whole team."""
    for key, sections in articles.take_section_prose(catalog.view.db, team).items():
        for meta in (meta for meta in catalog.named([key]) if meta.entities):
            own = [section for section in sections if section.title == meta.name]
            if article := _article(catalog, assemble_page.page(catalog, meta), own):
                articles.save(catalog.view.db, team, meta, article, day=None)


def _article(catalog: Catalog, page: AssembledPage, sections: Sequence[SectionProse]) -> Article | None:
    statements = {_identity(statement): statement for statement in page.statements()}
    order = [*catalog.conventions.template(page.meta.type).sections]
    sections = [section for section in sections if section.sentences and statements.keys() >= set(section.claims)]
    sections.sort(key=lambda section: order.index(section.heading) if section.heading in order else len(order))
    lead = [line for one in sections if one.heading == SUMMARY for line in _lines(one, statements)]
    body: list[Line] = []
    for heading in dict.fromkeys(section.heading for section in sections if section.heading != SUMMARY):
        body.append((Piece(text=heading.removeprefix("§ ") or "Details", opens="heading"),))
        body += [line for one in sections if one.heading == heading for line in _lines(one, statements)]
    if not (citations := checked_text.citations_of([*lead, *body])):
        return None
    units = naming_units(page.meta) | {statements[claim].at[0] for section in sections for claim in section.claims}
    return replace(
        validity.blank(catalog, page.meta.name, units, citations),
        lead=checked_text.as_sentences(lead, citations),
        body=checked_text.as_sentences(body, citations),
        citations=tuple(citations),
        known=frozenset(said.claim.evidence.mark for outline in page.outlines() for said in outline.all_statements()),
    )


def _lines(section: SectionProse, statements: Mapping[str, Statement]) -> Iterator[Line]:
    for at, sentence in enumerate(section.sentences):
        claims = [statements[section.claims[position]].claim for position in sentence.claims]
        entries = [EvidenceEntry(text=claim.text, quotes=(), place="", links=claim.links) for claim in claims]
        opens = sentence.opens or (None if at else "paragraph")
        links = list(checked_text.carried_links(sentence.text, entries))
        cited = [quote for claim in claims for quote in claim.quotes]
        yield (Piece(text=sentence.text, cited=cited, opens=opens, level=int(opens == "bullet"), links=links),)


def _identity(statement: Statement) -> str:
    return hashlib.sha256(f"{statement.claim.evidence.source.item}{statement.claim.text}".encode()).hexdigest()[:24]
