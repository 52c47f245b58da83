"""Lets the chat model reword the questions, but never the answers. If its wording fails, the rule-based one stays."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, islice

from pydantic import BaseModel

from answers.reader_service import ReaderService
from compiler.verify.details import has_details_of
from inference.llm.gateway import Gateway
from inference.llm.prompts import one_line, prompt
from schema.errors import ModelError
from schema.logs import Loggable
from services.exports.fine_tuning.pairs import Pair, Spool
from services.exports.fine_tuning.train_test_split import fingerprint
from text import sentences
from text.plurals import counted
from text.words import terms

# Pairs in one prompt, and characters in one question.
BATCH_SIZE, MAX_QUESTION_LENGTH = 6, 300
_POINTING = re.compile(r"(?i)\b(th(e|is) (text|passage|answer|draft|excerpt|above)|this (page|document|section))\b")


class Worded(BaseModel):
    n: int
    question: str


class Questions(BaseModel):
    questions: list[Worded]


def reworded(service: ReaderService, pairs: Spool, warnings: list[str]) -> Iterator[Pair]:
    """Yields the pairs with their new questions. Hold no connection while calling it."""
    # Like compiling, this is work in bulk, and is held to the budget.
    gateway = Gateway(service.store, compiling=True, progress=service.progress)
    instructions = prompt(__package__, "question", Questions)

    def ask(batch: Sequence[Pair]) -> dict[int, str]:
        if not batch[0].sendable:
            return {}
        reply = gateway.ask(instructions, _entries(batch), batch[0].sendable)
        return {worded.n: one_line(worded.question) for worded in reply.questions}

    taken, failed = {fingerprint(pair.question) for pair in pairs}, 0
    for batch, said in service.progress.track(gateway.each(ask, _batches(pairs)), "Wording questions"):
        if isinstance(said, ModelError):
            if not failed:  # the error names the server, so only the operator sees it
                service.progress.announce(Loggable("Warning: %s", said))
            failed, said = failed + len(batch), {}
        for n, pair in enumerate(batch, 1):
            question = said.get(n, "")
            if _fits(question, pair) and fingerprint(question) not in taken:
                taken.add(fingerprint(question))
                pair = replace(pair, question=question, worded=True)
            yield pair
    if failed:
        warnings.append(f"The model gave no wording for {counted(failed, 'question')}, so rules worded them.")


def _batches(pairs: Spool) -> Iterator[list[Pair]]:
    """Each batch is from one page, so that a change to another page leaves its cached reply valid."""
    for _, group in groupby(pairs, lambda pair: (pair.team, pair.page, pair.sendable)):
        while batch := list(islice(group, BATCH_SIZE)):
            yield batch


def _entries(batch: Sequence[Pair]) -> str:
    return "\n".join(
        line
        for n, pair in enumerate(batch, 1)
        for line in (f"[{n}] {one_line(pair.question)}", *(f"  > {one_line(claim.text)}" for claim in pair.claims))
    )


def _fits(question: str, pair: Pair) -> bool:
    evidence = [*(claim.text for claim in pair.claims), pair.question]
    known = set(terms(" ".join(evidence)))
    return (
        sentences.is_question(question)
        and len(question) <= MAX_QUESTION_LENGTH
        and len(list(sentences.sentences(question))) == 1
        and not _POINTING.search(question)
        and len(known.intersection(terms(question))) * 3 >= max(len(terms(question)), 1)
        and has_details_of(question, evidence)
    )
