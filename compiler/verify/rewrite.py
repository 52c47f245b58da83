"""Sends refused statements back to the writer, with nothing but their problems and their evidence."""

import re
from collections.abc import Sequence
from dataclasses import replace

from pydantic import BaseModel

from compiler.verify import calculations, prompt_entries
from compiler.verify.evidence import Scope, Statement, StatementKind, Verdict
from inference.llm.gateway import Gateway
from inference.llm.prompts import Entry, Prompt, batches, numbered, one_line, prompt
from inference.llm.tokens import estimate

# Statements in one call, so that the reply fits a small model's output.
MAX_STATEMENTS = 30
_CITATION = re.compile(r" ?(?:(?<!\w)\[\d{1,4}\](?!\()|\{(?:concluded|=[^{}]*)\})")


class Repair(BaseModel):
    n: int
    text: str | None = None
    calculations: list[str] = []
    concluded: bool = False


class Repairs(BaseModel):
    repairs: list[Repair]


def instructions() -> Prompt[Repairs]:
    return prompt(__package__, "repair", Repairs, guide=calculations.GUIDE)


def rewrite(gateway: Gateway, refused: Sequence[Verdict], scope: Scope) -> list[Statement | None]:
    """For each, the writer's new and still unchecked statement, or None if it gave up."""
    asked = instructions()
    limit = "These entries allow only stated facts.\n" if scope.stated_only else ""
    header = limit + prompt_entries.header(replace(scope, background=""))
    entries = [Entry(text=_entry_text(verdict), parsed_texts=scope.parsed_texts) for verdict in refused]
    room = gateway.prompt_tokens - estimate(asked.system + header)
    sizes = (estimate(entry.text) + 4 for entry in entries)
    rewritten = []
    for batch in batches(range(len(refused)), sizes, room, MAX_STATEMENTS):
        user = f"{header}\n\n{numbered(entries[position] for position in batch)}".strip()
        repairs = {repair.n: repair for repair in gateway.ask(asked, user, scope.parsed_texts).repairs}
        rewritten += [_applied(refused[at].statement, repairs.get(n), scope) for n, at in enumerate(batch, 1)]
    return rewritten


def _entry_text(verdict: Verdict) -> str:
    calculated = (f"Calculation: {expression}" for expression in verdict.statement.calculations)
    return prompt_entries.entry_text(verdict.statement, [f"Problem: {verdict.problem}", *calculated])


def _applied(statement: Statement, repair: Repair | None, scope: Scope) -> Statement | None:
    if not repair or not (text := one_line(_CITATION.sub("", repair.text or ""))):
        return None
    if scope.stated_only and (repair.calculations or repair.concluded):
        return None
    kind: StatementKind = "computed" if repair.calculations else "stated"
    if repair.concluded or statement.kind == "concluded":
        kind = "concluded"
    text = text.removeprefix(f"({statement.kind}) ")
    repaired = replace(
        statement, text=text, kind="label" if statement.kind == "label" else kind, calculations=(*repair.calculations,)
    )
    # Asking the judge twice about the same words would only give a false statement a second chance.
    return None if repaired == statement else repaired
