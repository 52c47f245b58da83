"""Loads a large spreadsheet with only the rows around some quotes. Building all its cells would take seconds."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from functools import cache
from itertools import accumulate

from schema.derived import Evidence
from schema.documents import Block, Document
from store.raw.parsed import StoredText

MIN_BLOCKS = 200


def around(stored: StoredText, quotes: Collection[Evidence]) -> tuple[Document, Counter[int]]:
    """Other rows become blank, so that every offset holds. A table's first row and all other blocks stay.

    Also returns how many rows were blanked after each row that stays, by its offset.
    """
    blocks, lengths = stored.outline["blocks"], stored.outline["lengths"]
    if len(blocks) < MIN_BLOCKS or stored.is_packed:
        return stored.document(), Counter()
    offsets = [0, *accumulate(length + 1 for length in lengths)]
    wanted = {
        index
        for quote in quotes
        for index in range(
            bisect_left(offsets, quote.start + 1) - 1, bisect_left(offsets, quote.start + len(quote.quote))
        )
    }
    kept, omitted, above = list[int](), Counter[int](), None
    for index, block in enumerate(blocks):
        headers = [cell["header"] for cell in block.get("cells", ())]
        if headers and headers == above and index not in wanted:
            omitted[offsets[kept[-1]]] += 1
        else:
            kept.append(index)
        above = headers
    text = "\n".join(stored.text[offsets[index] : offsets[index] + lengths[index]] for index in kept)
    outline = stored.outline | {
        "blocks": [blocks[index] for index in kept],
        "lengths": [lengths[index] for index in kept],
        "formatting": {},
    }
    document = StoredText(text, outline).document()
    built, blank = (
        dict(zip(kept, document.blocks, strict=True)),
        cache(lambda length: Block(kind="row", text=" " * length)),
    )
    return replace(
        document, blocks=tuple(built.get(index) or blank(length) for index, length in enumerate(lengths))
    ), omitted
