"""`bible ask` answers a question."""

from typing import Annotated

import typer

from cli.home import open_home, reader_service
from cli.options import As, AsJson, AsOf, OnlyTeam, checked_text, parse_date
from cli.output.citations import show_answer
from cli.output.terminal import say, say_json


def ask(
    question: Annotated[str, typer.Argument(help="The question, in quotes.")],
    reader: As = None,
    team: OnlyTeam = None,
    as_of: AsOf = None,
    follows: Annotated[str | None, typer.Option(metavar="ID", help="Follow up on the answer with this id.")] = None,
    as_json: AsJson = False,
) -> None:
    """Answer a question, with citations.

    Without --as, the answer uses only what all employees can read.
    """
    from schema.api.responses import Question

    asked = Question.model_construct(
        question=checked_text(question, "question"),
        team=team and team.lower(),
        as_of=parse_date(as_of),
        follows=follows and checked_text(follows, "id"),
    )
    with open_home() as store:
        answer = reader_service(store, reader).ask(asked)
    if as_json:
        say_json(answer)
        return
    show_answer(answer)
    if answer.answered:
        say(f"Answer id, for --follows or `bible save`: {answer.id}")
