"""Finds whom a long document is about: the names on its first page that recur throughout, as a company's does."""

import re
from collections import Counter
from itertools import islice

from schema.documents import Document
from text.word_lists import CALENDAR
from text.words import fold

MAX_NAMES, OPENING_BLOCKS, MIN_BLOCKS, MAX_BLOCKS = 3, 40, 300, 3000
# A name must be in at least this share of the blocks.
MIN_SHARE = 0.02
_WORD = re.compile(r"[^\W\d_]{3,}")


def find(document: Document) -> list[str]:
    texts = [block.text for block in islice(document.blocks, MAX_BLOCKS) if block.kind != "row"]
    if len(texts) < MIN_BLOCKS:
        return []
    counts = Counter(word for text in texts for word in set(_WORD.findall(text)))
    opening = set(_WORD.findall(fold(" ".join(texts[:OPENING_BLOCKS])))) - CALENDAR
    names = [
        word
        for word, count in counts.items()
        if count >= MIN_SHARE * len(texts) and fold(word) in opening and counts[word.lower()] * 10 < count
    ]
    return sorted(names, key=lambda name: (-counts[name], name))[:MAX_NAMES]
