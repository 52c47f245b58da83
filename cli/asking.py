"""`ask` and `search`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from cli.options import AsJson
from cli.terminal import TERMINAL, home, say
from schema.errors import UsageError

if TYPE_CHECKING:
    from answers.desk import Desk
    from schema import replies
    from store.database import Store

As = Annotated[str | None, typer.Option("--as", metavar="EMAIL", help="Read as this person. This is audited.")]
Team = Annotated[str | None, typer.Option(metavar="NAME", help="Use only this team's sources.")]


def ask(question: str, reader: As = None, team: Team = None, as_json: AsJson = False) -> None:
    """Answer a question, with citations."""
    question = _checked(question, "question")
    with home() as store, desk_of(store, reader) as desk:
        answer = desk.ask(question, team and team.lower())
    if as_json:
        say(answer.model_dump_json(indent=2, ensure_ascii=True))
    else:
        show(answer)


def search(
    query: str,
    reader: As = None,
    team: Team = None,
    limit: Annotated[int, typer.Option(min=1, max=50, help="How many results.")] = 10,
    as_json: AsJson = False,
) -> None:
    """Find the passages that best match."""
    query = _checked(query, "query")
    with home() as store, desk_of(store, reader) as desk:
        found = desk.search(query, team and team.lower(), limit)
    if as_json:
        say(found.model_dump_json(indent=2, ensure_ascii=True))
        return
    for rank, result in enumerate(found.results, 1):
        say(f"{rank}. {_place(result.sources[0])}\n   " + result.text.replace("\n", "\n   ") + "\n")
    if not found.results:
        say("Nothing found among the sources that you can read. `bible status` lists the sources.")


@contextmanager
def desk_of(store: "Store", email: str | None) -> Iterator["Desk"]:
    from answers.desk import Desk
    from answers.search import load_models
    from store import access, audit, tokens

    if email is not None:
        email = tokens.email_address(email)
        with store.writing() as db:
            audit.record(db, audit.shell_actor(), "act.as", email=email)
    models = load_models(store.settings, TERMINAL)
    with store.reading() as db:
        yield Desk(db=db, settings=store.settings, models=models, reader=access.reader(db, email))


def show(answer: "replies.Answer") -> None:
    say(answer.answer + "\n" * answer.answered)
    for citation in answer.citations:
        say(f"[{citation.n}] {_place(citation.source)}")
    if answer.pages:
        say("Pages: " + ", ".join(f"{page.title} ({page.team}/{page.slug})" for page in answer.pages))


def _place(source: "replies.Source") -> str:
    if source.kind == "message":
        return f"{source.title}, {source.date}: {source.url}"
    return source.path + (f", page {source.page}" if source.page else "") + (f" ({source.date})" if source.date else "")


def _checked(text: str, what: str) -> str:
    from pydantic import TypeAdapter, ValidationError

    from schema.replies import Query

    try:
        return TypeAdapter(Query).validate_python(text)
    except ValidationError as error:
        raise UsageError(f"Cannot use this {what}. {error.errors()[0]['msg']}.") from None
