"""`bible verify` checks the stored data for damage."""

from pathlib import Path
from typing import Annotated

import typer

from cli.home import open_home
from cli.output.terminal import TERMINAL, say, warn
from schema.errors import UsageError


def verify(
    checkpoint: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also check against this file from `bible audit checkpoint`.")
    ] = None,
) -> None:
    """Check the stored data for damage or tampering.

    It checks the hash chains, the originals, every quote and the repos. The exit code is 1 if it finds damage.
    """
    from schema.api.audit import Checkpoint
    from services import integrity

    try:
        earlier = Checkpoint.model_validate_json(checkpoint.read_bytes()) if checkpoint else None
    except (OSError, ValueError):
        raise UsageError(f"{checkpoint} cannot be read as a checkpoint. `bible audit checkpoint` prints one.") from None
    with open_home() as store:
        result = integrity.verify(store, TERMINAL, earlier)
    say("Checked " + (", ".join(f"{noun}: {count:,}" for noun, count in result.checked.items())) + ".")
    for damage in result.damage:
        say(f"Damaged: {damage}")
    if result.damage:
        raise typer.Exit(1)
    say("No damage was found.")
    if not result.checked["revisions"]:
        warn(f"Warning: {store.settings.home} holds nothing. Check BIBLE_HOME and BIBLE_DATABASE_URL.")
