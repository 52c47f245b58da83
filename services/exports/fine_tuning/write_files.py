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
from services.exports.fine_tuning.omissions import Losses
from services.exports.fine_tuning.pairs import Pair, Spool, spool

SYSTEM = "You answer employees' questions from the company's own sources, and cite them."
# OpenAI refuses a training file with fewer examples.
FEWEST = 10


def export(desk: ReaderService, wanted: exports.Tuning, write: Write) -> exports.Pairs:
    losses, warnings, ledger = Losses(), list[str](), ExportAudit(desk)
    with ExitStack() as stack:

        def kept(some: Iterable[Pair]) -> Spool:
            made = stack.enter_context(spool())
            for each in some:
                made.add(each)
            return made

        pairs = kept(collect.pairs(desk, wanted, losses))
        pairs = kept(train_test_split.unambiguous(kept(train_test_split.apart(pairs, losses)), losses))
        if not pairs:
            raise NotFoundError(_why_none(wanted))
        if wanted.model and desk.store.settings.writer:
            pairs = kept(llm_questions.reworded(desk, pairs, warnings))
        for side in ("train", "test"):
            write(f"{side}.jsonl", (_example(each) for each in pairs if each.side == side))
        write("provenance.jsonl", _provenance(desk, pairs, ledger))
        report = _report(pairs, wanted, losses, warnings)
    write("report.json", [report.model_dump_json(indent=2) + "\n"])
    ledger.close("tuning", wanted, pairs=len(pairs))
    return report


def _why_none(wanted: exports.Tuning) -> str:
    limits = {
        "claims that are not approved": wanted.approved,
        "restricted content": not wanted.include_restricted,
        "sources that are never sent": not wanted.include_never_send,
    }
    left_out = ", ".join(name for name, applies in limits.items() if applies)
    return "Nothing that you can read gives a question and its answer." + f" Left out: {left_out}." * bool(left_out)


def _example(pair: Pair) -> str:
    said = {"system": SYSTEM, "user": pair.question, "assistant": answer_text.text(pair.claims)}
    # In ASCII, so that no reader of it can take a character for the end of a line.
    return json.dumps({"messages": [{"role": role, "content": content} for role, content in said.items()]}) + "\n"


def _provenance(desk: ReaderService, pairs: Spool, ledger: ExportAudit) -> Iterator[str]:
    lines: Counter[str] = Counter()
    for pair in pairs:
        ledger.note(answer_text.quotes(pair))
        lines[pair.side] += 1
        marks, claims = answer_text.numbers(pair.claims), []
        for claim, approval in zip(pair.claims, pair.approvals, strict=True):
            confirmed = ReviewStatus(approvals=dict.fromkeys(claim.quotes, approval) if approval else {})
            cited = zip(desk.citations(claim.quotes, confirmed), claim.quotes, strict=True)
            numbered = [each.model_copy(update={"n": marks[quote]}) for each, quote in cited]
            claims.append(exports.Taught(text=claim.text, citations=numbered))
        line = exports.Line(
            file=f"{pair.side}.jsonl",
            line=lines[pair.side],
            team=pair.team,
            page=pair.page,
            kind=pair.kind,
            question=pair.question,
            worded_by_model=pair.worded,
            asked=desk.citations([pair.asked])[0] if pair.asked else None,
            claims=claims,
        )
        yield line.model_dump_json(ensure_ascii=True) + "\n"


def _report(pairs: Spool, wanted: exports.Tuning, losses: Losses, warnings: list[str]) -> exports.Pairs:
    facts = [(each.side, each.kind, each.worded) for each in pairs]
    sides = Counter(side for side, _, _ in facts)
    if sides["train"] < FEWEST:
        warnings.append(f"OpenAI needs at least {FEWEST} examples to train on, and there are {sides['train']}.")
    if wanted.test_percent and not sides["test"]:
        warnings.append("No page fell to the test file, which is empty. A larger share may give it some.")
    return exports.Pairs(
        train=sides["train"],
        test=sides["test"],
        kinds=dict(Counter(kind for _, kind, _ in facts).most_common()),
        worded_by_model=sum(worded for _, _, worded in facts),
        claims_left_out=dict(losses.claims.most_common()),
        pairs_left_out=dict(losses.pairs.most_common()),
        warnings=warnings,
    )
