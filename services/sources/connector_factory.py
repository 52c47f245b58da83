"""Makes the connector of a configured source."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from connectors.files.folder import FolderConnector
from connectors.slack.export.connector import SlackExport
from schema.errors import SourceError
from schema.events import Connector, Skipped
from schema.progress import SILENT, Progress
from schema.settings import Settings
from schema.source_options import DriveOptions, DriveSecrets, SlackOptions, SlackSecrets
from services.sources import moved_folders
from services.sources.moved_files import TrackedFolder
from store.db import Connection, encryption
from store.sources import sources
from store.sources.sources import Source

if TYPE_CHECKING:
    from connectors.drive.connector import Drive
    from connectors.slack.live.connector import SlackWorkspace


def connector(db: Connection, settings: Settings, source: Source, progress: Progress) -> Connector:
    if source.is_live:
        return live(settings, source, progress)
    location = Path(source.location)
    if source.options.get("confined") and location.resolve() != location:
        raise SourceError(f"{location} now leads elsewhere through a symbolic link, so it was not read.")
    if source.kind == "slack-export":
        return SlackExport(location)
    return _folder(db, source)


def _folder(db: Connection, source: Source) -> TrackedFolder:
    root, inside = Path(source.location), nested(source, sources.active(db))
    closed = [
        Path(old.location) for old, outer in moved_folders.removed_restricted_folders(db) if outer.id == source.id
    ]
    notices = [
        Skipped(
            path=path.relative_to(root).as_posix(),
            reason="it had restrictions of its own as a source, so it is not read until you run `bible build` on it",
        )
        for path in closed
        if path.exists()
    ]
    # A missing inner source may have been renamed and changed beyond recognition. Its files must not get these readers.
    missing = [path for path in inside if not path.exists()]
    notices += [
        Skipped(
            path=path.relative_to(root).as_posix(),
            reason="it has readers of its own and is missing, so new files around it are not read. If it was moved, "
            "build its new path with those readers. Then, or if it was deleted, drop it with `bible source remove`",
            missed=True,
        )
        for path in missing
    ]
    return TrackedFolder(
        db, source.id, FolderConnector(root, without=[*inside, *closed]), notices, takes_new_files=not missing
    )


def live(settings: Settings, source: Source, progress: Progress = SILENT) -> "SlackWorkspace | Drive":
    """The connector of a stored Slack or Drive source."""
    if source.kind == "slack":
        return remote(*slack_settings(settings, source), str(source.id), progress)
    assert source.secrets, "a live source has them until it is removed"
    secrets = DriveSecrets.model_validate_json(encryption.decrypt(settings, source.secrets))
    return remote(DriveOptions(**source.options), secrets, str(source.id), progress)


def slack_settings(settings: Settings, source: Source) -> tuple[SlackOptions, SlackSecrets]:
    """A Slack source's options and decrypted credentials."""
    assert source.secrets, "a live source has them until it is removed"
    return SlackOptions(**source.options), SlackSecrets.model_validate_json(
        encryption.decrypt(settings, source.secrets)
    )


def remote(
    options: SlackOptions | DriveOptions, secrets: SlackSecrets | DriveSecrets, namespace: str, progress: Progress
) -> "SlackWorkspace | Drive":
    """A Slack or Drive connector for options and credentials that need not be stored yet."""
    # Imported on first use, as the SDKs are slow to load.
    if isinstance(options, SlackOptions) and isinstance(secrets, SlackSecrets):
        from connectors.slack.live.connector import SlackWorkspace

        return SlackWorkspace(options, secrets, sleep=progress.sleep)
    from connectors.drive.connector import Drive

    assert isinstance(options, DriveOptions) and isinstance(secrets, DriveSecrets)
    return Drive(options, secrets, namespace=namespace, sleep=progress.sleep)


def nested(source: Source, others: Iterable[Source]) -> list[Path]:
    """The sources inside this one. They have readers of their own, so it must not read them too."""
    inside = (Path(other.location) for other in others if other.id != source.id)
    return [path for path in inside if path.is_relative_to(source.location)]
