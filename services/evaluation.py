"""Scores search and answers on questions whose answers are known."""

import json
import time
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from schema.api import responses
from schema.errors import UsageError
from text.words import WORD

T = TypeVar("T")
# Only the first search results are scored, and only the first characters of an answer.
RESULTS, LEAD = 5, 500


class Case(BaseModel):
    """One line of a questions file."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    question: responses.Query
    id: str | None = None
    kind: str | None = None
    answers: list[str] = []
    sources: list[str] = []
    pages: list[int] = []

    @model_validator(mode="after")
    def _is_labelled(self) -> Self:
        if self.answerable and not (self.answers or self.pages):
            raise ValueError('it needs "answers" or "pages", or else "kind": "unanswerable"')
        if not all(map(WORD.search, self.answers)):
            raise ValueError("each of its answers needs a letter or a digit")
        return self

    @property
    def answerable(self) -> bool:
        return _spaced(self.kind or "") != " unanswerable "

    def is_met(self, text: str, cited: Iterable[responses.Source]) -> bool:
        """Whether a text and its sources contain the expected answer."""
        named = [source for source in cited if not self.sources or source.path in self.sources]
        if self.pages:
            return any(source.page in self.pages for source in named)
        return bool(named) and any(_spaced(answer) in _spaced(text) for answer in self.answers)


class CaseResult(BaseModel):
    case: Case
    answer: str | None = Field(description="None if it was declined.")
    right: bool = Field(description="Answered rightly, or declined rightly.")
    found: bool | None
    ask_ms: float
    search_ms: float | None


class Scores(BaseModel):
    """A share of no questions is None."""

    questions: int
    found: float | None
    answered: float | None
    wrong: float | None
    declined: float | None
    search_p95_ms: int | None
    ask_p95_ms: int | None
    misses: list[CaseResult]


def read_cases(path: Path) -> list[Case]:
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    cases = [_case(line, f"Line {number} of {path}") for number, line in enumerate(lines, 1) if line.strip()]
    if not cases:
        raise UsageError(f"{path} holds no questions.")
    return cases


def attempts(
    cases: Iterable[Case], ask: Callable[[str], responses.Answer], search: Callable[[str], responses.Results]
) -> Iterator[CaseResult]:
    """Asks and searches for each question, and marks the results."""
    for case in cases:
        reply, ask_ms = _timed(ask, case.question)
        right, found, search_ms = not reply.answered, None, None
        if case.answerable:
            right = reply.answered and case.is_met(
                reply.answer[:LEAD], (citation.source for citation in reply.citations)
            )
            listed, search_ms = _timed(search, case.question)
            found = any(case.is_met(result.text, result.sources) for result in listed.results[:RESULTS])
        answer = reply.answer if reply.answered else None
        yield CaseResult(case=case, answer=answer, right=right, found=found, ask_ms=ask_ms, search_ms=search_ms)


def scores(outcomes: Sequence[CaseResult]) -> Scores:
    answerable = [outcome for outcome in outcomes if outcome.case.answerable]
    return Scores(
        questions=len(outcomes),
        found=_share([bool(outcome.found) for outcome in answerable]),
        answered=_share([outcome.right for outcome in answerable]),
        wrong=_share([outcome.answer is not None and not outcome.right for outcome in outcomes]),
        declined=_share([outcome.right for outcome in outcomes if not outcome.case.answerable]),
        search_p95_ms=p95([outcome.search_ms for outcome in outcomes if outcome.search_ms is not None]),
        ask_p95_ms=p95([outcome.ask_ms for outcome in outcomes]),
        misses=[outcome for outcome in outcomes if not outcome.right or outcome.found is False],
    )


def p95(milliseconds: Sequence[float]) -> int | None:
    return round(sorted(milliseconds)[(len(milliseconds) - 1) * 95 // 100]) if milliseconds else None


def _case(line: str, place: str) -> Case:
    try:
        return Case.model_validate(json.loads(line))
    except json.JSONDecodeError as error:
        raise UsageError(f"{place} is not JSON: {error.msg}. Each line must hold one whole object.") from None
    except ValidationError as error:
        fault = error.errors()[0]
        field = "".join(f'"{part}": ' for part in fault["loc"][:1])
        raise UsageError(f"{place} is not a question: {field}{fault['msg'].removeprefix('Value error, ')}.") from None


def _timed(call: Callable[[str], T], question: str) -> tuple[T, float]:
    began = time.perf_counter()
    return call(question), round((time.perf_counter() - began) * 1000, 1)


def _share(marks: Sequence[bool]) -> float | None:
    return round(sum(marks) / len(marks), 3) if marks else None


def _spaced(text: str) -> str:
    return f" {' '.join(WORD.findall(unicodedata.normalize('NFKC', text).lower()))} "
