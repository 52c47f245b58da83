"""Turns a model's answer into a draft. A statement that fails its check gives way to its source's own words."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from answers.drafts import Draft
from compiler.verify import checked_text, cited_text
from compiler.verify.evidence import EvidenceEntry, Statement, Verdict
from schema.api.responses import Notice
from schema.errors import ReplyError

Check = Callable[[Sequence[Statement]], list[Verdict]]
_QUOTED = Notice(kind="incomplete", text="Part of this answer failed its check, so its sources are quoted instead.")
_LEFT_OUT = Notice(kind="incomplete", text="Part of this answer failed its check, and is left out.")


def compose(markdown: str, evidence: Mapping[int, EvidenceEntry], check: Check, searched: str) -> Draft:
    """`searched` says where the model looked, for an answer that counts what it found."""
    blocks = cited_text.parse(markdown, evidence)
    statements = checked_text.to_check(blocks)
    verdicts = checked_text.with_dependants_failed(blocks, dict(zip(statements, check(statements), strict=True)))
    passed = [verdict.statement for verdict in verdicts.values() if not verdict.problem]
    if all(statement.kind == "label" for statement in passed):
        raise ReplyError("Its answer did not pass the check against the evidence.")
    lines = checked_text.lines(blocks, verdicts, checked_text.quoted)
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


def _failures(verdicts: Mapping[Statement, Verdict]) -> list[Notice]:
    failed = [verdict for verdict in verdicts.values() if verdict.problem]
    return [] if not failed else [_QUOTED] if all(map(checked_text.is_quoted, failed)) else [_LEFT_OUT]


def _coverage(passed: Sequence[Statement], searched: str) -> Iterator[Notice]:
    """Says what a count or a total covered. For further figures from tables, that is in the working."""
    results = (entry for statement in passed for entry in statement.evidence if entry.kind == "result")
    if first := next(results, None):
        yield Notice(kind="coverage", text=f"What was counted: {first.working}")
    if any(statement.list_length is not None for statement in passed):
        yield Notice(kind="coverage", text=f"This counts what was found {searched}. There may be more.")
