"""Finds the links and aliases that occur only in withheld text, so that no page shows them."""

from collections.abc import Iterable, Sequence

from compiler.extract import title_and_type
from schema.derived import Entity, Evidence, Passage
from schema.parsed_texts import ParsedText
from text.words import key_of, words


def addresses(parsed_text: ParsedText, origin: str, cuts: Sequence[Evidence]) -> set[str]:
    """The addresses of the documents that this one links to only from withheld text."""
    cut, shown = set[str](), set[str]()
    for offset, block in parsed_text.blocks():
        for link in block.links:
            if target := title_and_type.address(link.url, parsed_text.source.path, origin):
                label = parsed_text.cite(offset + link.start, offset + link.end)
                (cut if any(map(label.overlaps, cuts)) else shown).add(target)
    return cut - shown


def aliases(entity: Entity, passages: Iterable[Passage]) -> set[str]:
    """The entity's aliases that no longer occur in these passages, and their keys."""
    shown = _spelled("\n".join(passage.text for passage in passages))
    return {form for alias in entity.aliases if _spelled(alias) not in shown for form in (alias, key_of(alias))}


def _spelled(text: str) -> str:
    """With spaces around each word, unless the script has none."""
    return "".join(f" {word.removesuffix('s')} " if word.isascii() else word for word in words(text))
