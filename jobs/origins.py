"""Makes the connector of a configured source."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from connectors.files.folder import Folder
from connectors.slack.export import SlackExport
from schema.connections import DriveOptions, DriveSecrets, SlackOptions, SlackSecrets
from schema.errors import SourceError
from schema.events import Connector, Depth
from schema.progress import SILENT, Progress
from schema.settings import Settings
from store import sources, vault
from store.queries import Connection, column
from store.sources import Source

if TYPE_CHECKING:
    from connectors.drive.drive import Drive
    from connectors.slack.live.workspace import SlackWorkspace


def connector(db: Connection, settings: Settings, source: Source, depth: Depth, progress: Progress) -> Connector:
    if source.is_live:
        return live(settings, source, progress)
    location = Path(source.location)
    if source.options.get("confined") and location.resolve() != location:
        raise SourceError(f"{location} now leads elsewhere through a symbolic link, so it was not read.")
    if source.kind == "slack-export":
        return SlackExport(location)
    inside = nested(source, sources.active(db))
    # Renamed, it would be read as part of this source, by this source's readers.
    if lost := next((path for path in inside if location.exists() and not path.exists()), None):
        raise SourceError(
            f"{lost} has readers of its own and is missing, so the folder around it was not read. Restore it, or "
            "build its new path with those readers and then drop the old one with `bible source remove`."
        )
    # Only a person's build hands what a removed source held to the readers of the folder around it.
    removed = map(Path, column(db, "sources.removed_since_build", id=source.id)) if depth != "full" else ()
    return Folder(location, without=[*inside, *(path for path in removed if location in path.parents)])


def live(settings: Settings, source: Source, progress: Progress = SILENT) -> "SlackWorkspace | Drive":
    if source.kind == "slack":
        return remote(*slack_access(settings, source), str(source.id), progress)
    assert source.secrets, "a live source has them until it is removed"
    secrets = DriveSecrets.model_validate_json(vault.unlock(settings, source.secrets))
    return remote(DriveOptions(**source.options), secrets, str(source.id), progress)


def slack_access(settings: Settings, source: Source) -> tuple[SlackOptions, SlackSecrets]:
    assert source.secrets, "a live source has them until it is removed"
    return SlackOptions(**source.options), SlackSecrets.model_validate_json(vault.unlock(settings, source.secrets))


def remote(
    options: SlackOptions | DriveOptions, secrets: SlackSecrets | DriveSecrets, namespace: str, progress: Progress
) -> "SlackWorkspace | Drive":
    # Imported on first use, as the SDKs are slow to load.
    if isinstance(options, SlackOptions) and isinstance(secrets, SlackSecrets):
        from connectors.slack.live.workspace import SlackWorkspace

        return SlackWorkspace(options, secrets, sleep=progress.sleep)
    from connectors.drive.drive import Drive

    assert isinstance(options, DriveOptions) and isinstance(secrets, DriveSecrets)
    return Drive(options, secrets, namespace=namespace, sleep=progress.sleep)


def nested(source: Source, others: Iterable[Source]) -> list[Path]:
    """The sources inside this one. They have readers of their own, so it must not read them too."""
    inside = (Path(other.location) for other in others if other.id != source.id)
    return [path for path in inside if path.is_relative_to(source.location)]
