"""Measures the checker on true and corrupted sentences.

python -m bench.llm.checker bench/llm/sentences/held-out.jsonl                  the model in BIBLE_LLM_MODEL
python -m bench.llm.checker bench/llm/sentences/held-out.jsonl --relay FOLDER   whoever answers in FOLDER
python -m bench.llm.checker bench/llm/sentences/tuning.jsonl --code-only        no judge and no repair
"""

import argparse
import json
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path

from bench import relay
from bench.support.homes import temporary_home
from compiler.verify import checker, code_checks
from compiler.verify.evidence import EvidenceEntry, Scope, Statement, Verdict
from inference.llm.gateway import Gateway
from schema.derived import Evidence, Provenance
from schema.settings import Settings
from store.db.database import Store, open_store
from tests.fakes.llm.llm_server import ModelServer

SCOPE = Scope(parsed_texts=frozenset(), today=date(2026, 12, 31))
BATCH_SIZE = 30  # statements that are checked together, as those of one long answer are


@dataclass(frozen=True, kw_only=True)
class Outcome:
    case: dict
    by_code: bool  # code refused it
    first: Verdict
    final: Verdict

    @property
    def fate(self) -> str:
        if not self.final.problem:
            return "repaired" if self.first.problem else "as written"
        return "quoted" if self.final.quotable else "lost"


def statement_of(case: dict) -> Statement:
    evidence = tuple(map(_entry, case["evidence"]))
    return Statement(
        text=case["text"], kind=case["statement"], evidence=evidence, calculations=(*case["calculations"],)
    )


def run(store: Store | None, cases: Sequence[dict]) -> list[Outcome]:
    """Without a store, only code checks."""
    batches = [cases[start : start + BATCH_SIZE] for start in range(0, len(cases), BATCH_SIZE)]
    with ThreadPoolExecutor(store.settings.llm_concurrency if store else 1) as pool:
        return [outcome for outcomes in pool.map(partial(_check, store), batches) for outcome in outcomes]


def report(outcomes: Sequence[Outcome]) -> str:
    true = [outcome for outcome in outcomes if outcome.case["true"]]
    corrupted = [outcome for outcome in outcomes if not outcome.case["true"]]
    lines = ["True sentences"]
    for kind, group in _by_kind(true):
        fates = Counter(outcome.fate for outcome in group)
        shares = (f"{fate} {_share(fates[fate], group)}" for fate in ("as written", "repaired", "quoted", "lost"))
        lines.append(f"  {kind} ({len(group)}): {', '.join(shares)}")
    lines.append("Corruptions")
    for kind, group in _by_kind(corrupted):
        caught = sum(bool(outcome.first.problem) for outcome in group)
        by_code = sum(outcome.by_code for outcome in group)
        lines.append(
            f"  {kind} ({len(group)}): caught {_share(caught, group)}, code {by_code}, judge {caught - by_code}"
        )
    return "\n".join(lines)


def details(outcomes: Sequence[Outcome]) -> str:
    """The wrong verdicts, and the repairs of corruptions, which have no label and need reading."""
    lines = []
    for outcome in outcomes:
        named = f"{outcome.case['id']} {outcome.case['text']}"
        if outcome.case["true"] and outcome.first.problem:
            lines.append(f"Refused, then {outcome.fate}: {named} ({outcome.first.problem})")
        elif not outcome.case["true"] and outcome.fate == "as written":
            lines.append(f"Missed: {named}")
        elif not outcome.case["true"] and outcome.fate == "repaired":
            lines.append(f"Corrected: {named} -> {outcome.final.statement.text}")
    return "\n".join(sorted(lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sentences", type=Path, nargs="+")
    parser.add_argument("--relay", type=Path, metavar="FOLDER")
    parser.add_argument("--code-only", action="store_true")
    parser.add_argument("--details", action="store_true", help="Also list the wrong verdicts and the repairs.")
    arguments = parser.parse_args()
    cases = [json.loads(line) for path in arguments.sentences for line in path.read_text("utf-8").splitlines()]
    with ExitStack() as stack:
        store, model = None, {}
        if arguments.relay:
            server = stack.enter_context(ModelServer())
            relay.relay(server, arguments.relay)
            model = relay.settings(server)
        if not arguments.code_only:
            settings = Settings(home=stack.enter_context(temporary_home()), database_url=None, **model)
            if not settings.writer:
                parser.error("Set BIBLE_LLM_MODEL and its key, or add --relay or --code-only.")
            store = stack.enter_context(open_store(settings))
        outcomes = run(store, cases)
    print(report(outcomes))
    if arguments.details:
        print(details(outcomes))


def _check(store: Store | None, cases: Sequence[dict]) -> list[Outcome]:
    statements = [statement_of(case) for case in cases]
    people = code_checks.people_in(entry for statement in statements for entry in statement.evidence)
    coded = first = final = [code_checks.check(statement, SCOPE, people) for statement in statements]
    if store:
        gateway = Gateway(store, compiling=False)
        first = checker.check(gateway, statements, SCOPE)
        final = checker.repair(gateway, first, SCOPE)
    return [
        Outcome(case=case, by_code=bool(code.problem), first=before, final=after)
        for case, code, before, after in zip(cases, coded, first, final, strict=True)
    ]


def _entry(given: dict) -> EvidenceEntry:
    chat = given["place"].startswith("#")
    source = Provenance(
        item=given["place"],
        revision=1,
        kind="message" if chat else "file",
        title=given["place"],
        path="",
        url="",
        author=given["author"],
        dated=date.fromisoformat(given["date"]) if given["date"] else None,
    )
    return EvidenceEntry(
        text=given["text"],
        quotes=(Evidence(source=source, parsed_text=0, start=0, quote=given["text"]),),
        place=given["place"],
        kind="message" if chat else "sentence",
        lead_in=given["lead_in"] or "",
        people=tuple(given["people"]),
    )


def _by_kind(outcomes: Sequence[Outcome]) -> list[tuple[str, Sequence[Outcome]]]:
    kinds = sorted({outcome.case["kind"] for outcome in outcomes})
    groups = [(kind, [outcome for outcome in outcomes if outcome.case["kind"] == kind]) for kind in kinds]
    return [("all", outcomes), *groups] if outcomes else []


def _share(count: int, group: Sequence[Outcome]) -> str:
    return f"{count} ({count / len(group):.1%})"


if __name__ == "__main__":
    main()
