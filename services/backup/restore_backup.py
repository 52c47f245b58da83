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

import psycopg

from compiler.git import repository
from compiler.pipeline import derive
from schema.errors import BibleError, UsageError
from schema.progress import SILENT, Progress
from schema.settings import Settings
from services.backup.archive import MANIFEST, ORIGINALS, REPOS, TABLES, Manifest
from services.backup.replay.ledger import Outcome, replay
from services.erasure import cleanup, git_history
from services.people.teams import team_name
from store.audit import audit_log
from store.backup import dumps, restored_copy
from store.db import Connection, DatabaseError, encryption, migrations, session
from store.db.database import Store, connected, open_store
from store.db.queries import column, run, value
from store.git import remotes
from store.ledger import file as ledger_file
from store.originals import blobs
from store.originals.volumes import Folder, Volume, volume_of
from store.sources import credentials, sources

BEGUN = "restoring"


@dataclass(frozen=True, kw_only=True)
class Restored:
    manifest: Manifest
    ledger: Outcome | None
    needs_credentials: list[str]


def restore(
    settings: Settings,
    actor: str,
    path: Path,
    progress: Progress = SILENT,
    *,
    ledger: Path | None = None,
    committed: Callable[[Restored], None] | None = None,
) -> Restored:
    """Without a `ledger`, it replays the one that this installation would go on writing, if that exists.

    Once `committed` has been called, a failure no longer undoes the restore, and the next build finishes it.
    """
    own = (settings.ledger, settings.home / ledger_file.NAME)
    ledger = ledger or next((place for place in own if place and place.exists()), None)
    if ledger:
        ledger_file.read(ledger)  # a mistyped path should not cost a whole restore
    with _opened(path) as (archive, manifest), connected(settings, progress) as (_, db), db.transaction():
        session.lock_transaction(db, "migrate")
        run(db, "dumps.unhurried")
        volume = volume_of(settings)
        _claim(db, settings, volume, manifest)
        migrations.migrate(db, until=manifest.migration)
        _tables(db, archive, manifest, progress)
        migrations.migrate(db)
        session.register_vector_types(db)  # replaying the ledger may index passages
        _originals(db, volume, archive, manifest, progress)
        _repos(db, settings, archive, manifest)
        if manifest.has_key:
            Folder(settings.home).write(encryption.KEY_FILE, archive.read(encryption.KEY_FILE))
        # In this transaction, so that nobody ever reads what the ledger takes away.
        outcome = replay(db, settings, actor, ledger) if ledger else None
        restored_copy.begin(db, manifest.at, ledger)
        audit_log.record(db, actor, "restore", made=manifest.at.isoformat())
        blobs.mark(db, volume)
        result = Restored(manifest=manifest, ledger=outcome, needs_credentials=credentials.unreadable(db, settings))
    if committed:
        committed(result)
    for place in (volume, Folder(settings.home)):
        place.delete(BEGUN)
    with open_store(settings, progress) as store:
        bring_up_to_date(store, progress)
    return result


def bring_up_to_date(store: Store, progress: Progress) -> None:
    """Pages and repos, after a replay or a backup that caught a compile before its commit. It calls no model."""
    with store.building(progress) as db:
        cleanup.finish(db, store.settings, progress)
        derive(db, store.settings, progress)
        git_history.publish_and_clean(db, store.settings, progress)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[ZipFile, Manifest]]:
    try:
        archive = ZipFile(path)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except BadZipFile:
        raise UsageError(f"{path} is not an archive of `bible backup`, or its end is missing.") from None
    with archive:
        try:
            yield archive, _manifest(archive, path)
        except (BadZipFile, zlib.error, EOFError, KeyError, psycopg.DataError, psycopg.IntegrityError) as error:
            # Postgres's message would quote the row.
            cause = type(error).__name__ if isinstance(error, DatabaseError) else error
            raise BibleError(f"{path} is damaged ({cause}). The database is as it was.") from None


def _manifest(archive: ZipFile, path: Path) -> Manifest:
    try:
        stated = json.loads(archive.read(MANIFEST))
        is_newer = stated["format"] > 1 or stated["migration"] > max(migrations.scripts())
        if not is_newer:
            return Manifest.model_validate(stated)
    except (KeyError, TypeError, ValueError):
        raise UsageError(f"{path} is not an archive of `bible backup`.") from None
    raise UsageError(f"A newer Company Bible wrote {path}. Upgrade this installation first.")


def _claim(db: Connection, settings: Settings, volume: Volume, manifest: Manifest) -> None:
    """Refuses unless all is empty, but for what an earlier try with this installation's archive left."""
    prepared, begun = dumps.is_prepared(db), manifest.installation.encode()
    if prepared and value(db, "dumps.is_used"):
        raise UsageError("This installation is not empty. Restore with a new BIBLE_HOME, and a new database if any.")
    home = Folder(settings.home)
    if volume.read(BEGUN) != begun and not volume.is_empty():
        raise UsageError(f"{volume} is not empty. Give BIBLE_BLOBS a new folder or prefix.")
    has_key = manifest.has_key and home.read(encryption.KEY_FILE)
    if home.read(BEGUN) != begun and (has_key or any(settings.home.glob("wiki/*"))):
        raise UsageError(f"{home} holds wikis or a key. Restore with a new BIBLE_HOME.")
    for place in (volume, home):
        place.write(BEGUN, begun)
    if prepared:  # the archive may be of an earlier migration
        migrations.undo(db)


def _tables(db: Connection, archive: ZipFile, manifest: Manifest, progress: Progress) -> None:
    if {name: each.columns for name, each in manifest.tables.items()} != dumps.tables(db):
        raise BadZipFile("its tables are not those of its version")
    with dumps.unguarded(db):
        for name, table in progress.track(manifest.tables.items(), "Restoring tables"):
            with archive.open(TABLES + name) as file:
                if dumps.load(db, name, table.columns, file) != table.rows:
                    raise BadZipFile(f"{name} has another number of rows than was saved")
    dumps.set_sequences(db, manifest.sequences)


def _originals(db: Connection, volume: Volume, archive: ZipFile, manifest: Manifest, progress: Progress) -> None:
    lost = set(manifest.lost)
    for digest in progress.track(column(db, "blobs.files"), "Restoring originals"):
        if digest.hex() not in lost:
            volume.write(blobs.name_of(digest), blobs.checked(archive.read(ORIGINALS + digest.hex()), digest))


def _repos(db: Connection, settings: Settings, archive: ZipFile, manifest: Manifest) -> None:
    for name, team in sources.teams(db).items():
        shutil.rmtree(settings.wiki(team_name(name)), ignore_errors=True)
        if name in manifest.repos:
            with tempfile.TemporaryFile(dir=settings.home) as pack, archive.open(REPOS + name) as file:
                shutil.copyfileobj(file, pack)
                pack.seek(0)
                with repository.opened(settings.wiki(name)) as repo:
                    repo.read_pack(pack, manifest.repos[name])
                    repo.mark(remotes.standing(db, team.id).rewritten)
