"""`export`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from cli.commands.ask import reader_service_of
from cli.options import As, AsJson, AsOf, day
from cli.output.files import refuse_shared
from cli.output.terminal import home, say, say_json, warn
from schema.errors import parsed
from text.plurals import counted

if TYPE_CHECKING:
    from answers.reader_service import ReaderService
    from services.exports.destinations import Write

Wanted = TypeVar("Wanted")
Report = TypeVar("Report")
export = typer.Typer(help="Write out what one reader can read.", no_args_is_help=True)
Folder = Annotated[Path, typer.Argument(metavar="FOLDER", help="A new or empty one.")]
Team = Annotated[str | None, typer.Option(metavar="NAME", help="Only this team's wiki.")]


@export.command()
def vault(folder: Folder, reader: As = None, team: Team = None, as_of: AsOf = None, as_json: AsJson = False) -> None:
    """Write every page into FOLDER, as an Obsidian vault."""
    from schema.api.exports import Vault
    from services.exports import vault

    made = _written(folder, reader, vault.export, parsed(Vault, team=team and team.lower(), as_of=day(as_of)))
    if as_json:
        say_json(made)
    else:
        say(f"Wrote {counted(len(made.pages), 'page')} to {folder}. Open it as a vault, and start at index.md.")


@export.command("topic")
def focused(
    topic: Annotated[str, typer.Argument(metavar="TOPIC", help="A page's name, or a few words.")],
    folder: Folder,
    reader: As = None,
    team: Team = None,
    as_of: AsOf = None,
    limit: Annotated[int, typer.Option(help="The most pages.")] = 15,
    as_json: AsJson = False,
) -> None:
    """Write the pages on TOPIC into FOLDER, as a small wiki of their own."""
    from schema.api.exports import Topic
    from services.exports.topic import export as write_topic

    wanted = parsed(Topic, topic=topic, team=team and team.lower(), as_of=day(as_of), limit=limit)
    made = _written(folder, reader, write_topic, wanted)
    if as_json:
        say_json(made)
        return
    say(f"Wrote {counted(len(made.pages), 'page')} to {folder}. Start at index.md.")
    for each in made.pages:
        say(f"  {each.reason:<6}  {each.title} ({each.team}/{each.slug})")
    if made.beyond_limit:
        say(f"A higher --limit would add {counted(made.beyond_limit, 'page')}.")


@export.command()
def tuning(
    folder: Folder,
    reader: As = None,
    team: Team = None,
    test_percent: Annotated[int, typer.Option(help="The share of pages that go to the test file.")] = 10,
    approved: Annotated[bool, typer.Option("--approved", help="Only claims that a reviewer approved.")] = False,
    restricted: Annotated[bool, typer.Option("--include-restricted", help="Also what not all staff can read.")] = False,
    never_send: Annotated[bool, typer.Option("--include-never-send", help="Also what is kept from models.")] = False,
    model: Annotated[bool, typer.Option(help="Let the chat model word the questions, if one is set.")] = True,
    as_json: AsJson = False,
) -> None:
    """Write questions with cited answers into FOLDER, in OpenAI's format for fine-tuning."""
    from schema.api.exports import Tuning
    from services.exports.fine_tuning import write_files

    choices = {"approved": approved, "include_restricted": restricted, "include_never_send": never_send, "model": model}
    wanted = parsed(Tuning, team=team and team.lower(), test_percent=test_percent, **choices)
    made = _written(folder, reader, write_files.export, wanted)
    for warning in made.warnings:
        warn(f"Warning: {warning}")
    if restricted or never_send:
        warn("Warning: a model that is tuned on this can repeat it to anyone who uses that model.")
    if as_json:
        say_json(made)
        return
    say(f"Wrote {counted(made.train, 'pair')} to train.jsonl and {made.test:,} to test.jsonl, in {folder}.")
    tallies: dict[str, dict[Any, int]] = {
        "Kinds": made.kinds,
        "Claims left out": made.claims_left_out,
        "Pairs left out": made.pairs_left_out,
    }
    for label, counts in (each for each in tallies.items() if each[1]):
        say(f"{label}: {'; '.join(f'{name} {count:,}' for name, count in counts.items())}.")
    if made.worded_by_model:
        say(f"The model worded {counted(made.worded_by_model, 'question')}.")
    if held := ["restricted content"] * (not restricted) + ["--never-send sources"] * (not never_send):
        say(f"It holds no {' and no '.join(held)}.")
    say("provenance.jsonl has each line's quotes, and is not for uploading.")


def _written(
    folder: Path, reader: str | None, make: Callable[["ReaderService", Wanted, "Write"], Report], wanted: Wanted
) -> Report:
    from services.exports import destinations

    with home() as store:
        refuse_shared(store, folder)
        with destinations.folder(folder) as write:
            return make(reader_service_of(store, reader), wanted, write)
