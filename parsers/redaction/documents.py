"""Masks the secrets in a whole parsed document."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from parsers.pictures.placing import without_pictures
from parsers.redaction import credentials, tables
from parsers.redaction.credentials import REDACTED, Span, masked
from parsers.tables import captions
from schema.documents import Block, Document, pack, text_of


def redact(document: Document) -> tuple[Document, int]:
    """Returns the document without its secrets, and how many there were."""
    # Searched as a whole, because a key may span blocks or stand below its label, which may be the title.
    whole = pack(chain([Block(kind="heading", text=document.title or "")], document.blocks))
    text = text_of(whole)
    if captions.SEPARATOR in text:
        text = "\n".join(map(captions.as_lines, whole))
    in_tables, in_headers = tables.find(whole, text)
    found = credentials.merge([*in_tables, *credentials.find(text)])
    if not (
        found
        or document.description
        or document.keywords
        or document.ancestors
        or document.redirect
        or any(block.links or block.cells or block.sheet or block.formatting for block in whole)
    ):
        return document, 0
    secrets = {text[start:end] for start, end in found if end - start >= 8} | in_headers
    repeats = re.compile("|".join(map(re.escape, sorted(secrets, key=len, reverse=True))) or r"(?!)")
    spans = credentials.merge([*found, *(match.span() for match in repeats.finditer(text))])
    hits = len(spans)

    def clean(value: str) -> str:
        nonlocal hits
        inside = credentials.merge([*credentials.find(value), *(match.span() for match in repeats.finditer(value))])
        hits += len(inside)
        return masked(value, inside)

    headers = {header: clean(header) for header in {cell.header for block in whole for cell in block.cells}}
    sheets = {sheet: sheet and clean(sheet) for sheet in {block.sheet for block in whole}}
    mails = {mail: replace(mail, author=mail.author and clean(mail.author)) for mail in {b.mail for b in whole} if mail}

    def safe_blocks() -> Iterator[Block]:
        offset, first = 0, 0
        for block in whole:
            end = offset + len(block.text)
            while first < len(spans) and spans[first][1] <= offset:
                first += 1
            last = first
            while last < len(spans) and spans[last][0] < end:
                last += 1
            own = [(max(a, offset) - offset, min(b, end) - offset) for a, b in spans[first:last]]
            safe = replace(
                block,
                sheet=sheets[block.sheet],
                mail=block.mail and mails[block.mail],
                links=tuple(link for link in block.links if clean(link.url) == link.url),
                cells=tuple(replace(cell, header=headers[cell.header]) for cell in block.cells),
            )
            if block.formatting and block.formatting.anchors:
                anchors = tuple(anchor for anchor in block.formatting.anchors if not repeats.search(anchor))
                safe = replace(safe, formatting=replace(block.formatting, anchors=anchors))
            for picture in block.pictures:
                clean(picture.name)
            yield _masked_block(safe, own) if own else safe
            offset = end + 1

    blocks = safe_blocks()
    title = next(blocks).text
    redacted = replace(
        document,
        blocks=pack(blocks),
        title=title or None,
        description=clean(document.description),
        keywords=tuple(map(clean, document.keywords)),
        ancestors=tuple(map(clean, document.ancestors)),
        redirect=document.redirect and clean(document.redirect),
    )
    # A picture may show the same secrets, and cannot be redacted.
    return without_pictures(redacted) if hits else redacted, hits


def _masked_block(block: Block, spans: list[Span]) -> Block:
    def moved(position: int) -> int:
        return position + sum(len(REDACTED) - (min(b, position) - a) for a, b in spans if a < position)

    return replace(
        block,
        text=masked(block.text, spans),
        formatting=block.formatting and block.formatting.moved(moved),
        links=tuple(replace(link, start=moved(link.start), end=moved(link.end)) for link in block.links),
        cells=tuple(replace(cell, start=moved(cell.start), end=moved(cell.end)) for cell in block.cells),
    )
