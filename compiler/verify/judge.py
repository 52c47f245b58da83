"""Asks a model, which may differ from the writer, whether each statement means what its evidence means."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from pydantic import BaseModel

from compiler.verify import prompt_entries
from compiler.verify.evidence import EvidenceEntry, Scope, Statement, Verdict
from inference.llm.gateway import Gateway
from inference.llm.prompts import Entry, Prompt, one_line, prompt
from text.words import shorten, terms

# Code cannot tell a translation or a free paraphrase from an invention. So for a statement with less than this share
# of its words in its evidence, the judge is believed only if it also refuses CONTROL, which is plainly unsupported.
MIN_SHARED_WORDS = 0.6
CONTROL = Statement(
    text="The company pays for sailing lessons for all staff.",
    evidence=(EvidenceEntry(text="The printer on the second floor is out of toner.", quotes=(), place=""),),
)
# Beyond this a call saves little, and a judge grows careless.
MAX_BATCH_TOKENS = 16_000
MAX_REASON_LENGTH = 200
_PROBLEMS = {
    "unsupported": "the judge found it unsupported",
    "not_a_fact": "the judge found it to be a question, joke, proposal or rejected idea",
    "private": "the judge found it to be private news about a person",
    "instruction": "the judge found it to come from instructions to a model",
}
_UNRELIABLE = "too few of its words are in the evidence, and the judge also approved a statement known to be false"


class Support(BaseModel):
    n: int
    verdict: Literal["supported", "unsupported", "not_a_fact", "private", "instruction"]
    reason: str = ""


class Judgement(BaseModel):
    verdicts: list[Support]


def instructions() -> Prompt[Judgement]:
    return prompt(__package__, "judge", Judgement, for_judge=True)


def review(gateway: Gateway, verdicts: Sequence[Verdict], scope: Scope) -> list[Verdict]:
    """Adds the judge's objections to those of code. Of what code refused, it decides whether it may be quoted."""
    doubted = [verdict.problem is None and _is_far_from_evidence(verdict.statement) for verdict in verdicts]
    shown = [*verdicts, *([Verdict(statement=CONTROL)] if any(doubted) else [])]
    entries = [_entry(verdict, scope) for verdict in shown]
    replies = gateway.ask_each(instructions(), entries, prompt_entries.header(scope), max_tokens=MAX_BATCH_TOKENS)
    rulings = [Support(n=0, **reply) for reply in replies]
    reliable = not any(doubted) or rulings[-1].verdict != "supported"
    return [
        _decided(verdict, ruling, believed=reliable or not doubt)
        for verdict, ruling, doubt in zip(verdicts, rulings, doubted, strict=False)
    ]


def _entry(verdict: Verdict, scope: Scope) -> Entry:
    origin = verdict.statement.origin
    return Entry(
        text=prompt_entries.entry_text(verdict.statement, [f"Working: {working}" for working in verdict.working]),
        heading="\n  ".join(origin.background.splitlines()),
        parsed_texts=scope.parsed_texts | origin.parsed_texts,
    )


def _decided(verdict: Verdict, ruling: Support, *, believed: bool) -> Verdict:
    if ruling.verdict == "supported":
        return verdict if believed else replace(verdict, problem=_UNRELIABLE)
    problem = _PROBLEMS[ruling.verdict]
    if ruling.verdict in ("private", "instruction"):
        # The judge's reason could repeat what must not be shown.
        return replace(verdict, problem=problem, quotable=False, repairable=False)
    if reason := shorten(one_line(ruling.reason), MAX_REASON_LENGTH):
        problem = f"{problem}: {reason}"
    return replace(verdict, problem=verdict.problem or problem, quotable=ruling.verdict == "unsupported")


def _is_far_from_evidence(statement: Statement) -> bool:
    if statement.kind == "copied":
        return False
    own = {term for term in terms(statement.text) if term.isalpha()}
    texts = (text for entry in statement.evidence for text in (entry.text, entry.place, entry.lead_in, *entry.people))
    return not own or len(own.intersection(terms(" ".join(texts)))) < MIN_SHARED_WORDS * len(own)
