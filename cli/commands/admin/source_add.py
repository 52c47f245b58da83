"""`bible source add` connects Slack, Drive or a folder."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cli.home import open_admin
from cli.options import Everyone, NeverSend, Readers, TargetTeam, secret_from_env
from cli.output.terminal import TERMINAL, say
from schema.errors import UsageError, validated

if TYPE_CHECKING:
    from schema.source_options import DriveOptions, DriveSecretChanges, SlackOptions, SlackSecretChanges

add = typer.Typer(
    help="Add a source, or change one.\n\nIf the source exists already, only the options that you give change.",
    no_args_is_help=True,
)

NewName = Annotated[str, typer.Argument(help="A name for the source.")]
ApiUrl = Annotated[str | None, typer.Option(metavar="URL", help="Call the API at this address, such as a proxy's.")]
Paused = Annotated[bool, typer.Option("--paused", help="Do not sync it yet, so that you can preview it first.")]


class OptionalSecret(StrEnum):
    APP_TOKEN = "app-token"
    SIGNING_SECRET = "signing-secret"


def _variable(secret: str) -> Any:
    return typer.Option(metavar="VAR", help=f"The environment variable that holds {secret}.")


def _repeatable(metavar: str, help_text: str) -> Any:
    return typer.Option(metavar=metavar, help=f"{help_text} Repeatable.")


@add.command()
def slack(
    name: NewName,
    token_env: Annotated[str | None, _variable("the bot token")] = None,
    app_token_env: Annotated[str | None, _variable("an app-level token, to receive events by Socket Mode")] = None,
    signing_secret_env: Annotated[str | None, _variable("the signing secret, to receive events by HTTP")] = None,
    remove_secret: Annotated[list[OptionalSecret] | None, typer.Option(help="Delete this stored secret.")] = None,
    include: Annotated[list[str] | None, _repeatable("PATTERN", "Read only the channels that match.")] = None,
    exclude: Annotated[list[str] | None, _repeatable("PATTERN", "Never read the channels that match.")] = None,
    allow_unmatched: Annotated[
        bool, typer.Option("--allow-unmatched", help="Accept channel names that match nothing that the bot can see.")
    ] = False,
    join: Annotated[
        bool | None, typer.Option(help="Have the bot join public channels to read them. A new source does this.")
    ] = None,
    everyone: Annotated[
        bool | None, typer.Option(help="Open its public channels to all employees, even those outside the workspace.")
    ] = None,
    team: TargetTeam = None,
    never_send: NeverSend = None,
    paused: Paused = False,
    api_url: ApiUrl = None,
) -> None:
    """Connect a Slack workspace.

    First create a Slack app from the manifest that `bible source manifest` prints.
    """
    from schema.source_options import SlackOptions, SlackSecretChanges

    options = validated(SlackOptions, **_given(api_url=api_url, include=include, exclude=exclude, join=join))
    variables = {"token": token_env, "app_token": app_token_env, "signing_secret": signing_secret_env}
    secrets = {secret: secret_from_env(secret, variable) for secret, variable in variables.items() if variable}
    _connect(
        name,
        options,
        validated(SlackSecretChanges, **secrets),
        team=team,
        never_send=never_send,
        paused=paused,
        everyone=everyone,
        allow_unmatched=allow_unmatched,
        remove_secrets=[secret.name.lower() for secret in remove_secret or ()],
    )


@add.command()
def drive(
    name: NewName,
    key_file: Annotated[Path | None, typer.Option(metavar="FILE", help="The service account's JSON key.")] = None,
    subject: Annotated[
        str | None, typer.Option(metavar="EMAIL", help="Act as this user, through domain-wide delegation.")
    ] = None,
    domain: Annotated[str | None, typer.Option(help="The company's domain. By default, that of --subject.")] = None,
    my_drive: Annotated[list[str] | None, _repeatable("EMAIL", "Read this user's My Drive.")] = None,
    drive: Annotated[list[str] | None, _repeatable("ID", "Read the shared drive with this id or name.")] = None,
    folder: Annotated[list[str] | None, _repeatable("ID", "Read the folder with this id or link.")] = None,
    team: TargetTeam = None,
    never_send: NeverSend = None,
    paused: Paused = False,
    api_url: ApiUrl = None,
) -> None:
    """Connect Google Drive.

    Unless you choose drives or folders, it reads everything that the account can see.
    """
    from schema.source_options import DriveOptions, DriveSecretChanges, DriveSecrets

    chosen = {"my_drives": my_drive, "drives": drive, "folders": folder}
    options = validated(DriveOptions, **_given(api_url=api_url, subject=subject, domain=domain, **chosen))
    secrets = DriveSecretChanges()
    try:
        if key_file:
            with key_file.expanduser().open("rb") as file:
                secrets = DriveSecrets(key=file.read(100_000).decode("utf-8-sig"))
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or "it is not a service account's JSON key"
        raise UsageError(f"Cannot read {key_file}: {reason}.") from None
    _connect(name, options, secrets, team=team, never_send=never_send, paused=paused)


@add.command()
def folder(
    path: Annotated[str, typer.Argument(help="The folder, file or Slack export.")],
    team: TargetTeam = None,
    readers: Readers = None,
    everyone: Everyone = False,
    never_send: NeverSend = None,
    paused: Paused = False,
) -> None:
    """Add a folder, file or Slack export, without building it now."""
    from services.admin import sources
    from services.people import teams

    granted = teams.principals(readers, everyone)
    with open_admin() as admin:
        added = sources.add_folder(admin, path, team=team, readers=granted, never_send=never_send, paused=paused)
    _show_next_step(added.name, paused)


def _given(**options: str | list[str] | bool | None) -> dict[str, Any]:
    """The options that were typed. An empty one, as in --exclude '', clears what is stored."""
    typed = {name: choice for name, choice in options.items() if choice is not None}
    return {name: None if choice == "" else [] if choice == [""] else choice for name, choice in typed.items()}


def _connect(
    name: str,
    options: "SlackOptions | DriveOptions",
    secrets: "SlackSecretChanges | DriveSecretChanges",
    **choices: Any,
) -> None:
    from cli.output import source_reports
    from services.admin import sources

    with open_admin() as admin:
        added, findings = sources.connect(admin, name, options, secrets, TERMINAL, **choices)
    source_reports.show_findings(findings)
    _show_next_step(added.name, added.paused)


def _show_next_step(name: str, paused: bool) -> None:
    start = f"`bible source resume {name}` starts syncing it" if paused else "`bible build` or `bible serve` reads it"
    say(f"Saved {name}. `bible source preview {name}` shows what it holds, and {start}.")
