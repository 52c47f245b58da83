"""`correction`."""

from typing import Annotated

import typer

from cli.commands.ask import place, reader_service_of
from cli.options import AsJson
from cli.output.terminal import home, say, say_json
from schema.errors import UsageError, parsed

correction = typer.Typer(help="Propose corrections, and decide on them.", no_args_is_help=True)
Who = Annotated[str, typer.Option("--as", metavar="EMAIL", help="Act as this person. This is audited.")]
Id = Annotated[str, typer.Argument(metavar="ID")]
Note = Annotated[str, typer.Option(metavar="TEXT", help="For its proposer.")]


@correction.command()
def propose(
    text: Annotated[str, typer.Argument(help="What is right, as a full sentence.")],
    who: Who,
    answer: Annotated[str | None, typer.Option(metavar="ID", help="From `bible ask`, as the same person.")] = None,
    page: Annotated[str | None, typer.Option(metavar="SLUG", help="Or a page, with --citation.")] = None,
    citation: Annotated[int, typer.Option(metavar="N", help="The footnote of the claim that is wrong.")] = 0,
    team: Annotated[str, typer.Option(metavar="NAME", help="The page's team.")] = "company",
) -> None:
    """Send a correction of an answer or a page's claim to the team's owner."""
    from answers.feedback import corrections
    from schema.api.review import NewCorrection, Quoted

    with home() as store:
        desk, quote = reader_service_of(store, who), None
        if page:
            cited = next((each for each in desk.page(team.lower(), page).citations if each.n == citation), None)
            if cited is None:
                raise UsageError("Name one of that page's footnotes with --citation. `bible page` shows them.")
            end = cited.start + len(cited.quote)
            quote = Quoted(item=cited.source.id, revision=cited.source.revision, start=cited.start, end=end)
        wanted = parsed(NewCorrection, text=text, answer=answer, quote=quote)
        with store.writing() as db:
            proposed = corrections.propose(db, desk.reader, wanted.text, wanted.about)
    say(f"{corrections.receipt(proposed)}\nIts id: {proposed.id}")


@correction.command("list")
def listed(who: Who, as_json: AsJson = False) -> None:
    """Show those that a person proposed or was sent."""
    from services.review import decide_corrections

    with home() as store:
        found = decide_corrections.listed(reader_service_of(store, who))
    if as_json:
        say_json(found)
        return
    for each in found.corrections:
        say(f"{each.id}  {each.state}, from {each.proposer} on {each.at.date()}\n  About: {each.question!r}")
        for cited in each.citations:
            say(f"  [{cited.n}] {cited.quote!r} {place(cited.source)}")
        say(f"  Correction: {each.text!r}")
        for option in each.sentences:
            say(f"  --sentence {option.id}  {'An earlier correction: ' if option.earlier else ''}{option.text!r}")
        if each.effect:
            say(f"  {each.effect}")
    if not found.corrections:
        say("There are no corrections.")


@correction.command()
def accept(
    identifier: Id,
    who: Who,
    replaces: Annotated[int | None, typer.Option(metavar="N", help="The citation that is wrong; 0 for none.")] = None,
    sentence: Annotated[str | None, typer.Option(metavar="ID", help="The wrong sentence, from the list.")] = None,
    note: Note = "",
) -> None:
    """Make it a source, for those who can read what it corrects.

    It replaces the sentence that you name, or else the one that it plainly means, or else nothing.
    """
    _decide(identifier, who, accept=True, replaces=replaces, sentence=sentence, note=note)


@correction.command()
def reject(identifier: Id, who: Who, note: Note = "") -> None:
    """Turn it down."""
    _decide(identifier, who, accept=False, note=note)


def _decide(identifier: str, who: str, **fields: object) -> None:
    from cli.output import build_reports
    from schema.api.review import Ruling
    from services.review import decide_corrections

    ruling = parsed(Ruling, **fields)
    with home() as store:
        say(decide_corrections.decide(store, reader_service_of(store, who).reader, identifier, ruling))
        if ruling.accept:
            build_reports.republish(store)
