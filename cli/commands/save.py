"""`bible save` keeps an answer as a wiki page."""

from typing import Annotated

import typer

from cli.home import open_home, reader_service
from cli.options import As, checked_text
from cli.output.terminal import say


def save(
    answer: Annotated[str, typer.Argument(metavar="ID", help="The id that `bible ask` printed for the same reader.")],
    reader: As = None,
    team: Annotated[
        str | None, typer.Option(metavar="NAME", help="The wiki to save it in. By default, that of its first source.")
    ] = None,
    title: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The page's title. By default, the question.")
    ] = None,
) -> None:
    """Save an answer as a wiki page.

    The page stays for as long as the text that it cites does.
    """
    from schema.api.responses import Saving

    saving = Saving.model_construct(answer=checked_text(answer, "id"), title=title and checked_text(title, "title"))
    with open_home() as store:
        page = reader_service(store, reader).save(team and team.lower(), saving)
    say(f"Saved as {page.team}/{page.slug}, for the people who can read all of its sources.")
    say("If the whole team can read them, the next build puts the page in git.")
