"""Restores an archive into an empty installation. The database's commit comes last, so a failed try can be repeated."""

import json
import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from compiler.git import repository
from compiler.pipeline import derive
from schema.errors import BibleError, UsageError
from schema.progress import SILENT, Progress
from schema.settings import Settings
from services.backup.archive import MANIFEST, ORIGINALS, REPOS, TABLES, Manifest
from services.backup.replay.ledger import ReplayResult, replay
from services.erasure import cleanup, git_history
from services.people.teams import team_name
from store.audit import audit_log
from store.backup import dumps, restored_copy
from store.db import Connection, DatabaseError, encryption, migrations, session
from store.db.database import Store, connected, open_store
from store.git import remotes
from store.ledger import file as ledger_file
from store.originals import blobs
from store.originals.volumes import FolderVolume, Volume, volume_of
from store.sources import credentials, sources

# This file marks a home or a volume as partly restored, so that another try may overwrite it.
MARKER_FILE = "restoring"


@dataclass(frozen=True, kw_only=True)
class RestoreResult:
    manifest: Manifest
    ledger: ReplayResult | None
    needs_credentials: list[str]


def restore(
    settings: Settings,
    actor: str,
    path: Path,
    progress: Progress = SILENT,
    *,
    ledger: Path | None = None,
    committed: Callable[[RestoreResult], None] | None = None,
) -> RestoreResult:
    """Restores the archive and replays the `ledger`, by default this installation's own if that file exists.

    Once `committed` has been called, a failure no longer undoes the restore, and the next build finishes it.
    """
    defaults = (settings.ledger, settings.home / ledger_file.NAME)
    ledger = ledger or next((place for place in defaults if place and place.exists()), None)
    if ledger:
        ledger_file.read(ledger)  # a mistyped path should not cost a whole restore
    with _open_archive(path) as (archive, manifest), connected(settings, progress) as (_, db), db.transaction():
        session.lock_transaction(db, "migrate")
        dumps.configure_transaction(db)
        volume = volume_of(settings)
        _prepare_destination(db, settings, volume, manifest)
        migrations.migrate(db, until=manifest.migration)
        _restore_tables(db, archive, manifest, progress)
        migrations.migrate(db)
        session.register_vector_types(db)  # replaying the ledger may index passages
        _restore_originals(db, volume, archive, manifest, progress)
        _restore_repos(db, settings, archive, manifest)
        if manifest.has_key:
            FolderVolume(settings.home).write(encryption.KEY_FILE, archive.read(encryption.KEY_FILE))
        # In this transaction, so that nobody ever reads what the ledger takes away.
        outcome = replay(db, settings, actor, ledger) if ledger else None
        restored_copy.begin(db, manifest.at, ledger)
        audit_log.record(db, actor, "restore", made=manifest.at.isoformat())
        blobs.mark(db, volume)
        result = RestoreResult(
            manifest=manifest, ledger=outcome, needs_credentials=credentials.unreadable(db, settings)
        )
    if committed:
        committed(result)
    for place in (volume, FolderVolume(settings.home)):
        place.delete(MARKER_FILE)
    with open_store(settings, progress) as store:
        bring_up_to_date(store, progress)
    return result


def bring_up_to_date(store: Store, progress: Progress) -> None:
    """Updates pages and repos after a replay, or after restoring a backup made during a compile. It calls no model."""
    with store.building(progress) as db:
        cleanup.finish(db, store.settings, progress)
        derive(db, store.settings, progress)
        git_history.publish_and_clean(db, store.settings, progress)


@contextmanager
def _open_archive(path: Path) -> Iterator[tuple[ZipFile, Manifest]]:
    try:
        archive = ZipFile(path)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except BadZipFile:
        raise UsageError(f"{path} is not an archive of `bible backup`, or its end is missing.") from None
    with archive:
        try:
            yield archive, _read_manifest(archive, path)
        except (BadZipFile, zlib.error, EOFError, KeyError, *dumps.BAD_DATA_ERRORS) as error:
            # Postgres's message would quote the row.
            cause = type(error).__name__ if isinstance(error, DatabaseError) else error
            raise BibleError(f"{path} is damaged ({cause}). The database is as it was.") from None


def _read_manifest(archive: ZipFile, path: Path) -> Manifest:
    try:
        stated = json.loads(archive.read(MANIFEST))
        is_newer = stated["format"] > 1 or stated["migration"] > max(migrations.scripts())
        if not is_newer:
            return Manifest.model_validate(stated)
    except (KeyError, TypeError, ValueError):
        raise UsageError(f"{path} is not an archive of `bible backup`.") from None
    raise UsageError(f"A newer Company Bible wrote {path}. Upgrade this installation first.")


def _prepare_destination(db: Connection, settings: Settings, volume: Volume, manifest: Manifest) -> None:
    """Refuses unless the database, home and volume are empty, apart from what a failed restore of this backup left."""
    has_tables, marker = dumps.has_tables(db), manifest.installation.encode()
    if has_tables and dumps.has_data(db):
        raise UsageError("This installation is not empty. Restore with a new BIBLE_HOME, and a new database if any.")
    home = FolderVolume(settings.home)
    if volume.read(MARKER_FILE) != marker and not volume.is_empty():
        raise UsageError(f"{volume} is not empty. Give BIBLE_BLOBS a new folder or prefix.")
    has_key = manifest.has_key and home.read(encryption.KEY_FILE)
    if home.read(MARKER_FILE) != marker and (has_key or any(settings.home.glob("wiki/*"))):
        raise UsageError(f"{home} holds wikis or a key. Restore with a new BIBLE_HOME.")
    for place in (volume, home):
        place.write(MARKER_FILE, marker)
    if has_tables:  # the archive may be of an earlier migration
        migrations.drop_all(db)


def _restore_tables(db: Connection, archive: ZipFile, manifest: Manifest, progress: Progress) -> None:
    if {name: table.columns for name, table in manifest.tables.items()} != dumps.tables(db):
        raise BadZipFile("its tables are not those of its version")
    with dumps.without_constraints(db):
        for name, table in progress.track(manifest.tables.items(), "Restoring tables"):
            with archive.open(TABLES + name) as file:
                if dumps.load(db, name, table.columns, file) != table.rows:
                    raise BadZipFile(f"{name} has another number of rows than was saved")
    dumps.set_sequences(db, manifest.sequences)


def _restore_originals(
    db: Connection, volume: Volume, archive: ZipFile, manifest: Manifest, progress: Progress
) -> None:
    lost = set(manifest.lost)
    for digest in progress.track(blobs.file_digests(db), "Restoring originals"):
        if digest.hex() not in lost:
            volume.write(blobs.name_of(digest), blobs.checked(archive.read(ORIGINALS + digest.hex()), digest))


def _restore_repos(db: Connection, settings: Settings, archive: ZipFile, manifest: Manifest) -> None:
    for name, team in sources.teams(db).items():
        shutil.rmtree(settings.wiki(team_name(name)), ignore_errors=True)
        if name in manifest.repos:
            with tempfile.TemporaryFile(dir=settings.home) as pack, archive.open(REPOS + name) as file:
                shutil.copyfileobj(file, pack)
                pack.seek(0)
                with repository.opened(settings.wiki(name)) as repo:
                    repo.read_pack(pack, manifest.repos[name])
                    repo.mark(remotes.repo_status(db, team.id).rewritten)
