"""Adds descriptions to their document's unit: a claim for reviewers to decide on, and passages for search."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from compiler.chunk.passages import DOCUMENT_SIZE, MAX_CONTEXT
from compiler.index import keyword_weights
from compiler.pictures.choose import DocumentPictures, PlacedPicture
from compiler.review import apply_reviews, claim_identity
from schema.derived import Claim, Evidence, Passage
from schema.documents import DESCRIPTION_LABEL, DescribedPicture
from store.db import Connection
from store.llm import descriptions
from store.llm.descriptions import PictureCheck
from store.wiki import extractions
from text import sentences
from text.words import shorten


@dataclass(frozen=True, kw_only=True)
class Description:
    text: str
    image: str  # a hash of what the model saw


def save(
    db: Connection,
    document: DocumentPictures,
    described: Mapping[PlacedPicture, Description],
    fingerprint: str,
    *,
    has_failed: bool,
) -> None:
    """Replaces the document's descriptions. Call it inside `changing_items`."""
    unit, claims = document.unit, [_claim(document, placed, one) for placed, one in described.items()]
    descriptions.drop(db, [unit])
    if claims:
        passages = ((one, keyword_weights.entry(one), ()) for claim in claims for one in _passages(claim))
        labelled = list(zip(claims, claim_identity.description_labels(claims), strict=True))
        descriptions.add(db, unit, labelled, extractions.passage_rows(passages))
        if extractions.needing_review(db, [unit]):
            apply_reviews.apply_to_unit(db, unit)
    files = [placed.file for placed in described if placed.file]
    check = PictureCheck(
        fingerprint=fingerprint,
        items=[document.item_id, *(file.item_id for file in files)] if claims else [],
        files=[file.parsed_text for file in files],
        paths=document.paths,
        has_withheld=document.has_withheld,
        has_failed=has_failed,
    )
    descriptions.set_checked(db, unit, check)


def _claim(document: DocumentPictures, placed: PlacedPicture, description: Description) -> Claim:
    file = placed.file.parsed_text if placed.file else None
    evidence = Evidence(
        source=document.source,
        parsed_text=document.parsed_text,
        start=placed.start,
        quote=description.text,
        page=placed.page,
        picture=DescribedPicture(key=placed.picture.key, image=description.image, beside=placed.beside, file=file),
    )
    return Claim(evidence=evidence, kind="statement", headings=placed.headings)


def _passages(claim: Claim) -> Iterator[Passage]:
    whole = claim.evidence
    place = shorten(" › ".join((whole.source.title, *claim.headings)), MAX_CONTEXT - len(DESCRIPTION_LABEL))
    for start, end in sentences.pieces(whole.quote, DOCUMENT_SIZE):
        piece = replace(whole, start=whole.start + start, quote=whole.quote[start:end])
        yield Passage(context=f"{place} › {DESCRIPTION_LABEL}", pieces=(piece,))
