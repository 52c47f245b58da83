"""Writes the training and test files, the provenance of each line, and the counts."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack

from answers.reader_service import ReaderService
from compiler.pages.review_status import ReviewStatus
from schema.api import exports
from schema.errors import NotFoundError
from services.exports.audit_entries import ExportAudit
from services.exports.destinations import Write
from services.exports.fine_tuning import answer_text, collect, llm_questions, train_test_split
from services.exports.fine_tuning.omissions import Omissions
from services.exports.fine_tuning.pairs import Pair, Spool, spool

SYSTEM = "You answer employees' questions from the company's own sources, and cite them."
# OpenAI refuses a training file with fewer examples.
MIN_EXAMPLES = 10


def export(service: ReaderService, options: exports.Tuning, write: Write) -> exports.TuningReport:
    omissions, warnings, audit = Omissions(), list[str](), ExportAudit(service)
    with ExitStack() as stack:

        def kept(pairs: Iterable[Pair]) -> Spool:
            made = stack.enter_context(spool())
            for pair in pairs:
                made.add(pair)
            return made

        pairs = kept(collect.pairs(service, options, omissions))
        pairs = kept(train_test_split.unambiguous(kept(train_test_split.without_overlap(pairs, omissions)), omissions))
        if not pairs:
            raise NotFoundError(_why_none(options))
        if options.model and service.store.settings.writer:
            pairs = kept(llm_questions.reworded(service, pairs, warnings))
        for side in ("train", "test"):
            write(f"{side}.jsonl", (_example(pair) for pair in pairs if pair.side == side))
        write("provenance.jsonl", _provenance(service, pairs, audit))
        report = _report(pairs, options, omissions, warnings)
    write("report.json", [report.model_dump_json(indent=2) + "\n"])
    audit.close("tuning", options, pairs=len(pairs))
    return report


def _why_none(options: exports.Tuning) -> str:
    limits = {
        "claims that are not approved": options.approved,
        "restricted content": not options.include_restricted,
        "sources that are never sent": not options.include_never_send,
    }
    reason = "Nothing that you can read gives a question and its answer."
    left_out = ", ".join(name for name, applies in limits.items() if applies)
    return f"{reason} Left out: {left_out}." if left_out else reason


def _example(pair: Pair) -> str:
    said = {"system": SYSTEM, "user": pair.question, "assistant": answer_text.text(pair.claims)}
    # ASCII only, so that no program takes a Unicode separator for the end of a line.
    return json.dumps({"messages": [{"role": role, "content": content} for role, content in said.items()]}) + "\n"


def _provenance(service: ReaderService, pairs: Spool, audit: ExportAudit) -> Iterator[str]:
    lines: Counter[str] = Counter()
    for pair in pairs:
        audit.note(answer_text.quotes(pair))
        lines[pair.side] += 1
        marks, claims = answer_text.numbers(pair.claims), []
        for claim, approval in zip(pair.claims, pair.approvals, strict=True):
            confirmed = ReviewStatus(approvals=dict.fromkeys(claim.quotes, approval) if approval else {})
            cited = zip(service.citations(claim.quotes, confirmed), claim.quotes, strict=True)
            numbered = [citation.model_copy(update={"n": marks[quote]}) for citation, quote in cited]
            claims.append(exports.AnswerClaim(text=claim.text, citations=numbered))
        line = exports.ProvenanceLine(
            file=f"{pair.side}.jsonl",
            line=lines[pair.side],
            team=pair.team,
            page=pair.page,
            kind=pair.kind,
            question=pair.question,
            worded_by_model=pair.worded,
            asked=service.citations([pair.asked])[0] if pair.asked else None,
            claims=claims,
        )
        yield line.model_dump_json(ensure_ascii=True) + "\n"


def _report(pairs: Spool, options: exports.Tuning, omissions: Omissions, warnings: list[str]) -> exports.TuningReport:
    facts = [(pair.side, pair.kind, pair.worded) for pair in pairs]
    sides = Counter(side for side, _, _ in facts)
    if sides["train"] < MIN_EXAMPLES:
        warnings.append(f"OpenAI needs at least {MIN_EXAMPLES} examples to train on, and there are {sides['train']}.")
    if options.test_percent and not sides["test"]:
        warnings.append("The test file is empty, because no page was assigned to it. Try a larger test share.")
    return exports.TuningReport(
        train=sides["train"],
        test=sides["test"],
        kinds=dict(Counter(kind for _, kind, _ in facts).most_common()),
        worded_by_model=sum(worded for _, _, worded in facts),
        claims_left_out=dict(omissions.claims.most_common()),
        pairs_left_out=dict(omissions.pairs.most_common()),
        warnings=warnings,
    )
