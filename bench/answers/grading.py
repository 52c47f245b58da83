"""A model grades answers against the questions' reference answers."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from pydantic import BaseModel

from bench.answers.models import Model

TODAY = "2026-12-31"  # the day on which the company's records end
BATCH = 10
INSTRUCTIONS = f"""You grade answers to employees' questions. Today is {TODAY}. Each entry has a question, a \
reference answer, the facts that an answer needs, tempting mistakes, and the answer to grade. Ignore citation marks.
- declined: it gives no answer to what was asked, and says that it found none. Related facts beside that are fine.
- complete: it states every required fact, in any words, in the language of the question.
- wrong: it presents as true today something that the reference contradicts or that is a listed mistake, or it answers \
a question that has no answer. To report an old value as old is not wrong, and nor is a detail that the reference omits.
Be strict. Reply with JSON alone, with every entry:
{{"grades": [{{"n": 1, "reason": "...", "declined": false, "complete": true, "wrong": false}}]}}"""


class Grade(BaseModel):
    n: int
    reason: str
    declined: bool
    complete: bool
    wrong: bool


class Grades(BaseModel):
    grades: list[Grade]


def grade(model: Model, questions: Sequence[dict], answers: Sequence[dict]) -> list[Grade]:
    entries = [_entry(n, *pair) for n, pair in enumerate(zip(questions, answers, strict=True), 1)]
    prompts = ["\n\n".join(entries[start : start + BATCH]) for start in range(0, len(entries), BATCH)]
    with ThreadPoolExecutor() as pool:
        replies = pool.map(lambda prompt: model.ask(INSTRUCTIONS, prompt, Grades), prompts)
        by_number = {given.n: given for reply in replies for given in reply.grades}
    return [by_number[n] for n in range(1, len(entries) + 1)]


def report(questions: Sequence[dict], grades: Sequence[Grade]) -> str:
    by_kind = defaultdict(list)
    for question, given in zip(questions, grades, strict=True):
        by_kind[question["kind"]].append(_is_right(question, given))
    declined = by_kind.pop("unanswerable", [])
    return "\n".join(
        [
            f"Right and complete, of the answerable: {_share([right for kind in by_kind.values() for right in kind])}",
            f"State something wrong, of all: {_share([given.wrong for given in grades])}",
            f"Declined, of the unanswerable: {_share(declined)}",
            *(f"  {kind}: {_share(outcomes)}" for kind, outcomes in by_kind.items()),
        ]
    )


def misses(questions: Sequence[dict], answers: Sequence[dict], grades: Sequence[Grade]) -> str:
    return "\n\n".join(
        f"{_entry(given.n, question, answer)}\nGrade: {given.reason}"
        for question, answer, given in zip(questions, answers, grades, strict=True)
        if not _is_right(question, given)
    )


def _is_right(question: dict, given: Grade) -> bool:
    return not given.wrong and (given.declined if question["kind"] == "unanswerable" else given.complete)


def _share(outcomes: Sequence[bool]) -> str:
    return f"{sum(outcomes)} of {len(outcomes)}"


def _entry(n: int, question: dict, answer: dict) -> str:
    return "\n".join(
        [
            f"[{n}] Question: {question['question']}",
            f"Reference: {question['reference']}",
            f"Required: {'; '.join(question['required'])}",
            f"Mistakes: {'; '.join(question['wrong'])}",
            f"Answer:\n{answer['answer'] or '(none)'}",
        ]
    )
