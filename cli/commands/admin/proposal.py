"""`bible proposal` lists, accepts and dismisses the pages that are proposed for questions that many people ask."""

from typing import Annotated

import typer

from cli.home import open_home, reader_service
from cli.options import AsJson, checked_text
from cli.output.terminal import say, say_json
from schema.errors import validated

proposal = typer.Typer(help="Make pages of the questions that many people ask.", no_args_is_help=True)
Who = Annotated[
    str,
    typer.Option("--as", metavar="EMAIL", help="Act as this owner or admin of the team. The audit log records it."),
]
Id = Annotated[str, typer.Argument(metavar="ID", help="The proposal's id, from `bible proposal list`.")]


@proposal.command("list")
def list_proposals(who: Who, as_json: AsJson = False) -> None:
    """List the proposed pages, with how many people asked."""
    from services.proposals import find_proposals

    with open_home() as store:
        found = find_proposals.list_proposals(reader_service(store, who))
    if as_json:
        say_json(found)
        return
    for proposed in found.proposals:
        say(f"{proposed.id}  {proposed.team}, {proposed.people} people: {proposed.question}")
    if any(proposed.has_gaps for proposed in found.proposals):
        say("A gap (…) stands for words that only one person typed. To accept such a question, give --question.")
    if not found.proposals:
        say(f"There are no proposals for {who}. They go to a team's owner, and to admins who are its members.")


@proposal.command()
def accept(
    identifier: Id,
    who: Who,
    question: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Your own wording, in place of the proposal's.")
    ] = None,
) -> None:
    """Answer a proposed question, and save the answer as a page.

    The answer uses only what the whole team can read.
    """
    from schema.api.proposals import ProposalAcceptance
    from services.proposals import decide_proposals

    reworded = validated(ProposalAcceptance, question=question and checked_text(question, "question")).question
    with open_home() as store:
        page = decide_proposals.accept(reader_service(store, who), identifier, reworded)
    say(f"Saved as {page.team}/{page.slug}. The next build puts the page in git.")


@proposal.command()
def dismiss(identifier: Id, who: Who) -> None:
    """Dismiss a proposed question for good."""
    from services.proposals import decide_proposals

    with open_home() as store:
        decide_proposals.dismiss(reader_service(store, who), identifier)
    say("Dismissed. That question will not be proposed again.")
