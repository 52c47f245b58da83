"""`ask` and `search`."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from cli.options import As, AsJson, AsOf, day
from cli.output.terminal import TERMINAL, home, say, say_json
from schema.errors import UsageError

if TYPE_CHECKING:
    from answers.reader_service import ReaderService
    from schema.api import responses
    from store.db.database import Store

Team = Annotated[str | None, typer.Option(metavar="NAME", help="Use only this team's sources.")]


def ask(
    question: str,
    reader: As = None,
    team: Team = None,
    as_of: AsOf = None,
    follows: Annotated[str | None, typer.Option(metavar="ID", help="Follow up the answer with this id.")] = None,
    as_json: AsJson = False,
) -> None:
    """Answer a question, with citations."""
    from schema.api.responses import Question

    asked = Question.model_construct(
        question=_checked(question, "question"),
        team=team and team.lower(),
        as_of=day(as_of),
        follows=follows and _checked(follows, "id"),
    )
    with home() as store:
        answer = reader_service_of(store, reader).ask(asked)
    if as_json:
        say_json(answer)
        return
    show(answer)
    if answer.answered:
        say(f"Answer id, for --follows or `bible save`: {answer.id}")


def save(
    answer: Annotated[str, typer.Argument(metavar="ID", help="From `bible ask`, as the same reader.")],
    reader: As = None,
    team: Annotated[str | None, typer.Option(metavar="NAME", help="By default, that of its first source.")] = None,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="By default, the question.")] = None,
) -> None:
    """Keep an answer as a page, for as long as its evidence stands."""
    from schema.api.responses import Saving

    saving = Saving.model_construct(answer=_checked(answer, "id"), title=title and _checked(title, "title"))
    with home() as store:
        page = reader_service_of(store, reader).save(team and team.lower(), saving)
    say(f"Saved as {page.team}/{page.slug}, for those who can read all that it was made from.")
    say("If that is the whole team, the next build puts it in git.")


def search(
    query: str,
    reader: As = None,
    team: Team = None,
    limit: Annotated[int, typer.Option(min=1, max=50, help="How many results.")] = 10,
    as_json: AsJson = False,
) -> None:
    """Find the passages that best match."""
    query = _checked(query, "query")
    with home() as store:
        found = reader_service_of(store, reader).search(query, team and team.lower(), limit)
    if as_json:
        say_json(found)
        return
    if found.mended:
        say(f"Results for: {found.mended}\n")
    for rank, result in enumerate(found.results, 1):
        say(f"{rank}. {place(result.sources[0])}\n   " + result.text.replace("\n", "\n   ") + "\n")
    if not found.results:
        say("Nothing found among the sources that you can read. `bible status` lists the sources.")


def reader_service_of(store: "Store", email: str | None) -> "ReaderService":
    from answers.reader_service import ReaderService
    from answers.retrieve.rankers import load_models
    from store.acl import access
    from store.audit import audit_log
    from store.db.queries import value
    from store.people import tokens

    if email is not None:
        email = tokens.email_address(email)
        with store.writing() as db:
            audit_log.record(db, audit_log.shell_actor(), "act.as", email=email)
            if not value(db, "directory.is_named", email=email):
                TERMINAL.announce(f"Warning: nothing here names {email}, who therefore reads as any employee.")
    with store.reading() as db:
        reader = access.reader(db, email)
    models, stand_in = partial(load_models, store, TERMINAL), audit_log.shell_actor() if email else None
    return ReaderService(store=store, reader=reader, load_models=models, progress=TERMINAL, stand_in=stand_in)


def show(answer: "responses.Answer") -> None:
    say(answer.answer + "\n" * answer.answered)
    for citation in answer.citations:
        approved = f" (approved by {citation.approval.reviewer})" if citation.approval else ""
        say(f"[{citation.n}] {place(citation.source)}{approved}")
    if answer.pages:
        say("Pages: " + ", ".join(f"{page.title} ({page.team}/{page.slug})" for page in answer.pages))


def place(source: "responses.Source") -> str:
    if source.kind == "message":
        return f"{source.title}, {source.date}: {source.url}"
    return source.path + (f", page {source.page}" if source.page else "") + (f" ({source.date})" if source.date else "")


def _checked(text: str, what: str) -> str:
    from pydantic import TypeAdapter, ValidationError

    from schema.api.responses import Query

    try:
        return TypeAdapter(Query).validate_python(text)
    except ValidationError as error:
        raise UsageError(f"Cannot use this {what}. {error.errors()[0]['msg']}.") from None
