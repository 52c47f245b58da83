"""`bible schema` exports and applies AGENTS.md and the page templates."""

from pathlib import Path
from typing import Annotated

import typer

from cli.home import open_admin
from cli.options import Yes
from cli.output.terminal import TERMINAL, confirm, say
from schema.errors import BibleError

schema = typer.Typer(help="Edit the wiki's schema: AGENTS.md and the page templates.", no_args_is_help=True)
ForTeam = Annotated[
    str | None, typer.Option(metavar="NAME", help="Work on what this team adds to the company's AGENTS.md.")
]


@schema.command()
def export(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder to write into.")], team: ForTeam = None
) -> None:
    """Write the schema's files into FOLDER, so you can edit them."""
    from services import wiki_schema

    with open_admin() as admin:
        names = wiki_schema.export(admin.db, folder, wiki_schema.team_id(admin.db, team))
    say(f"Wrote {', '.join(names)} to {folder}. After editing them, run `bible schema apply`.")


@schema.command()
def apply(
    folder: Annotated[Path, typer.Argument(help="The folder with the edited files.")],
    team: ForTeam = None,
    yes: Yes = False,
) -> None:
    """Apply the schema in FOLDER, and recompile.

    It first shows what recompiling would cost, and asks for confirmation.
    """
    from cli.output import build_reports, model_reports
    from services import wiki_schema

    with open_admin() as admin:
        team_id = wiki_schema.team_id(admin.db, team)
        files = wiki_schema.read(admin.db, folder, team_id)
        if not (names := wiki_schema.changed(admin.db, files, team_id)):
            say("This is the schema in use. Nothing changes.")
            return
        say(f"Changed: {', '.join(names)}.")
        model_reports.show_estimate(
            wiki_schema.preview(admin.store, admin.db, files, team_id, TERMINAL), admin.settings
        )
        try:
            confirm("Apply it and recompile?", yes=yes)
        except BibleError as refusal:  # not a failure, because this is also the way to see only the cost
            say(str(refusal))
            return
        wiki_schema.apply(admin, files, team_id)
        build_reports.compile_and_show(admin.store)
