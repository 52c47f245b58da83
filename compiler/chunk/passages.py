"""Cuts a document or thread into searchable passages, each with its headings or channel as context."""

import calendar
from collections.abc import Iterable, Iterator
from itertools import chain, tee
from pathlib import PurePosixPath
from typing import NamedTuple, TypeVar

from compiler.chunk import recurring_names
from compiler.chunk.clause_numbers import ClauseNumbers
from parsers.exports import notion
from schema.derived import Evidence, Passage, Subject
from schema.documents import Block
from schema.parsed_texts import ParsedText, Unit
from text import sentences
from text.words import shorten

T = TypeVar("T")
# Raise this when passages are cut, worded or indexed differently. Stored ones are then made again, with no model call.
VERSION = 1
# Characters. With its context and a repeated lead-in, a passage stays under 1,500.
DOCUMENT_SIZE, CHAT_SIZE, MAX_REPEATED, MAX_CONTEXT = 900, 700, 250, 200


class _Placed(NamedTuple):
    piece: Evidence
    is_row: bool
    clause: str


def with_next(values: Iterable[T]) -> Iterator[tuple[T, T | None]]:
    own, ahead = tee(values)
    next(ahead, None)
    return zip(own, chain(ahead, [None]), strict=False)


def under_headings(parsed_text: ParsedText) -> Iterator[tuple[int, Block, tuple[str, ...]]]:
    """Each block with its offset and the headings above it, of which a row's caption is the last.

    A heading over nothing counts as text.
    """
    above: list[Block] = []
    caption: tuple[str, ...] = ()
    columns: list[str] = []
    for (offset, block), following in with_next(parsed_text.blocks()):
        after = following[1] if following else None
        if block.kind == "caption" and len(block.text) <= MAX_CONTEXT and after:
            caption = () if above and above[-1].text == block.text else (block.text,)
            columns = [cell.header for cell in after.cells]
            continue
        if caption and (block.kind != "row" or (block.cells and [cell.header for cell in block.cells] != columns)):
            caption = ()
        if block.kind == "heading":
            above = [heading for heading in above if heading.level < block.level]
            if after and (after.kind != "heading" or after.level > block.level) and len(block.text) <= MAX_CONTEXT:
                above.append(block)
                continue
        if block.text.strip():
            yield offset, block, (*(heading.text for heading in above), *caption)


def of_document(parsed_text: ParsedText, subject: Subject) -> Iterator[Passage]:
    stem = PurePosixPath(notion.without_ids(subject.source.path)).stem
    names = ", ".join([*subject.aliases, stem, *subject.ancestors[-1:], *recurring_names.find(parsed_text.document)])
    numbered = set(in_steps(parsed_text))
    for index, (headings, placed) in enumerate(_sections(parsed_text)):
        context = " › ".join((subject.name, *headings))
        if len(context) > MAX_CONTEXT:
            context = shorten(f"{shorten(subject.name, 60)} › {headings[-1]}", MAX_CONTEXT)
        yield Passage(
            context=context,
            pieces=tuple(one.piece for one in placed),
            steps=tuple(at for at, one in enumerate(placed) if one.piece.start in numbered),
            rows=tuple(one.piece.start for one in placed if one.is_row),
            clauses=tuple((one.piece.start, one.clause) for one in placed if one.clause),
            names=names,
            hints="" if index else ", ".join(parsed_text.document.keywords),
        )


def in_steps(parsed_text: ParsedText) -> Iterator[int]:
    """The offsets of numbered items, and of what is nested in them."""
    inside = False
    for offset, block in parsed_text.blocks():
        nested = block.level > 1 if block.kind == "item" else block.level > 0 and block.kind != "heading"
        inside = block.number is not None or (inside and nested)
        if inside:
            yield offset


def _sections(parsed_text: ParsedText) -> Iterator[tuple[tuple[str, ...], list[_Placed]]]:
    placed: list[_Placed] = []
    place: tuple[tuple[str, ...], int | None] = ((), None)
    lead: _Placed | None = None
    clauses = ClauseNumbers()
    for offset, block, headings in under_headings(parsed_text):
        clause = clauses.of(block, headings)
        for start, end in sentences.pieces(block.text, DOCUMENT_SIZE):
            one = _Placed(parsed_text.cite(offset + start, offset + end, block.page), block.kind == "row", clause)
            moved = (headings, block.page) != place
            if moved or _size(other.piece for other in placed) + end - start > DOCUMENT_SIZE:
                if placed:
                    yield place[0], placed
                placed = [lead] if lead and block.kind == "item" and not moved else []
                place = (headings, block.page)
            placed.append(one)
            if block.kind != "item" or moved:
                lead = one if block.kind == "paragraph" and end - start <= MAX_REPEATED else None
    if placed:
        yield place[0], placed


def of_chat(unit: Unit) -> Iterator[Passage]:
    said = [
        parsed_text.cite(offset + start, offset + end)
        for parsed_text in unit.parsed_texts
        for offset, block in parsed_text.blocks()
        for start, end in sentences.pieces(block.text, CHAT_SIZE)
    ]
    start = 0
    while start < len(said):
        # A reply means little without its thread's opening, or the message before it.
        carried = said[:1] if unit.threaded else said[start - 1 : start]
        pieces = [piece for piece in carried if start and len(piece.quote) <= MAX_REPEATED]
        end = start + 1
        while end < len(said) and _size(said[start : end + 1]) <= CHAT_SIZE:
            end += 1
        own = said[start:end]
        source = own[0].source
        when = f", {calendar.month_name[source.dated.month]} {source.dated.year}" if source.dated else ""
        context = shorten(f"#{source.path}{when}", 100)
        yield Passage(context=context, pieces=(*pieces, *own))
        start = end


def _size(pieces: Iterable[Evidence]) -> int:
    return sum(len(piece.quote) + len(piece.source.author or "") + 1 for piece in pieces)
