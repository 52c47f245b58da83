"""`source add`."""

import os
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cli.options import Everyone, NeverSend, Readers, Team
from cli.output.terminal import TERMINAL, home, say
from schema.errors import UnreadableError, UsageError, parsed

if TYPE_CHECKING:
    from schema.source_options import DriveOptions, DriveSecretChanges, SlackOptions, SlackSecretChanges

add = typer.Typer(
    help="Add a source. Under a known name, this changes only the options that you give.", no_args_is_help=True
)

NewName = Annotated[str, typer.Argument(help="What to call it.")]
ApiUrl = Annotated[str | None, typer.Option(metavar="URL", help="Another address for the API, as of a proxy.")]
Paused = Annotated[bool, typer.Option("--paused", help="Read nothing yet, as to preview it first.")]


class OptionalSecret(StrEnum):
    APP_TOKEN = "app-token"
    SIGNING_SECRET = "signing-secret"


def _variable(text: str) -> Any:
    return typer.Option(metavar="VAR", help=f"The environment variable that holds {text}.")


@add.command()
def slack(
    name: NewName,
    token_env: Annotated[str | None, _variable("the bot token")] = None,
    app_token_env: Annotated[str | None, _variable("an app-level token, for events by Socket Mode")] = None,
    signing_secret_env: Annotated[str | None, _variable("the signing secret, for events by HTTP")] = None,
    remove_secret: Annotated[list[OptionalSecret] | None, typer.Option(help="Delete this stored secret.")] = None,
    include: Annotated[list[str] | None, typer.Option(metavar="PATTERN", help="Read only these channels.")] = None,
    exclude: Annotated[list[str] | None, typer.Option(metavar="PATTERN", help="Never read these channels.")] = None,
    allow_unmatched: Annotated[
        bool, typer.Option("--allow-unmatched", help="Accept names that match no channel that the bot can see.")
    ] = False,
    join: Annotated[
        bool | None, typer.Option(help="Have the bot join public channels to read them, as at first.")
    ] = None,
    everyone: Annotated[
        bool | None, typer.Option(help="Open its public channels to all employees, even those outside the workspace.")
    ] = None,
    team: Team = None,
    never_send: NeverSend = None,
    paused: Paused = False,
    api_url: ApiUrl = None,
) -> None:
    """Connect a Slack workspace. `bible source manifest` prints the app to create."""
    from schema.source_options import SlackOptions, SlackSecretChanges

    options = parsed(SlackOptions, **_given(api_url=api_url, include=include, exclude=exclude, join=join))
    named = {"token": token_env, "app_token": app_token_env, "signing_secret": signing_secret_env}
    secrets = parsed(SlackSecretChanges, **{key: secret(key, variable) for key, variable in named.items() if variable})
    removed = [choice.name.lower() for choice in remove_secret or ()]
    choices = {"everyone": everyone, "allow_unmatched": allow_unmatched, "remove_secrets": removed}
    _connect(name, options, secrets, team=team, never_send=never_send, paused=paused, **choices)


@add.command()
def drive(
    name: NewName,
    key_file: Annotated[Path | None, typer.Option(metavar="FILE", help="The service account's JSON key.")] = None,
    subject: Annotated[str | None, typer.Option(metavar="EMAIL", help="Act as this user, by delegation.")] = None,
    domain: Annotated[str | None, typer.Option(help="The company's domain; by default the subject's.")] = None,
    my_drive: Annotated[list[str] | None, typer.Option(metavar="EMAIL", help="Read this user's My Drive.")] = None,
    drive: Annotated[list[str] | None, typer.Option(metavar="ID", help="Read this shared drive, or by name.")] = None,
    folder: Annotated[list[str] | None, typer.Option(metavar="ID", help="Read this folder, or by link.")] = None,
    team: Team = None,
    never_send: NeverSend = None,
    paused: Paused = False,
    api_url: ApiUrl = None,
) -> None:
    """Connect Google Drive. Unless drives or folders are chosen, all that the account can see is read."""
    from parsers.decoding import decode
    from schema.source_options import DriveOptions, DriveSecretChanges, DriveSecrets

    chosen = {"my_drives": my_drive, "drives": drive, "folders": folder}
    options = parsed(DriveOptions, **_given(api_url=api_url, subject=subject, domain=domain, **chosen))
    secrets = DriveSecretChanges()
    try:
        if key_file:
            with key_file.expanduser().open("rb") as file:
                secrets = DriveSecrets(key=decode(file.read(100_000)))
    except (OSError, ValueError, UnreadableError) as error:
        reason = getattr(error, "strerror", None) or "it is not a service account's JSON key"
        raise UsageError(f"Cannot read {key_file}: {reason}.") from None
    _connect(name, options, secrets, team=team, never_send=never_send, paused=paused)


@add.command()
def folder(
    path: str,
    team: Team = None,
    readers: Readers = None,
    everyone: Everyone = False,
    never_send: NeverSend = None,
    paused: Paused = False,
) -> None:
    """Watch a folder, file or Slack export, without building it now."""
    from services.people import teams
    from services.sources import live_sources
    from store.audit.audit_log import shell_actor

    given: dict[str, Any] = {
        "team": team,
        "readers": teams.principals(readers, everyone),
        "never_send": never_send,
        "paused": paused,
    }
    with home() as store, store.pool.connection() as db:
        added = live_sources.add_folder(db, store.settings, shell_actor(), path, confined=False, **given)
    _say_next(added.name, paused)


def _given(**options: str | list[str] | bool | None) -> dict[str, Any]:
    """The options that were typed. An empty one, as in --exclude '', clears what is stored."""
    typed = {name: choice for name, choice in options.items() if choice is not None}
    return {name: None if choice == "" else [] if choice == [""] else choice for name, choice in typed.items()}


def _connect(
    name: str, options: "SlackOptions | DriveOptions", secrets: "SlackSecretChanges | DriveSecretChanges", **given: Any
) -> None:
    from cli.output import source_reports
    from services.sources import live_sources
    from store.audit.audit_log import shell_actor

    with home() as store, store.pool.connection() as db:
        added, found = live_sources.connect(
            db, store.settings, shell_actor(), name, options, secrets, confined=False, progress=TERMINAL, **given
        )
    source_reports.findings(found)
    _say_next(added.name, added.paused)


def _say_next(name: str, paused: bool) -> None:
    then = f"`bible source resume {name}` starts it" if paused else "`bible build` or `bible serve` reads it"
    say(f"Saved {name}. `bible source preview {name}` shows what it holds, and {then}.")


def secret(key: str, variable: str) -> str:
    if held := os.environ.get(variable, "").strip():
        return held
    # What was given may be the secret itself, so it is repeated only if it looks like a name.
    shown = variable if variable.isidentifier() and variable.isupper() else "that variable"
    raise UsageError(
        f"--{key.replace('_', '-')}-env takes the name of an environment variable, and {shown} is not set."
    )
