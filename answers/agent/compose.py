"""Turns a model's answer into a draft. A statement that fails its check gives way to its source's own words."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, takewhile

from answers.drafts import Draft, Piece
from compiler.render.attribution import quoted_mail_note
from compiler.verify import cited_text
from compiler.verify.cited_text import TextBlock
from compiler.verify.evidence import EvidenceEntry, Statement, Verdict
from schema.api.responses import Notice
from schema.derived import Opening
from schema.documents import Hyperlink
from schema.errors import ReplyError

Line = tuple[Piece, ...]
Check = Callable[[Sequence[Statement]], list[Verdict]]
_QUOTED = Notice(kind="incomplete", text="Part of this answer failed its check, so its sources are quoted instead.")
_LEFT_OUT = Notice(kind="incomplete", text="Part of this answer failed its check, and is left out.")


def compose(markdown: str, evidence: Mapping[int, EvidenceEntry], check: Check, searched: str) -> Draft:
    """`searched` says where the model looked, for an answer that counts what it found."""
    blocks = cited_text.parse(markdown, evidence)
    statements = list(dict.fromkeys(s for block in blocks for s in block.statements if _says_something(s.text)))
    verdicts = dict(zip(statements, check(statements), strict=True))
    _leave_out_orphans(blocks, verdicts)
    _fail_unsure_counts(blocks, verdicts)
    passed = [verdict.statement for verdict in verdicts.values() if not verdict.problem]
    if all(statement.kind == "label" for statement in passed):
        raise ReplyError("Its answer did not pass the check against the evidence.")
    lines: list[Line] = []
    for block in blocks:
        if block.kind == "include":
            (copied,) = block.statements
            lines += [] if _has_failed(copied, verdicts) else _included(copied.evidence)
        elif block.kind == "row":
            lines += _row(block, verdicts)
        elif block.kind == "heading" and any(line[0].opens == "heading" for line in lines):
            # Without a heading, its section would be read as part of the one before.
            lines += list(_prose(block, verdicts)) or [(Piece(text="…", opens="heading"),)]
        else:
            lines += _prose(block, verdicts)
    return Draft(lines=lines, mode="model", notices=[*_failures(verdicts), *_coverage(passed, searched)])


def question_back(markdown: str, evidence: Mapping[int, EvidenceEntry], check: Check) -> Draft:
    statements = [statement for block in cited_text.parse(markdown, evidence) for statement in block.statements]
    cited = tuple(entry for statement in statements for entry in statement.evidence)
    text = " ".join(statement.text for statement in statements)
    if text.endswith(("?", "？", "؟")):
        (verdict,) = check([Statement(text=text, kind="label", evidence=cited)])
        if not verdict.problem:
            return Draft(mode="model", question_back=verdict.statement.text)
    raise ReplyError("Its question did not pass the check against the evidence.")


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
    if lead_in.list_length is not None or _is_quoted(verdicts[lead_in]):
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


def _prose(block: TextBlock, verdicts: Mapping[Statement, Verdict]) -> Iterator[Line]:
    pieces = [
        piece for statement in block.statements if statement in verdicts for piece in _pieces(verdicts[statement])
    ]
    for at, piece in enumerate(pieces):
        continues = at > 0 or (block.kind == "paragraph" and block.level > 0)
        opens = None if continues or block.kind in ("row", "include") else block.kind
        yield (replace(piece, opens=opens, level=block.level, number=block.number if opens else None),)


def _row(block: TextBlock, verdicts: Mapping[Statement, Verdict]) -> Iterator[Line]:
    cells = []
    for statement in block.statements:
        pieces = _pieces(verdicts[statement]) if statement in verdicts else []
        cited = [quote for piece in pieces for quote in piece.cited]
        text = " ".join(piece.text for piece in pieces) or ("" if block.is_header else "–")
        cells.append(replace(pieces[0], text=text, cited=cited) if pieces else Piece(text=text))
    if len(cells) == 1:
        yield (replace(cells[0], opens="paragraph" if block.is_header else "bullet", level=int(not block.is_header)),)
    elif block.is_header:
        yield replace(cells[0], opens="table"), *cells[1:]
    elif any(cell.cited for cell in cells):
        yield tuple(cells)


def _pieces(verdict: Verdict) -> list[Piece]:
    statement = verdict.statement
    if verdict.problem:
        return [_quote(entry) for entry in statement.evidence] if _is_quoted(verdict) else []
    # A label or a count rests on the text under it, which has the citations.
    cited = () if statement.kind == "label" or statement.list_length is not None else statement.evidence
    return [
        Piece(
            text=statement.text,
            cited=[quote for entry in cited for quote in entry.quotes],
            links=list(_links(statement.text, cited)),
            concluded=statement.kind == "concluded",
            working=[*(entry.working for entry in cited if entry.working), *verdict.working],
        )
    ]


def _is_quoted(verdict: Verdict) -> bool:
    statement = verdict.statement
    has_own_evidence = statement.kind not in ("label", "copied") and statement.list_length is None
    return verdict.quotable and has_own_evidence and bool(statement.evidence)


def _quote(entry: EvidenceEntry) -> Piece:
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


def _links(text: str, evidence: Sequence[EvidenceEntry]) -> Iterator[Hyperlink]:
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
                piece = replace(_quote(entry), quoted=False, level=entry.level)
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
    return tuple(replace(piece, links=list(_links(piece.text, [row]))) for piece in pieces)


def _failures(verdicts: Mapping[Statement, Verdict]) -> list[Notice]:
    failed = [verdict for verdict in verdicts.values() if verdict.problem]
    return [] if not failed else [_QUOTED] if all(map(_is_quoted, failed)) else [_LEFT_OUT]


def _coverage(passed: Sequence[Statement], searched: str) -> Iterator[Notice]:
    """Says what a count or a total covered. For further figures from tables, that is in the working."""
    results = (entry for statement in passed for entry in statement.evidence if entry.kind == "result")
    if first := next(results, None):
        yield Notice(kind="coverage", text=f"What was counted: {first.working}")
    if any(statement.list_length is not None for statement in passed):
        yield Notice(kind="coverage", text=f"This counts what was found {searched}. There may be more.")
