"""`bible correction` proposes, lists, accepts and rejects corrections."""

from typing import Annotated

import typer

from cli.home import open_home, reader_service
from cli.options import AsJson, PageTeam
from cli.output.answers import source_label
from cli.output.terminal import say, say_json
from schema.errors import UsageError, validated

correction = typer.Typer(help="Propose corrections, and accept or reject them.", no_args_is_help=True)
Who = Annotated[str, typer.Option("--as", metavar="EMAIL", help="Act as this person. The audit log records it.")]
Id = Annotated[str, typer.Argument(metavar="ID", help="The correction's id, from `bible correction list`.")]
Note = Annotated[str, typer.Option(metavar="TEXT", help="A note for the person who proposed it.")]


@correction.command()
def propose(
    text: Annotated[str, typer.Argument(help="The correct statement, as a full sentence.")],
    who: Who,
    answer: Annotated[
        str | None, typer.Option(metavar="ID", help="The wrong answer's id, from `bible ask` as the same person.")
    ] = None,
    page: Annotated[
        str | None, typer.Option(metavar="SLUG", help="The page that has the wrong claim. It needs --citation.")
    ] = None,
    citation: Annotated[int, typer.Option(metavar="N", help="The footnote number of the wrong claim.")] = 0,
    team: PageTeam = "company",
) -> None:
    """Propose a correction of an answer or a page.

    It goes to the team's owner, or to the admins if the team has no owner.
    """
    from answers.feedback import corrections
    from schema.api.review import NewCorrection, Quoted

    with open_home() as store:
        service, quote = reader_service(store, who), None
        if page:
            citations = service.page(team.lower(), page).citations
            cited = next((footnote for footnote in citations if footnote.n == citation), None)
            if cited is None:
                raise UsageError("Name one of that page's footnotes with --citation. `bible page` shows them.")
            end = cited.start + len(cited.quote)
            quote = Quoted(item=cited.source.id, revision=cited.source.revision, start=cited.start, end=end)
        new = validated(NewCorrection, text=text, answer=answer, quote=quote)
        with store.writing() as db:
            proposed = corrections.propose(db, service.reader, new.text, new.about)
    say(f"{corrections.receipt(proposed)}\nIts id: {proposed.id}")


@correction.command("list")
def list_corrections(who: Who, as_json: AsJson = False) -> None:
    """List the corrections that a person proposed or received."""
    from services.review import decide_corrections

    with open_home() as store:
        found = decide_corrections.list_corrections(reader_service(store, who))
    if as_json:
        say_json(found)
        return
    for proposal in found.corrections:
        say(f"{proposal.id}  {proposal.state}, from {proposal.proposer} on {proposal.at.date()}")
        say(f"  About: {proposal.question!r}")
        for cited in proposal.citations:
            say(f"  [{cited.n}] {cited.quote!r} {source_label(cited.source)}")
        say(f"  Correction: {proposal.text!r}")
        for option in proposal.sentences:
            say(f"  --sentence {option.id}  {'An earlier correction: ' if option.earlier else ''}{option.text!r}")
        if proposal.effect:
            say(f"  {proposal.effect}")
    if not found.corrections:
        say("There are no corrections.")


@correction.command()
def accept(
    identifier: Id,
    who: Who,
    replaces: Annotated[
        int | None, typer.Option(metavar="N", help="The number of the citation that is wrong, or 0 to replace nothing.")
    ] = None,
    sentence: Annotated[
        str | None, typer.Option(metavar="ID", help="The sentence that is wrong, from `bible correction list`.")
    ] = None,
    note: Note = "",
) -> None:
    """Accept a correction.

    It becomes a source for the people who can read what it corrects. It replaces the sentence that you name. If you
    name none, it replaces a sentence only if it clearly refers to that one.
    """
    _decide(identifier, who, accept=True, replaces=replaces, sentence=sentence, note=note)


@correction.command()
def reject(identifier: Id, who: Who, note: Note = "") -> None:
    """Reject a correction."""
    _decide(identifier, who, accept=False, note=note)


def _decide(identifier: str, who: str, **fields: object) -> None:
    from cli.output import build_reports
    from schema.api.review import Ruling
    from services.review import decide_corrections

    ruling = validated(Ruling, **fields)
    with open_home() as store:
        say(decide_corrections.decide(store, reader_service(store, who).reader, identifier, ruling))
        if ruling.accept:
            build_reports.commit_and_show(store)
