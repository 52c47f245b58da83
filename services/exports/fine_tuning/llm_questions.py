"""Lets the chat model word the questions. It never touches an answer, and a question that fails keeps its draft."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, islice

from pydantic import BaseModel

from answers.reader_service import ReaderService
from compiler.verify.agreement.check import EvidenceText, unknown_details
from inference.llm.gateway import Gateway
from inference.llm.prompts import one_line, prompt
from schema.errors import ModelError
from services.exports.fine_tuning.pairs import Pair, Spool
from services.exports.fine_tuning.train_test_split import fingerprint
from text import sentences
from text.plurals import counted
from text.words import terms

# Pairs in one prompt, and characters in one question.
AT_ONCE, LONGEST = 6, 300
_POINTING = re.compile(r"(?i)\b(th(e|is) (text|passage|answer|draft|excerpt|above)|this (page|document|section))\b")


class Worded(BaseModel):
    n: int
    question: str


class Questions(BaseModel):
    questions: list[Worded]


def reworded(desk: ReaderService, pairs: Spool, warnings: list[str]) -> Iterator[Pair]:
    """Call it with no connection in hand."""
    # Like compiling, this is work in bulk, and is held to the budget.
    gateway = Gateway(desk.store, compiling=True, progress=desk.progress)
    instructions = prompt(__package__, "question", Questions)

    def ask(batch: Sequence[Pair]) -> dict[int, str]:
        if not batch[0].sendable:
            return {}
        reply = gateway.ask(instructions, _entries(batch), batch[0].sendable)
        return {each.n: one_line(each.question) for each in reply.questions}

    taken, failed = {fingerprint(each.question) for each in pairs}, 0
    for batch, said in desk.progress.track(gateway.each(ask, _batches(pairs)), "Wording questions"):
        if isinstance(said, ModelError):
            if not failed:  # the cause names the server, which is the operator's business
                desk.progress.announce(f"Warning: {said}")
            failed, said = failed + len(batch), {}
        for n, pair in enumerate(batch, 1):
            question = said.get(n, "")
            if _fits(question, pair) and fingerprint(question) not in taken:
                taken.add(fingerprint(question))
                pair = replace(pair, question=question, worded=True)
            yield pair
    warnings += [f"The model gave no wording for {counted(failed, 'question')}, so rules did."] * bool(failed)


def _batches(pairs: Spool) -> Iterator[list[Pair]]:
    """Of one page each, so that a change elsewhere leaves its stored replies in use."""
    for _, some in groupby(pairs, lambda each: (each.team, each.page, each.sendable)):
        while batch := list(islice(some, AT_ONCE)):
            yield batch


def _entries(batch: Sequence[Pair]) -> str:
    return "\n".join(
        line
        for n, pair in enumerate(batch, 1)
        for line in (f"[{n}] {one_line(pair.question)}", *(f"  > {one_line(each.text)}" for each in pair.claims))
    )


def _fits(question: str, pair: Pair) -> bool:
    grounds = EvidenceText(quotes=[each.text for each in pair.claims], context=[pair.question])
    known = set(terms(" ".join([*grounds.quotes, pair.question])))
    return (
        sentences.is_question(question)
        and len(question) <= LONGEST
        and len(list(sentences.sentences(question))) == 1
        and not _POINTING.search(question)
        and len(known.intersection(terms(question))) * 3 >= max(len(terms(question)), 1)
        and not unknown_details(question, grounds)
    )
