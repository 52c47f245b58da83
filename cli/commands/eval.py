"""`eval`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli.commands.ask import Team, reader_service_of
from cli.options import As, AsJson
from cli.output.terminal import TERMINAL, home, say, say_json

if TYPE_CHECKING:
    from services.evaluation import Outcome, Scores


def evaluate(
    questions: Annotated[Path, typer.Argument(metavar="QUESTIONS.jsonl", help="One question on each line.")],
    reader: As = None,
    team: Team = None,
    misses: Annotated[bool, typer.Option("--misses", help="Also list the questions that were missed.")] = False,
    as_json: AsJson = False,
) -> None:
    """Score search and answers on your own questions.

    A line is like {"question": "...", "answers": ["20 days"], "sources": ["hr/leave.md"]},
    or {"question": "...", "kind": "unanswerable"}.
    """
    from schema.api.responses import Question
    from services import evaluation

    cases, team = evaluation.read_cases(questions), team and team.lower()
    with home() as store:
        # A test's questions are no gaps in the wiki.
        desk = replace(reader_service_of(store, reader), notes_gaps=False)
        desk.load_models().warm()
        tried = evaluation.attempts(
            TERMINAL.track(cases, "Asking"),
            lambda text: desk.ask(Question(question=text, team=team)),
            lambda text: desk.search(text, team, evaluation.RESULTS),
        )
        scores = evaluation.scores(list(tried))
    if as_json:
        say_json(scores)
        return
    for each in scores.misses if misses else ():
        _show_miss(each)
    _show(scores)


def _show_miss(missed: "Outcome") -> None:
    case = missed.case
    say(f"{case.id}: {case.question}" if case.id else case.question)
    wanted = " or ".join([*case.answers, *(f"page {page}" for page in case.pages)]) if case.answerable else "no answer"
    say(f"  Wanted: {wanted}" + " (not among the first five results)" * (missed.found is False))
    say(f"  Got: {' '.join((missed.answer or 'no answer').split())}\n")


def _show(scores: "Scores") -> None:
    shares = {
        "Found": (scores.found, "of the answerable: one of the first five results holds the answer"),
        "Answered": (scores.answered, "of the answerable: the answer's first 500 characters hold it"),
        "Declined": (scores.declined, "of the unanswerable"),
        "Wrong": (scores.wrong, f"of all {scores.questions}: answered with something else"),
    }
    for name, (share, meaning) in shares.items():
        if share is not None:
            say(f"{name:9}{share:6.1%} {meaning}")
    searches = f", and of searches {scores.search_p95_ms} ms" if scores.search_p95_ms is not None else ""
    say(f"95% of answers took at most {scores.ask_p95_ms} ms{searches}.")
