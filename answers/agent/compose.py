"""Makes a draft from the model's sentences and table cells that pass the checker."""

from collections.abc import Iterator, Mapping, Sequence

from answers.agent import evidence
from answers.agent.evidence import EvidenceNote
from answers.agent.reply_schemas import Step, Table
from answers.drafts import Draft, Piece
from compiler.verify.agreement.check import EvidenceText, unknown_details
from inference.llm.gateway import Gateway
from schema.api.responses import Notice
from schema.errors import ReplyError
from text.words import shorten

MAX_SENTENCES, MAX_ROWS, MAX_COLUMNS, LONGEST_LABEL = 15, 12, 6, 120
_PARTIAL = Notice(kind="incomplete", text="Part of this answer is left out: it failed its check, or was too long.")


def compose(gateway: Gateway, question: str, step: Step, found: Sequence[EvidenceNote], shown: set[int]) -> Draft:
    sentences = [evidence.asserted(sentence, found) for sentence in step.sentences[:MAX_SENTENCES]]
    table = step.table or Table(columns=[], rows=[])
    columns = [_label(column) for column in table.columns[:MAX_COLUMNS]]
    labels = [_label(row.label) for row in table.rows[:MAX_ROWS]]
    # A column goes to the checker in lower case, or "Uptime" would be taken for a name.
    cells = {
        (r, c): evidence.asserted(cell, found, f"{label}, {column.lower()}: ")
        for r, (label, row) in enumerate(zip(labels, table.rows, strict=False))
        for c, (column, cell) in enumerate(zip(columns, row.cells, strict=False))
        if cell.text.strip()
    }
    pieces = evidence.checked(gateway, question, [*sentences, *cells.values()], shown)
    passed = {place: piece for place, piece in zip(cells, pieces[len(sentences) :], strict=True) if piece}
    # Without its first sentence, what is left may answer some other question.
    if not (pieces[0] if sentences else passed):
        raise ReplyError("Its answer did not pass the check against the evidence.")
    lines = [(piece,) for piece in pieces[: len(sentences)] if piece]
    offered = len(step.sentences) + sum(bool(cell.text.strip()) for row in table.rows for cell in row.cells)
    return Draft(
        lines=[*lines, *_table(columns, labels, passed, evidence.evidence_text(found))],
        mode="model",
        notices=[] if len(lines) + len(passed) == offered else [_PARTIAL],
    )


def _label(text: str) -> str:
    return shorten(evidence.unmarked(text), LONGEST_LABEL)


def _table(
    columns: Sequence[str], labels: Sequence[str], cells: Mapping[tuple[int, int], Piece], known: EvidenceText
) -> Iterator[tuple[Piece, ...]]:
    """A label or a column is shown only if it passed as part of a cell, and only as it passed."""
    kept = sorted({column for _, column in cells})
    if kept:
        headers = (columns[c].lower() if unknown_details(columns[c], known) else columns[c] for c in kept)
        yield Piece(text=""), *(Piece(text=header) for header in headers)
    for r in sorted({row for row, _ in cells}):
        yield Piece(text=labels[r]), *(cells.get((r, c), Piece(text="–")) for c in kept)
