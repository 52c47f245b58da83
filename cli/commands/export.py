"""`bible export` writes an Obsidian vault, a topic or fine-tuning data."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from cli.home import open_home, reader_service
from cli.options import As, AsJson, AsOf, OnlyTeam, parse_date
from cli.output.files import refuse_shared
from cli.output.terminal import say, say_json, warn
from schema.errors import validated
from text.plurals import counted

if TYPE_CHECKING:
    from answers.reader_service import ReaderService
    from services.exports.destinations import Write

Options = TypeVar("Options")
Result = TypeVar("Result")
export = typer.Typer(help="Export what one reader can read.", no_args_is_help=True)
Folder = Annotated[Path, typer.Argument(metavar="FOLDER", help="A new or empty folder to write into.")]


@export.command()
def vault(
    folder: Folder, reader: As = None, team: OnlyTeam = None, as_of: AsOf = None, as_json: AsJson = False
) -> None:
    """Write every page into FOLDER, as an Obsidian vault."""
    from schema.api.exports import Vault
    from services.exports import vault

    result = _write(folder, reader, vault.export, validated(Vault, team=team and team.lower(), as_of=parse_date(as_of)))
    if as_json:
        say_json(result)
    else:
        say(f"Wrote {counted(len(result.pages), 'page')} to {folder}. Open it as a vault, and start at index.md.")


@export.command("topic")
def export_topic(
    topic: Annotated[str, typer.Argument(metavar="TOPIC", help="A page's name, or a few words to search for.")],
    folder: Folder,
    reader: As = None,
    team: OnlyTeam = None,
    as_of: AsOf = None,
    limit: Annotated[int, typer.Option(help="The largest number of pages to write.")] = 15,
    as_json: AsJson = False,
) -> None:
    """Write the pages about TOPIC into FOLDER, as a small wiki."""
    import services.exports.topic
    from schema.api.exports import Topic

    options = validated(Topic, topic=topic, team=team and team.lower(), as_of=parse_date(as_of), limit=limit)
    result = _write(folder, reader, services.exports.topic.export, options)
    if as_json:
        say_json(result)
        return
    say(f"Wrote {counted(len(result.pages), 'page')} to {folder}. Start at index.md.")
    for page in result.pages:
        say(f"  {page.reason:<6}  {page.title} ({page.team}/{page.slug})")
    if result.beyond_limit:
        say(f"A higher --limit would add {counted(result.beyond_limit, 'page')}.")


@export.command()
def tuning(
    folder: Folder,
    reader: As = None,
    team: OnlyTeam = None,
    test_percent: Annotated[int, typer.Option(help="The percentage of pages that go to the test file.")] = 10,
    approved: Annotated[bool, typer.Option("--approved", help="Use only claims that a reviewer approved.")] = False,
    restricted: Annotated[
        bool, typer.Option("--include-restricted", help="Include content that not all employees can read.")
    ] = False,
    never_send: Annotated[
        bool, typer.Option("--include-never-send", help="Include the sources that are marked --never-send.")
    ] = False,
    model: Annotated[bool, typer.Option(help="Let the chat model write the questions, if one is set.")] = True,
    as_json: AsJson = False,
) -> None:
    """Write questions with cited answers, for fine-tuning a model.

    The files in FOLDER are in OpenAI's chat format.
    """
    from schema.api.exports import Tuning
    from services.exports.fine_tuning import write_files

    choices = {"approved": approved, "include_restricted": restricted, "include_never_send": never_send, "model": model}
    options = validated(Tuning, team=team and team.lower(), test_percent=test_percent, **choices)
    result = _write(folder, reader, write_files.export, options)
    for warning in result.warnings:
        warn(f"Warning: {warning}")
    if restricted or never_send:
        warn("Warning: a model that is tuned on this can repeat it to anyone who uses that model.")
    if as_json:
        say_json(result)
        return
    say(f"Wrote {counted(result.train, 'pair')} to train.jsonl and {result.test:,} to test.jsonl, in {folder}.")
    tallies: dict[str, dict[Any, int]] = {
        "Kinds": result.kinds,
        "Claims left out": result.claims_left_out,
        "Pairs left out": result.pairs_left_out,
    }
    for label, counts in tallies.items():
        if counts:
            say(f"{label}: {'; '.join(f'{name} {count:,}' for name, count in counts.items())}.")
    if result.worded_by_model:
        say(f"The model wrote {counted(result.worded_by_model, 'question')}.")
    included = {"restricted content": restricted, "--never-send sources": never_send}
    if left_out := [content for content, is_included in included.items() if not is_included]:
        say(f"The export holds no {' and no '.join(left_out)}.")
    say("provenance.jsonl has the quotes behind each line. Do not upload it.")


def _write(
    folder: Path, reader: str | None, exporter: Callable[["ReaderService", Options, "Write"], Result], options: Options
) -> Result:
    from services.exports import destinations

    with open_home() as store:
        refuse_shared(store, folder)
        with destinations.folder(folder) as write:
            return exporter(reader_service(store, reader), options, write)
