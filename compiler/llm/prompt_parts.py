"""Lays a document or thread out for a model as numbered lines, in parts of bounded size."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

from compiler.chunk import passages
from compiler.extract import from_document
from compiler.extract.from_document import MAX_CLAIM_LENGTH, MAX_ROWS
from compiler.verify.evidence import EvidenceEntry, Origin
from inference.llm.prompts import batches, one_line
from inference.llm.tokens import estimate
from schema.derived import Claim, Evidence
from schema.documents import Block
from schema.parsed_texts import ParsedText, Unit
from text import chat_statements, sentences
from text.words import shorten

# Tokens of source in one part. With the instructions and the reply, it fits a context of 8,000.
DOCUMENT_PART, CHAT_PART = 2600, 1300
# Characters of each message that a part of a long thread is shown from beyond it.
GLIMPSE = 300


@dataclass(frozen=True, kw_only=True)
class PromptLine:
    """A sentence, item or row: `block.text[start:end]`, where the block stands at `offset` in its parsed text."""

    parsed_text: ParsedText
    offset: int
    block: Block
    index: int
    start: int
    end: int
    headings: tuple[str, ...] = ()
    lead_in: str = ""  # of the list that it is in

    @property
    def text(self) -> str:
        return self.block.text[self.start : self.end]

    @property
    def evidence(self) -> Evidence:
        return self.parsed_text.cite(self.offset + self.start, self.offset + self.end, self.block.page)

    def claim(self, origin: str) -> Claim:
        """The line as it stands."""
        block, path = self.block, self.parsed_text.source.path
        return Claim(
            evidence=self.evidence,
            kind=from_document.kind_of(block),
            headings=self.headings,
            block=self.index,
            level=block.level if block.kind != "heading" else 0,
            number=block.number,
            links=tuple(from_document.links_in(block, self.start, self.end, path, origin)),
            cells=block.cells if self.text == block.text else (),
        )


@dataclass(frozen=True, kw_only=True)
class Part:
    unit: Unit
    lines: Sequence[PromptLine]  # numbered from 1
    is_first: bool = True

    @cached_property
    def prompt(self) -> str:
        source = self.lines[0].parsed_text.source
        if self.unit.is_chat:
            return self._conversation()
        facts = {"Document": source.title, "File": source.path, "Date": source.dated}
        facts["Part"] = "" if self.is_first else "a later one"
        header = "\n".join(f"{label}: {one_line(str(fact))[:200]}" for label, fact in facts.items() if fact)
        return f"{header}\n\n{self._document()}"

    def halves(self) -> list["Part"]:
        middle = len(self.lines) // 2
        later = replace(self, lines=self.lines[middle:], is_first=False)
        return [replace(self, lines=self.lines[:middle]), later] if middle else []

    @cached_property
    def origin(self) -> Origin:
        # Only the whole conversation shows what was taken back.
        background = self.prompt if self.unit.is_chat else ""
        return Origin(parsed_texts=frozenset(text.id for text in self.unit.parsed_texts), background=background)

    def cited(self, numbers: Iterable[int]) -> list[PromptLine]:
        """Numbers that no line has are ignored."""
        return [self.lines[number - 1] for number in sorted(set(numbers)) if 0 < number <= len(self.lines)]

    def entry(self, line: PromptLine) -> EvidenceEntry:
        place = " › ".join(dict.fromkeys((line.parsed_text.source.title, *line.headings)))
        return EvidenceEntry(
            text=line.text, quotes=(line.evidence,), place=place, lead_in=line.lead_in, people=self._people
        )

    @cached_property
    def _people(self) -> tuple[str, ...]:
        texts = self.unit.parsed_texts if self.unit.is_chat else ()
        names = (name for text in texts for name in (text.source.author, *chat_statements.persons(text.text)))
        return tuple(dict.fromkeys(name for name in names if name))

    def _document(self) -> str:
        shown: list[str] = []
        above: tuple[str, ...] = ()
        for _, numbered in groupby(enumerate(self.lines, 1), lambda pair: pair[1].index):
            own = dict(numbered)
            line = next(iter(own.values()))
            for depth, heading in enumerate(line.headings, 1):
                if line.headings[:depth] != above[:depth]:
                    shown.append(f"{'#' * depth} {one_line(heading)}")
            above, block = line.headings, line.block
            marker = "" if block.kind != "item" else "- " if block.number is None else f"{block.number}. "
            indent = "  " * (block.level - 1) if marker else {"row": "| ", "code": "    "}.get(block.kind, "")
            shown.append(indent + marker + " ".join(f"[{n}] {one_line(one.text)}" for n, one in own.items()))
        return "\n".join(shown)

    def _conversation(self) -> str:
        said: dict[int, str] = {}
        for number, line in enumerate(self.lines, 1):
            text = f"(link preview) {line.text}" if line.block.kind == "preview" else line.text
            said[line.parsed_text.id] = f"{said.get(line.parsed_text.id, '')} <{number}> {text}"
        # The middle of a thread means little without how it began and how it ended.
        every = self.unit.parsed_texts
        last = every.index(self.lines[-1].parsed_text)
        later = [each for each in every[last + 1 :] if not chat_statements.is_small_talk([each.text])]
        around = {each.id for each in (every[0], *later[-3:])} if self.unit.threaded else set()
        shown, day = [f"{'Thread' if self.unit.threaded else 'Chat'} in {one_line(every[0].source.title)}"], None
        for each in (each for each in every if each.id in said or each.id in around):
            if each.source.dated != day and (day := each.source.dated):
                shown.append(f"# {day:%A} {day.day} {day:%B %Y}")
            label = "" if each.id in said else "(context only) "
            text = said.get(each.id) or shorten(each.text, GLIMPSE)
            shown.append(f"{label}{one_line(each.source.author or 'Someone')}: {one_line(text)}")
        return "\n".join(shown)


def split(unit: Unit) -> list[Part]:
    """Parts end at headings where they can, so that an edit leaves most of them as they were."""
    lines = [line for parsed_text in unit.parsed_texts for line in _lines(parsed_text)]
    sections = [list(group) for _, group in groupby(lines, lambda line: (line.parsed_text.id, line.headings))]
    size = CHAT_PART if unit.is_chat else DOCUMENT_PART
    runs = [run for section in sections for run in batches(section, map(_size, section), size)]
    # In a long document, some headings always open a part, or one inserted section would move every later cut.
    stretches: list[list[list[PromptLine]]] = [[]]
    long = not unit.is_chat and sum(map(_size, lines)) > 3 * size
    for run in runs:
        if long and stretches[-1] and zlib.crc32(repr((run[0].headings, run[0].text)).encode()) % 12 == 0:
            stretches.append([])
        stretches[-1].append(run)
    packed = (b for some in stretches for b in batches(some, (sum(map(_size, run)) + 8 for run in some), size))
    return [
        Part(unit=unit, lines=[line for run in batch for line in run], is_first=not number)
        for number, batch in enumerate(packed)
    ]


def _lines(parsed_text: ParsedText) -> Iterator[PromptLine]:
    rows, lead_in, is_chat = 0, "", parsed_text.source.kind == "message"
    for index, (offset, block, headings) in enumerate(passages.under_headings(parsed_text)):
        rows = rows + 1 if block.kind == "row" else 0
        listed = block.kind == "item" or block.level > 0
        if block.kind == "paragraph" or len(block.text) > MAX_CLAIM_LENGTH:
            spans = list(sentences.short_statements(block.text, MAX_CLAIM_LENGTH, chat=is_chat))
        else:
            spans = [(0, len(block.text))] if block.text.strip() else []
        # Search covers the rest of a long table.
        for start, end in spans if rows <= MAX_ROWS else ():
            yield PromptLine(
                parsed_text=parsed_text,
                offset=offset,
                block=block,
                index=index,
                start=start,
                end=end,
                headings=headings,
                lead_in=lead_in if listed else "",
            )
        if not listed:
            lead_in = (
                block.text[[*sentences.sentences(block.text)][-1][0] :][:GLIMPSE] if block.text.endswith(":") else ""
            )


def _size(line: PromptLine) -> int:
    return estimate(line.text) + 4
