"""Splits a document or thread into sentences, items and rows, without what a review or a draft rule has cut."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from compiler.chunk.passages import MAX_REPEATED, under_headings
from compiler.extract.from_document import links_in
from compiler.verify.evidence import EntryKind, EvidenceEntry
from schema.documents import DESCRIPTION_LABEL, Block
from schema.parsed_texts import ParsedText
from store.search.source_texts import UnitContents
from text import sentences
from text.sentences import Span
from text.words import clipped

# Characters. A longer item, row or paragraph of chat is cut into sentences, which are cut at the second length.
MAX_WHOLE_BLOCK, MAX_SENTENCE = 1200, 600


def entries(contents: UnitContents) -> Iterator[EvidenceEntry]:
    return (part for entry in whole_entries(contents) for part in in_parts(entry))


def whole_entries(contents: UnitContents) -> Iterator[EvidenceEntry]:
    """Each row comes in one piece, however long."""
    cuts: dict[int, list[Span]] = defaultdict(list)
    for parsed_text, start, end in sorted(contents.cuts):
        cuts[parsed_text].append((start, end))
    for text in contents.parsed_texts:
        yield from _entries(text, contents.origin, cuts[text.id])


def described(contents: UnitContents) -> Iterator[EvidenceEntry]:
    """The sentences of a model's descriptions of the document's pictures."""
    for claim in contents.descriptions:
        whole = claim.evidence
        place = " › ".join((whole.source.title, *claim.headings, DESCRIPTION_LABEL))
        lead_in = ""  # the first sentence says what the picture is
        for start, end in sentences.short_statements(whole.quote, MAX_SENTENCE):
            quote = replace(whole, start=whole.start + start, quote=whole.quote[start:end])
            yield EvidenceEntry(text=quote.quote, quotes=(quote,), place=place, lead_in=lead_in, block=whole.start)
            lead_in = lead_in or as_lead_in(quote.quote)


def outdated(entry: EvidenceEntry) -> EvidenceEntry:
    """Marks its quotes as those of a replaced revision."""
    quotes = (replace(quote, source=replace(quote.source, outdated=True)) for quote in entry.quotes)
    return replace(entry, quotes=tuple(quotes))


def _entries(text: ParsedText, origin: str, cuts: Sequence[Span]) -> Iterator[EvidenceEntry]:
    chat = text.source.kind == "message"
    reach = list(accumulate((end for _, end in cuts), max))
    lead_ins: list[tuple[int, str]] = []  # each with the depth of its block
    section: tuple[str, ...] = ()
    for offset, block, headings in under_headings(text):
        place = text.source.title if chat else " › ".join((text.source.title, *headings))
        # A table or a piece of code belongs to the paragraph above it, as a list does.
        depth = block.level or int(block.kind in ("row", "code"))
        lead_ins = [above for above in lead_ins if headings == section and above[0] < depth]
        section, last = headings, ""
        lead_in = "The preview of a link" if block.kind == "preview" else lead_ins[-1][1] if lead_ins else ""
        near = cuts[bisect_left(reach, offset) : bisect_left(cuts, (offset + len(block.text), 0))]
        for start, end in _spans(block, [(first - offset, after - offset) for first, after in near], chat=chat):
            quote = text.cite(offset + start, offset + end, block.page)
            last = quote.quote
            yield EvidenceEntry(
                text=quote.quote,
                quotes=(quote,),
                place=place,
                kind=_kind(block, chat=chat),
                lead_in=lead_in,
                block=offset,
                level=0 if block.kind == "heading" else block.level,
                number=block.number,
                links=tuple(links_in(block, start, end, text.source.path, origin)),
                cells=block.cells if (start, end) == (0, len(block.text)) else (),
            )
        if last and block.kind in ("paragraph", "item"):
            lead_ins.append((block.level, as_lead_in(last)))


def as_lead_in(text: str) -> str:
    return clipped(text, MAX_REPEATED)


def _kind(block: Block, *, chat: bool) -> EntryKind:
    if block.kind == "item" or block.kind == "row" or block.kind == "code":
        return block.kind
    return "message" if chat and block.kind != "preview" else "sentence"


def _spans(block: Block, cuts: Sequence[Span], *, chat: bool) -> Iterator[Span]:
    """The parts of a block that become entries."""
    edges = zip(
        [0, *accumulate((end for _, end in cuts), max)], [*(start for start, _ in cuts), len(block.text)], strict=True
    )
    for start, end in edges:
        start = max(start, 0)
        run = block.text[start : max(start, end)]
        if not any(map(str.isalnum, run)) and (cuts or not chat):
            continue
        is_prose = block.kind not in ("item", "row", "code") and not chat
        if (block.kind == "row" and not cuts) or (not is_prose and len(run) <= MAX_WHOLE_BLOCK):
            yield start + (len(run) - len(run.lstrip()) if cuts else 0), start + len(run.rstrip())
        else:
            yield from ((start + a, start + b) for a, b in sentences.short_statements(run, MAX_SENTENCE, chat=chat))


def in_parts(entry: EvidenceEntry) -> Iterator[EvidenceEntry]:
    """Cuts a row that might fit in no result, such as a ticket with its whole history."""
    if len(entry.text) <= MAX_WHOLE_BLOCK:
        yield entry
        return
    (whole,) = entry.quotes
    for start, end in sentences.pieces(entry.text, MAX_SENTENCE):
        quote = replace(whole, start=whole.start + start, quote=entry.text[start:end])
        inside = (link for link in entry.links if start <= link.start and link.end <= end)
        links = tuple(replace(link, start=link.start - start, end=link.end - start) for link in inside)
        lead_in = as_lead_in(entry.text) if start else entry.lead_in
        yield replace(entry, text=quote.quote, quotes=(quote,), links=links, cells=(), lead_in=lead_in)
