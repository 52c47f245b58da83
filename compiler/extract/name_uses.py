"""Counts how a document or conversation uses names, in all its prose, questions included."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import date
from itertools import islice

from compiler.extract import from_chat
from schema.names import NameUse, Usage
from schema.parsed_texts import ParsedText, Unit
from text.naming import names
from text.words import WORD, key_of

# Enough of a long document to show how it writes its names.
MAX_BLOCKS, MAX_BLOCK_LENGTH = 3000, 3000


def of_unit(unit: Unit) -> list[NameUse]:
    counts = Counter[tuple[str, Usage, date | None]]()
    # Neither small talk nor a feed makes a subject.
    for text in (text for text in unit.parsed_texts if text.id not in unit.automated):
        said = text.source.dated if unit.is_chat else None
        counts.update((name, Usage.AUTHOR, said) for name in _people(text) if unit.is_chat)
        if not (unit.is_chat and from_chat.is_social(unit)):
            counts.update((name, usage, said) for name, usage in _uses(text, chat=unit.is_chat))
    found = (NameUse(key_of(name), name, usage, said, times) for (name, usage, said), times in counts.items())
    return [use for use in found if len(use.key) > 1 and len(use.name) <= 100]


def _uses(text: ParsedText, *, chat: bool) -> Iterator[tuple[str, Usage]]:
    blocks = [block for block in islice(text.document.blocks, MAX_BLOCKS) if block.kind in ("paragraph", "item")]
    capitalised = set()
    for block in blocks:
        linked = {block.text[link.start : link.end] for link in block.links}
        for name, usage, _ in names.uses(block.text[:MAX_BLOCK_LENGTH]):
            if usage:
                capitalised.add(name)
                yield name, usage | Usage.LINKED if name in linked else usage
    # A document that also writes a word in lower case does not take it for a name. Chat is less careful.
    doubted = {name.lower() for name in capitalised if name.istitle() and not chat}
    for block in blocks if doubted else ():
        prose = names.NOT_PROSE.sub(" ", block.text[:MAX_BLOCK_LENGTH])
        yield from ((word, Usage.NONE) for word in doubted.intersection(prose.split()) if WORD.fullmatch(word))


def _people(text: ParsedText) -> set[str]:
    addressed = (name[1:] for name in re.findall(rf"(?<!\w){names.PERSON}", text.text))
    people = [name for name in (text.source.author or "", *addressed) if name.split()]
    return {*people, *(name.split()[0] for name in people)}
