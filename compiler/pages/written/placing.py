"""Puts a stored article on its page, and works out which of the page's claims it leaves to be listed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from compiler.pages.catalog import Catalog
from compiler.pages.page_structure import AssembledPage, Outline, PageMeta
from compiler.pages.written import validity
from compiler.verify.details import unknown_detail
from compiler.verify.known_values import KnownValues
from schema.derived import Article, Evidence, Sentence
from store.wiki import articles
from text.naming.names import RARE
from text.words import commonness, terms, words

# The share of a claim's terms that the sentences citing it must have, to stand for it.
MIN_TERMS_KEPT = 0.4
Line = tuple[Sentence, ...]


def with_article(catalog: Catalog, page: AssembledPage) -> AssembledPage:
    """Without an article that still stands, a document's page opens with the lead from its reading."""
    meta, outline = page.meta, page.outline
    if not outline or catalog.view.approved_only:
        return page
    stored = None if page.wholly_restricted else articles.of_page(catalog.view, meta.slug)
    valid = validity.checked(catalog, stored) if stored and stored.title == meta.name else None
    if valid:
        page = replace(page, article=valid.article, units=page.units | valid.units)
    shown = valid.article if valid and valid.article.citations else _lead_of_document(meta, outline)
    if not shown:
        return page
    outline.article = replace(shown, body=tuple(_without_retelling(shown, outline)))
    _sort_claims(outline, outline.article)
    return replace(page, parsed_texts=page.parsed_texts | shown.parsed_texts)


def _lead_of_document(meta: PageMeta, outline: Outline) -> Article | None:
    unit = next((document.main.unit for document in outline.documents), None)
    stored = next((stored for stored in meta.entities if stored.at[0] == unit and stored.entity.main), None)
    if not stored or not stored.entity.lead or stored.withheld:
        return None
    disputed = {side.at for dispute in outline.disputes() for side in dispute.sides}
    standing = {
        s.at[1]: s.claim.evidence
        for s in outline.statements()
        if s.at[0] == unit and not s.changes and s.at not in disputed
    }
    cited = list(dict.fromkeys(position for sentence in stored.entity.lead for position in sentence.claims))
    if not standing.keys() >= set(cited):
        return None
    lead = tuple((replace(said, claims=tuple(map(cited.index, said.claims))),) for said in stored.entity.lead)
    citations = tuple(standing[position] for position in cited)
    return Article(title="", lead=lead, citations=citations, parsed_texts=frozenset([citations[0].parsed_text]))


def _without_retelling(article: Article, outline: Outline) -> Iterator[Line]:
    """Leaves out each section that is empty, or that cites only the document that the page holds anyway."""
    shown = {run.parsed_text for document in outline.documents[:1] for run in document.runs}
    number = 0

    def section_of(line: Line) -> int:
        nonlocal number
        number += line[0].opens == "heading"
        return number

    for _, group in groupby(article.body, section_of):
        lines = list(group)
        if not shown >= {article.citations[at].parsed_text for line in lines for said in line for at in said.claims}:
            yield from lines


def _sort_claims(outline: Outline, article: Article) -> None:
    """A sentence may cite a claim and not say it, so code compares their words and details."""
    facts = ((replace(fact.value, text=f"{fact.label} {fact.value.text}"),) for fact in article.facts)
    lines: Sequence[Line] = [*article.lead, *facts, *article.body]
    citing: dict[Evidence, list[str]] = defaultdict(list)
    for line in lines:
        for at in {at for said in line for at in said.claims}:
            citing[article.citations[at]] += [said.text for said in line]
    texts = [article.title, *(said.text for line in lines for said in line)]
    known = KnownValues(texts, [quote.source.dated for quote in citing if quote.source.dated])
    on_page = set(terms(" ".join(texts)))
    for statement in outline.all_statements():
        claim = statement.claim
        if said := citing.get(claim.evidence):
            own = set(terms(claim.text)) - set(terms(article.title))
            is_kept = len(own.intersection(terms(" ".join(said)))) >= MIN_TERMS_KEPT * len(own)
            rare = {term for word in words(claim.text) if commonness(word) < RARE for term in terms(word)}
            statement.is_told = is_kept and rare <= on_page and not unknown_detail(claim.text, known)
        statement.is_new = bool(article.known) and claim.evidence.mark not in article.known
