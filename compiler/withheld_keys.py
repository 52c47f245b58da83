"""Finds the links and other names that only a unit's cut text gives, so that no page shows them."""

from collections.abc import Iterable, Sequence

from compiler import subjects
from compiler.words import key_of, words
from schema.derived import Entity, Evidence, Passage
from schema.renditions import Rendition


def addresses(rendition: Rendition, origin: str, cuts: Sequence[Evidence]) -> set[str]:
    """Of the documents that this one links to from nowhere but the cuts."""
    cut, shown = set[str](), set[str]()
    for offset, block in rendition.blocks():
        for link in block.links:
            if target := subjects.address(link.url, rendition.source.path, origin):
                label = rendition.cite(offset + link.start, offset + link.end)
                (cut if any(map(label.overlaps, cuts)) else shown).add(target)
    return cut - shown


def aliases(entity: Entity, passages: Iterable[Passage]) -> set[str]:
    """Its other names that no longer stand in these passages, and their keys."""
    shown = _spelled("\n".join(passage.text for passage in passages))
    return {form for alias in entity.aliases if _spelled(alias) not in shown for form in (alias, key_of(alias))}


def _spelled(text: str) -> str:
    """With spaces around each word, unless the script has none."""
    return "".join(f" {word.removesuffix('s')} " if word.isascii() else word for word in words(text))
