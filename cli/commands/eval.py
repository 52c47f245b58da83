"""`bible eval` scores search and answers on a file of questions."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli.home import open_home, reader_service
from cli.options import As, AsJson, OnlyTeam
from cli.output.terminal import TERMINAL, say, say_json

if TYPE_CHECKING:
    from services.evaluation import CaseResult, Scores


def eval(
    questions: Annotated[Path, typer.Argument(metavar="QUESTIONS.jsonl", help="A file with one question per line.")],
    reader: As = None,
    team: OnlyTeam = None,
    misses: Annotated[bool, typer.Option("--misses", help="Also list the questions that were missed.")] = False,
    as_json: AsJson = False,
) -> None:
    """Score search and answers on your own questions.

    Each line looks like {"question": "...", "answers": ["20 days"], "sources": ["hr/leave.md"]}.
    For a question that the sources cannot answer, write {"question": "...", "kind": "unanswerable"}.
    """
    from schema.api.responses import Question
    from services import evaluation

    cases, team = evaluation.read_cases(questions), team and team.lower()
    with open_home() as store:
        # Test questions must not be recorded as gaps in the wiki, or proposed as pages.
        service = replace(reader_service(store, reader), records_gaps=False, counts_questions=False)
        service.load_models().warm()
        attempts = evaluation.attempts(
            TERMINAL.track(cases, "Asking"),
            lambda text: service.ask(Question(question=text, team=team)),
            lambda text: service.search(text, team, evaluation.RESULTS),
        )
        scores = evaluation.scores(list(attempts))
    if as_json:
        say_json(scores)
        return
    for miss in scores.misses if misses else ():
        _show_miss(miss)
    _show_scores(scores)


def _show_miss(miss: "CaseResult") -> None:
    case = miss.case
    say(f"{case.id}: {case.question}" if case.id else case.question)
    wanted = " or ".join([*case.answers, *(f"page {page}" for page in case.pages)]) if case.answerable else "no answer"
    say(f"  Wanted: {wanted}" + (" (not among the first five results)" if miss.found is False else ""))
    say(f"  Got: {' '.join((miss.answer or 'no answer').split())}\n")


def _show_scores(scores: "Scores") -> None:
    shares = {
        "Found": (scores.found, "of the answerable questions had the answer in the first five search results."),
        "Answered": (scores.answered, "of the answerable questions had it in the answer's first 500 characters."),
        "Declined": (scores.declined, "of the unanswerable questions got no answer."),
        "Wrong": (scores.wrong, f"of all {scores.questions} questions got a wrong answer."),
    }
    for name, (share, meaning) in shares.items():
        if share is not None:
            say(f"{name:9}{share:6.1%} {meaning}")
    searches = f", and 95% of searches at most {scores.search_p95_ms} ms" if scores.search_p95_ms is not None else ""
    say(f"95% of answers took at most {scores.ask_p95_ms} ms{searches}.")
