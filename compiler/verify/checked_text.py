"""Puts checked statements together again, for an answer or a page. One that failed gives way to its evidence."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, takewhile

from compiler.verify import cited_text
from compiler.verify.cited_text import TextBlock
from compiler.verify.evidence import EvidenceEntry, Statement, Verdict
from schema.derived import Evidence, Opening, Sentence
from schema.documents import Hyperlink
from text.attribution import quoted_mail_note


@dataclass(frozen=True, kw_only=True)
class Piece:
    """One sentence or table cell of an answer or a page, with the evidence that it cites."""

    text: str
    cited: Sequence[Evidence] = ()
    # What it begins. With None, it continues the list item before it if `level` is set, or else the paragraph.
    # A row's first cell needs "table" only to part its table from one just before it.
    opens: Opening | None = None
    level: int = 0  # its depth in a list, from 1
    number: int | None = None  # a step's number
    links: Sequence[Hyperlink] = ()  # taken from the sources by code
    concluded: bool = False  # it follows from its evidence, which does not state it
    quoted: bool = False  # the source's own words, without quotation marks, for a sentence that failed its check
    working: Sequence[str] = ()  # the calculations behind its figures
    attributed: bool = False  # its text already names the author and the date
    disputed: bool = False  # one of two quotes that disagree


Line = tuple[Piece, ...]  # one sentence, or the cells of a table row
StandIn = Callable[[EvidenceEntry], Piece | None]


def to_check(blocks: Sequence[TextBlock]) -> list[Statement]:
    return list(dict.fromkeys(s for block in blocks for s in block.statements if _says_something(s.text)))


def with_dependants_failed(
    blocks: Sequence[TextBlock], verdicts: Mapping[Statement, Verdict]
) -> dict[Statement, Verdict]:
    """Also fails the statements that passed only together with one that did not."""
    final = dict(verdicts)
    _leave_out_orphans(blocks, final)
    _fail_unsure_counts(blocks, final)
    return final


def lines(blocks: Sequence[TextBlock], verdicts: Mapping[Statement, Verdict], stand_in: StandIn) -> list[Line]:
    """`stand_in` gives what is shown of each entry that a failed statement cited."""
    found: list[Line] = []
    for block in blocks:
        if block.kind == "include":
            (copied,) = block.statements
            found += [] if _has_failed(copied, verdicts) else _included(copied.evidence)
        elif block.kind == "row":
            found += _row(block, verdicts, stand_in)
        elif block.kind == "heading" and any(line[0].opens == "heading" for line in found):
            # Without a heading, its section would be read as part of the one before.
            found += list(_prose(block, verdicts, stand_in)) or [(Piece(text="…", opens="heading"),)]
        else:
            found += _prose(block, verdicts, stand_in)
    return found


def citations_of(shown: Iterable[Line]) -> list[Evidence]:
    return list(dict.fromkeys(quote for line in shown for piece in line for quote in piece.cited))


def as_sentences(shown: Iterable[Line], citations: Sequence[Evidence]) -> tuple[tuple[Sentence, ...], ...]:
    """The lines as they are stored, citing by position."""
    positions = {evidence: position for position, evidence in enumerate(citations)}

    def sentence(piece: Piece) -> Sentence:
        return Sentence(
            text=piece.text,
            claims=tuple(dict.fromkeys(positions[quote] for quote in piece.cited)),
            opens=piece.opens,
            level=piece.level,
            number=piece.number,
            links=tuple(piece.links),
            concluded=piece.concluded,
            quoted=piece.quoted,
            working=tuple(piece.working),
        )

    return tuple(tuple(map(sentence, line)) for line in shown)


def _says_something(text: str) -> bool:
    """A tick or a cross does, and a dash does not."""
    return any(character.isalnum() or unicodedata.category(character) in ("So", "Sm", "Sc") for character in text)


def _leave_out_orphans(blocks: Sequence[TextBlock], verdicts: dict[Statement, Verdict]) -> None:
    """A cell or an item was judged with its label. Without "Never do this:", it may say the opposite."""
    for at, block in enumerate(blocks):
        for orphan in _orphans(block, blocks[at + 1 :], verdicts):
            if orphan in verdicts and not verdicts[orphan].problem:
                verdicts[orphan] = Verdict(statement=orphan, problem="its label failed", quotable=False)


def _orphans(block: TextBlock, after: Sequence[TextBlock], verdicts: Mapping[Statement, Verdict]) -> list[Statement]:
    failed = [at for at, statement in enumerate(block.statements) if _has_failed(statement, verdicts)]
    if block.is_header:
        rows = cited_text.counted_items([block, *after], block.level)
        return [row.statements[column] for row in rows for column in failed if column]
    if block.kind == "row":
        return list(block.statements[1:]) if 0 in failed else []
    if block.kind in ("heading", "include") or len(block.statements) - 1 not in failed:
        return []
    lead_in = block.statements[-1]
    # The items of a count answer the question without it.
    if lead_in.list_length is not None or is_quoted(verdicts[lead_in]):
        return []
    if block.level:
        is_lost = len(failed) == len(block.statements) or lead_in.text.endswith((":", "："))
        under = list(takewhile(lambda other: other.level > block.level, after)) if is_lost else []
    else:
        under = cited_text.introduced(block, after)
    return [statement for other in under for statement in other.statements]


def _fail_unsure_counts(blocks: Sequence[TextBlock], verdicts: dict[Statement, Verdict]) -> None:
    """A count of a list stands only if every item does."""
    for at, block in enumerate(blocks):
        for count in (statement for statement in block.statements if statement.list_length is not None):
            items = cited_text.counted_items(blocks[at + 1 :], block.level)
            if not all(_stands(item, verdicts) for item in items):
                verdicts[count] = Verdict(statement=count, problem="an item that it counts failed")


def _stands(item: TextBlock, verdicts: Mapping[Statement, Verdict]) -> bool:
    checked = [verdicts[statement] for statement in item.statements if statement in verdicts]
    return any(verdict.statement.evidence for verdict in checked) and not any(verdict.problem for verdict in checked)


def _has_failed(statement: Statement, verdicts: Mapping[Statement, Verdict]) -> bool:
    return statement in verdicts and verdicts[statement].problem is not None


def _prose(block: TextBlock, verdicts: Mapping[Statement, Verdict], stand_in: StandIn) -> Iterator[Line]:
    pieces = [
        piece
        for statement in block.statements
        if statement in verdicts
        for piece in pieces_of(verdicts[statement], stand_in)
    ]
    for at, piece in enumerate(pieces):
        continues = at > 0 or (block.kind == "paragraph" and block.level > 0)
        opens = None if continues or block.kind in ("row", "include") else block.kind
        yield (replace(piece, opens=opens, level=block.level, number=block.number if opens else None),)


def _row(block: TextBlock, verdicts: Mapping[Statement, Verdict], stand_in: StandIn) -> Iterator[Line]:
    cells = []
    for statement in block.statements:
        pieces = pieces_of(verdicts[statement], stand_in) if statement in verdicts else []
        cited = [quote for piece in pieces for quote in piece.cited]
        text = " ".join(piece.text for piece in pieces) or ("" if block.is_header else "–")
        cells.append(replace(pieces[0], text=text, cited=cited) if pieces else Piece(text=text))
    if len(cells) == 1:
        yield (replace(cells[0], opens="paragraph" if block.is_header else "bullet", level=int(not block.is_header)),)
    elif block.is_header:
        yield replace(cells[0], opens="table"), *cells[1:]
    elif any(cell.cited for cell in cells):
        yield tuple(cells)


def pieces_of(verdict: Verdict, stand_in: StandIn) -> list[Piece]:
    statement = verdict.statement
    if verdict.problem:
        return [*filter(None, map(stand_in, statement.evidence))] if is_quoted(verdict) else []
    # A label or a count rests on the text under it, which has the citations.
    cited = () if statement.kind == "label" or statement.list_length is not None else statement.evidence
    return [
        Piece(
            text=statement.text,
            cited=[quote for entry in cited for quote in entry.quotes],
            links=list(carried_links(statement.text, cited)),
            concluded=statement.kind == "concluded",
            working=[*(entry.working for entry in cited if entry.working), *verdict.working],
        )
    ]


def is_quoted(verdict: Verdict) -> bool:
    statement = verdict.statement
    has_own_evidence = statement.kind not in ("label", "copied") and statement.list_length is None
    return verdict.quotable and has_own_evidence and bool(statement.evidence)


def quoted(entry: EvidenceEntry) -> Piece:
    if entry.kind != "result" and entry.quotes[0].is_quoted_mail:
        text = f"“{entry.text}” ({quoted_mail_note(entry.quotes[0].source)})"
        return Piece(text=text, cited=entry.quotes, attributed=True)
    if entry.kind == "message":
        source = entry.quotes[0].source
        text = f"“{entry.text}” ({source.author or source.title}, {source.dated})"
        return Piece(text=text, cited=entry.quotes, attributed=True)
    is_result = entry.kind == "result"
    working = [entry.working] if is_result else []
    text = entry.text + _age_mark(entry)
    return Piece(text=text, cited=entry.quotes, links=entry.links, quoted=not is_result, working=working)


def _age_mark(entry: EvidenceEntry) -> str:
    """A file's earlier revision has no claims, so no caveat would say that its words were replaced."""
    return " (outdated)" if entry.kind != "result" and entry.quotes[0].source.outdated else ""


def carried_links(text: str, evidence: Sequence[EvidenceEntry]) -> Iterator[Hyperlink]:
    """The sources' links whose words or address the text keeps. A model never makes a link."""
    taken: list[range] = []
    for entry in evidence:
        for link in entry.links:
            label = entry.text[link.start : link.end].strip() or link.url
            match = re.search(rf"(?i){re.escape(link.url)}|(?<!\w){re.escape(label)}(?!\w)", text)
            if match and not any(match.start() < span.stop and span.start < match.end() for span in taken):
                taken.append(range(*match.span()))
                yield replace(link, start=match.start(), end=match.end())


def _included(entries: Sequence[EvidenceEntry]) -> Iterator[Line]:
    for headers, run in groupby(entries, lambda entry: [cell.header for cell in entry.cells]):
        if len(headers) > 1:
            yield Piece(text=headers[0], opens="table"), *(Piece(text=header) for header in headers[1:])
            yield from map(_included_row, run)
            continue
        for _, block in groupby(run, lambda entry: (entry.quotes[0].parsed_text, entry.block)):
            for at, entry in enumerate(block):
                piece = replace(quoted(entry), quoted=False, level=entry.level)
                if at or (entry.level and entry.kind != "item"):
                    yield (piece,)
                elif entry.kind == "item":
                    opens: Opening = "bullet" if entry.number is None else "step"
                    yield (replace(piece, opens=opens, number=entry.number, level=max(entry.level, 1)),)
                else:
                    yield (replace(piece, opens="paragraph"),)


def _included_row(row: EvidenceEntry) -> Line:
    *cells, last = (row.text[cell.start : cell.end] for cell in row.cells)
    pieces = [*(Piece(text=text) for text in cells), Piece(text=last + _age_mark(row), cited=row.quotes)]
    return tuple(replace(piece, links=list(carried_links(piece.text, [row]))) for piece in pieces)
