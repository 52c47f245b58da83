"""A revision's parsed and redacted text, and the documents and threads that the compiler works on."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from schema.derived import Evidence, Provenance
from schema.documents import Block, Document, Mail, text_of
from schema.events import CORRECTIONS


@dataclass(frozen=True, kw_only=True)
class ParsedText:
    id: int
    source: Provenance
    document: Document

    @cached_property
    def text(self) -> str:
        return text_of(self.document.blocks)

    def blocks(self) -> Iterator[tuple[int, Block]]:
        """Each block with its offset in `text`."""
        offset = 0
        for block in self.document.blocks:
            yield offset, block
            offset += len(block.text) + 1

    def cite(self, start: int, end: int, page: int | None = None) -> Evidence:
        """A quote from a mail message has that message's author and date, whichever file holds it."""
        _, source, quoted = self._messages[bisect_right(self._messages, start, lo=1, key=lambda found: found[0]) - 1]
        quote = self.text[start:end]
        return Evidence(source=source, parsed_text=self.id, start=start, quote=quote, page=page, is_quoted_mail=quoted)

    @cached_property
    def _messages(self) -> list[tuple[int, Provenance, bool]]:
        """Each offset at which another mail message begins, with its source and whether it is quoted."""
        found, last = [(0, self.source, False)], None
        for offset, block in self.blocks():
            if block.mail != last:
                last = block.mail
                found.append((offset, self._source_of(last), bool(last and last.quoted)))
        return found

    def _source_of(self, mail: Mail | None) -> Provenance:
        if not mail:
            return self.source
        return replace(self.source, author=mail.author, dated=mail.sent or (None if mail.quoted else self.source.dated))


@dataclass(frozen=True, kw_only=True)
class Unit:
    """A document or thread: one file, one Slack thread, or one session of unthreaded chat."""

    origin: str
    parsed_texts: tuple[ParsedText, ...]
    threaded: bool = False
    automated: frozenset[int] = frozenset()  # the ids of the parsed texts of messages from bots
    accounts: Mapping[int, str] = field(default_factory=dict)  # by parsed text, who wrote a message or owns a file

    @property
    def is_chat(self) -> bool:
        return self.parsed_texts[0].source.kind == "message"

    @property
    def is_correction(self) -> bool:
        return self.origin == CORRECTIONS
