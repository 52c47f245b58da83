"""Asks a model, which may differ from the writer, whether the evidence supports a statement."""

from collections.abc import Iterable, Sequence

from compiler.llm.reply_schemas import Judgement
from inference.llm.gateway import Gateway
from inference.llm.prompts import Entry, Prompt, one_line, prompt
from schema.derived import Evidence, Provenance

UNSUPPORTED = "the judge found it unsupported"
_REASONS = {
    "supported": None,
    "unsupported": UNSUPPORTED,
    "not_a_fact": "the judge found it to be a question, joke, proposal or rejected idea",
    "private": "the judge found it to be private news about a person",
    "instruction": "the judge found it to come from instructions to a model",
}


def instructions() -> Prompt[Judgement]:
    return prompt(__package__, "judge", Judgement, for_judge=True)


def entry(statement: str, evidence: Iterable[str], parsed_texts: Iterable[int], heading: str = "") -> Entry:
    lines = [one_line(statement), *(f"  > {one_line(each)}" for each in evidence)]
    return Entry(text="\n".join(lines), parsed_texts=frozenset(parsed_texts), heading=one_line(heading))


def header(source: Provenance) -> str:
    return f"Source: {one_line(source.title)}" + (f", {source.dated}" if source.dated else "")


def attributed(evidence: Evidence) -> str:
    source = evidence.source
    return (
        f"{source.author or 'Someone'}, {source.dated}: {evidence.quote}"
        if source.kind == "message"
        else evidence.quote
    )


def objections(gateway: Gateway, entries: Sequence[Entry], header: str) -> list[str | None]:
    """For each entry, why it may not be published, or None."""
    return [_REASONS[verdict] for verdict in gateway.verdicts(instructions(), entries, header)]
