"""A revision's parsed and redacted text, and the documents and threads that the compiler works on."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from schema.derived import Evidence, Provenance
from schema.documents import Block, Document
from schema.events import CORRECTIONS


@dataclass(frozen=True, kw_only=True)
class ParsedText:
    id: int
    source: Provenance
    document: Document

    @cached_property
    def text(self) -> str:
        return "\n".join(block.text for block in self.document.blocks)

    def blocks(self) -> Iterator[tuple[int, Block]]:
        """Each block with its offset in `text`."""
        offset = 0
        for block in self.document.blocks:
            yield offset, block
            offset += len(block.text) + 1

    def cite(self, start: int, end: int, page: int | None = None) -> Evidence:
        return Evidence(source=self.source, parsed_text=self.id, start=start, quote=self.text[start:end], page=page)


@dataclass(frozen=True, kw_only=True)
class Unit:
    """A document or thread: one file, one Slack thread, or one session of unthreaded chat."""

    origin: str
    parsed_texts: tuple[ParsedText, ...]
    threaded: bool = False
    automated: frozenset[int] = frozenset()  # the ids of the parsed texts of messages from bots

    @property
    def is_chat(self) -> bool:
        return self.parsed_texts[0].source.kind == "message"

    @property
    def is_correction(self) -> bool:
        return self.origin == CORRECTIONS
