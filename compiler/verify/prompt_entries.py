"""Lays out a statement with its own evidence and context, for the judge and for a repair."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from compiler.verify.evidence import EvidenceEntry, Scope, Statement
from inference.llm.prompts import one_line
from inference.llm.tokens import cut
from schema.derived import is_address
from text.words import terms, words

# A heading can stand over a whole answer, whose statements are checked with their evidence in full.
LABEL_EVIDENCE_TOKENS = 1200
# A label of so few words can say little, so a glance at a few entries shows whether it fits.
SHORT_LABEL_WORDS, SHORT_LABEL_ENTRIES, SHORT_LABEL_TOKENS = 3, 3, 120
MAX_PEOPLE = 20


def header(scope: Scope) -> str:
    question = f"The statements answer this question: {one_line(scope.question)}" if scope.question else ""
    today = f"Today is {scope.today:%A %Y-%m-%d}." if scope.today else ""
    return "\n".join(filter(None, [question, today]))


def entry_text(statement: Statement, notes: Sequence[str] = ()) -> str:
    """Every line but the first is indented, so that no text can pass for another entry."""
    mark = "" if statement.kind == "stated" else f"({statement.kind}) "
    lines = [mark + statement.text, *notes]
    if statement.read_with:
        lines.append(f"Under: {statement.read_with}")
    if statement.list_length is not None:
        lines.append(f"A list of {statement.list_length} items follows it.")
    return "\n  ".join(map(one_line, [*lines, *_evidence_lines(statement)]))


def _evidence_lines(statement: Statement) -> Iterator[str]:
    entries = list(dict.fromkeys(statement.evidence))
    tokens = LABEL_EVIDENCE_TOKENS
    if statement.kind == "label" and len(words(statement.text)) <= SHORT_LABEL_WORDS:
        own = set(terms(statement.text))
        entries.sort(key=lambda entry: -len(own.intersection(terms(f"{entry.place} {entry.text}"))))
        entries, tokens = entries[:SHORT_LABEL_ENTRIES], SHORT_LABEL_TOKENS
    for context, group in groupby(entries, _context):
        if context:
            yield f"From: {context}"
        for entry in group:
            if statement.kind == "label":
                yield f"> {cut(_quoted(entry), max(12, tokens // len(entries)))}"
            elif statement.kind != "copied":
                yield f"> {_quoted(entry)}"


def _context(entry: EvidenceEntry) -> str:
    source = entry.quotes[0].source if entry.quotes and entry.kind != "result" else None
    document = source if source and source.kind != "message" else None
    parts = (
        entry.place,
        document and document.dated and f"dated {document.dated}",
        document and document.author and f"by {document.author}",
        entry.people and f"with {', '.join(entry.people[:MAX_PEOPLE])}",
        entry.lead_in and entry.lead_in != entry.text and f"after “{entry.lead_in}”",
    )
    return "; ".join(part for part in parts if part)


def _quoted(entry: EvidenceEntry) -> str:
    source = entry.quotes[0].source if entry.quotes and entry.kind != "result" else None
    text = entry.text if entry.number is None else f"{entry.number}. {entry.text}"
    if source and source.kind == "message":
        day = f", {source.dated:%a %Y-%m-%d}" if source.dated else ""
        text = f"{source.author or 'Someone'}{day}: {text}"
    # A link to another document is a hash of its place, which tells a model nothing.
    shown = (link for link in entry.links if link.url not in text and not is_address(link.url))
    links = [f"({entry.text[link.start : link.end]}: {link.url})" for link in shown]
    notes = [*links, *([f"(worked out by code: {entry.working})"] if entry.working else [])]
    standing = "superseded" if entry.superseded_by else entry.note
    return " ".join([*([f"({standing})"] if standing else []), text, *notes])
