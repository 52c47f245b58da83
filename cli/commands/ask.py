"""`bible ask` answers a question."""

from typing import Annotated

import typer

from cli.home import open_home, reader_service
from cli.options import (
    As,
    AsJson,
    AsOf,
    Author,
    Channel,
    OnlyPath,
    OnlySource,
    OnlyTeam,
    Since,
    Undated,
    Until,
    checked_text,
    parse_date,
)
from cli.output.answers import show_answer
from cli.output.terminal import say, say_json, status_line
from schema.errors import validated


def ask(
    question: Annotated[str, typer.Argument(help="The question, in quotes.")],
    reader: As = None,
    team: OnlyTeam = None,
    as_of: AsOf = None,
    follows: Annotated[str | None, typer.Option(metavar="ID", help="Follow up on the answer with this id.")] = None,
    working: Annotated[bool, typer.Option("--working", help="Show the calculations behind computed figures.")] = False,
    since: Since = None,
    until: Until = None,
    undated: Undated = False,
    author: Author = None,
    source: OnlySource = None,
    path: OnlyPath = None,
    channel: Channel = None,
    as_json: AsJson = False,
) -> None:
    """Answer a question, with citations.

    Without --as, the answer uses only what all employees can read.
    """
    from schema.api.responses import Filters, Question

    filters = validated(
        Filters, since=since, until=until, undated=undated, author=author, source=source, path=path, channel=channel
    )
    asked = Question.model_construct(
        question=checked_text(question, "question"),
        team=team and team.lower(),
        as_of=parse_date(as_of),
        follows=follows and checked_text(follows, "id"),
        **dict(filters),
    )
    with open_home() as store:
        service = reader_service(store, reader)
        with status_line() as show:
            answer = service.ask(asked, lambda step: show(step.step))
    if as_json:
        say_json(answer)
        return
    show_answer(answer, working=working)
    if answer.working and not working:
        say("To see how its figures were computed, add --working.")
    if answer.answered:
        say(f"Answer id, for --follows or `bible save`: {answer.id}")
    elif answer.question_back:
        say(f"\nTo reply, ask again with --follows {answer.id}")
