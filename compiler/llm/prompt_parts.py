"""Lays a document or thread out for a model, in parts of bounded size."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

from compiler.chunk import passages
from compiler.extract.from_document import MAX_ROWS
from inference.llm.prompts import batches, one_line
from inference.llm.tokens import estimate
from schema.documents import Block
from schema.parsed_texts import ParsedText, Unit
from text import chat_statements, sentences
from text.words import shorten

# Tokens of source in one part. With the instructions and the reply, it fits a context of 8,000.
PART = 1300
# Characters of a line, and of each message that a part of a long thread is shown from beyond it.
LINE, GLIMPSE = 1200, 300


@dataclass(frozen=True, kw_only=True)
class PromptLine:
    """`block.text[start:end]`, where the block stands at `offset` in its parsed text."""

    parsed_text: ParsedText
    offset: int
    block: Block
    index: int
    start: int
    end: int
    headings: tuple[str, ...] = ()
    lead_in: str = ""  # of the list that it is in
    step: bool = False  # in a numbered list

    @property
    def text(self) -> str:
        return self.block.text[self.start : self.end]


@dataclass(frozen=True, kw_only=True)
class Part:
    unit: Unit
    lines: Sequence[PromptLine]

    @cached_property
    def prompt(self) -> str:
        source = self.lines[0].parsed_text.source
        if self.unit.is_chat:
            return self._conversation()
        facts = {"Document": source.title, "File": source.path, "Date": source.dated}
        header = "\n".join(f"{label}: {one_line(str(fact))[:200]}" for label, fact in facts.items() if fact)
        return f"{header}\n\n{self._document()}"

    def halves(self) -> list["Part"]:
        middle = len(self.lines) // 2
        return [replace(self, lines=half) for half in (self.lines[:middle], self.lines[middle:])] if middle else []

    def _document(self) -> str:
        shown: list[str] = []
        above: tuple[str, ...] = ()
        for line in self.lines:
            for depth, heading in enumerate(line.headings, 1):
                if line.headings[:depth] != above[:depth]:
                    shown.append(f"{'#' * depth} {one_line(heading)}")
            above, block = line.headings, line.block
            marker = "" if block.kind != "item" else "- " if block.number is None else f"{block.number}. "
            indent = "  " * (block.level - 1) if marker else {"row": "| ", "code": "    "}.get(block.kind, "")
            shown.append(indent + marker + one_line(line.text))
        return "\n".join(shown)

    def _conversation(self) -> str:
        said: dict[int, str] = {}
        for line in self.lines:
            text = f"(link preview) {line.text}" if line.block.kind == "preview" else line.text
            said[line.parsed_text.id] = f"{said.get(line.parsed_text.id, '')} {text}"
        # The middle of a thread means little without how it began and how it ended.
        every = self.unit.parsed_texts
        last = every.index(self.lines[-1].parsed_text)
        later = [each for each in every[last + 1 :] if not chat_statements.is_small_talk([each.text])]
        around = {each.id for each in (every[0], *later[-3:])} if self.unit.threaded else set()
        shown, day = [f"{'Thread' if self.unit.threaded else 'Chat'} in {one_line(every[0].source.title)}\n"], None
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
    runs = [run for section in sections for run in batches(section, map(_size, section), PART)]
    # In a long document, some headings always open a part, or one inserted section would move every later cut.
    stretches: list[list[list[PromptLine]]] = [[]]
    long = not unit.is_chat and sum(map(_size, lines)) > 3 * PART
    for run in runs:
        if long and stretches[-1] and zlib.crc32(repr((run[0].headings, run[0].text)).encode()) % 12 == 0:
            stretches.append([])
        stretches[-1].append(run)
    packed = (b for some in stretches for b in batches(some, (sum(map(_size, run)) + 8 for run in some), PART))
    return [Part(unit=unit, lines=[line for run in batch for line in run]) for batch in packed]


def _lines(parsed_text: ParsedText) -> Iterator[PromptLine]:
    steps = set(passages.in_steps(parsed_text))
    rows, lead_in = 0, ""
    for index, (offset, block, headings) in enumerate(passages.under_headings(parsed_text)):
        rows = rows + 1 if block.kind == "row" else 0
        listed = block.kind == "item" or block.level > 0
        # Search covers the rest of a long table.
        for start, end in sentences.pieces(block.text, LINE) if rows <= MAX_ROWS else ():
            yield PromptLine(
                parsed_text=parsed_text,
                offset=offset,
                block=block,
                index=index,
                start=start,
                end=end,
                headings=headings,
                lead_in=lead_in if listed else "",
                step=offset in steps,
            )
        if not listed:
            lead_in = (
                block.text[[*sentences.sentences(block.text)][-1][0] :][:GLIMPSE] if block.text.endswith(":") else ""
            )


def _size(line: PromptLine) -> int:
    return estimate(line.text) + 2
