"""Parses an accepted correction, which is stored as an item, and extracts its one claim."""

from datetime import date

from pydantic import BaseModel

from compiler.chunk import passages
from compiler.extract import title_and_type
from schema.derived import Claim, Extraction
from schema.documents import Block, Document
from schema.parsed_texts import Unit


class StoredCorrection(BaseModel):
    """A correction as it is stored. Originals never change, so fields may only be added."""

    title: str  # of what it corrects, or the question that it answers
    heading: str = ""
    text: str
    proposer: str
    accepter: str
    day: date


def parse(content: bytes) -> Document:
    """Reads a stored correction. Its text is never treated as markup."""
    given = StoredCorrection.model_validate_json(content)
    above = [Block(kind="heading", text=given.heading, level=2)] if given.heading else []
    said = Block(kind="paragraph", text=" ".join(given.text.split()))
    return Document(blocks=(*above, said), title=given.title, effective=given.day)


def extract(unit: Unit) -> Extraction:
    """A correction has no subject, since it is shown on the pages of what it corrects."""
    (parsed_text,) = unit.parsed_texts
    *_, (offset, block, headings) = passages.under_headings(parsed_text)
    claim = Claim(evidence=parsed_text.cite(offset, offset + len(block.text)), kind="statement", headings=headings)
    about = title_and_type.describe(parsed_text, unit.origin, refers=set(), omitted=0)
    return Extraction(subject=None, claims=((claim, ()),), passages=tuple(passages.of_document(parsed_text, about)))
