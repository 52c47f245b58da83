"""Sends refused statements back to the writer, with nothing but their problems and their evidence."""

import re
from collections.abc import Sequence
from dataclasses import replace

from pydantic import BaseModel

from compiler.verify import calculations, prompt_entries
from compiler.verify.evidence import Scope, Statement, StatementKind, Verdict
from inference.llm.gateway import Gateway
from inference.llm.prompts import Entry, Prompt, one_line, prompt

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
    header = ("These entries allow only stated facts.\n" if scope.stated_only else "") + prompt_entries.header(scope)
    entries = [_entry(verdict, scope) for verdict in refused]
    replies = gateway.ask_each(
        instructions(), entries, header, max_tokens=gateway.prompt_tokens, max_entries=MAX_STATEMENTS, otherwise={}
    )
    return [
        _applied(verdict.statement, Repair(n=0, **reply), scope)
        for verdict, reply in zip(refused, replies, strict=True)
    ]


def _entry(verdict: Verdict, scope: Scope) -> Entry:
    calculated = (f"Calculation: {expression}" for expression in verdict.statement.calculations)
    text = prompt_entries.entry_text(verdict.statement, [f"Problem: {verdict.problem}", *calculated])
    return Entry(text=text, parsed_texts=scope.parsed_texts | verdict.statement.origin.parsed_texts)


def _applied(statement: Statement, repair: Repair, scope: Scope) -> Statement | None:
    if not (text := one_line(_CITATION.sub("", repair.text or ""))):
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
