"""Writes a consistent backup archive while the service keeps running."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from shutil import copyfileobj
from zipfile import ZIP_DEFLATED, ZipFile

from compiler.git import repository
from schema.errors import BibleError, DamagedOriginalError, UsageError
from schema.progress import SILENT, Progress
from schema.settings import Settings
from services.backup.archive import MANIFEST, ORIGINALS, REPOS, TABLES, DumpedTable, Manifest
from store.audit import audit_log
from store.backup import dumps
from store.db import Connection, encryption, session
from store.db.database import Store, advisory_lock
from store.db.migrations import BACKUP
from store.git import remotes
from store.originals import blobs
from store.originals.volumes import sync_folder, volume_of
from store.sources import sources
from store.sources.sources import Team


def check_target(path: Path) -> None:
    """Refuses a path at which a new archive cannot be written."""
    if path.exists() or path.is_symlink():
        raise UsageError(f"{path} exists already. Name a new file.")
    if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise UsageError(f"{path.parent} is not a folder that you can write to.")


def backup(store: Store, actor: str, path: Path, progress: Progress = SILENT, *, with_key: bool = False) -> Manifest:
    check_target(path)
    settings, waiting = store.settings, "Waiting for another backup, or an erasure, to finish."
    key = settings.home / encryption.KEY_FILE
    with store.pool.connection() as db, advisory_lock(db, BACKUP, progress, waiting), _new_archive(path) as archive:
        if not dumps.has_data(db):
            raise UsageError(f"The installation in {settings.home} is empty. Check BIBLE_HOME and BIBLE_DATABASE_URL.")
        blobs.check(db, volume_of(settings))
        audit_log.record(db, actor, "backup")
        # Branches are read first, so that none has a commit that the database snapshot does not know.
        repos, damaged = dict[str, dict[str, str]](), list[str]()
        for name in sources.teams(db):
            with _skip_if_damaged(name, damaged, progress):
                repos[name] = _branches(settings.wiki(name))
        with db.transaction():
            session.read_snapshot(db)
            dumps.configure_transaction(db)
            at = session.now(db)
            for name, team in sources.teams(db).items():
                with _skip_if_damaged(name, damaged, progress):
                    repos[name] = _save_repo(db, settings, team, repos.pop(name, {}), archive)
            tables = dict(_save_tables(db, archive, progress))
            migration, installation = max(session.applied_migrations(db)), blobs.installation_id(db)
            sequences, files = dumps.sequences(db), blobs.file_digests(db)
        lost = list(_save_originals(settings, files, archive, progress))
        if has_key := with_key and settings.secret_key is None and key.exists():
            archive.write(key, encryption.KEY_FILE)
        manifest = Manifest(
            version=version("company-bible"),
            migration=migration,
            installation=installation,
            at=at,
            tables=tables,
            sequences=sequences,
            repos={name: refs for name, refs in repos.items() if refs},
            originals=len(files) - len(lost),
            lost=lost,
            damaged=sorted({*damaged}),
            has_key=has_key,
        )
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
    return manifest


@contextmanager
def _new_archive(path: Path) -> Iterator[ZipFile]:
    """An archive that only its owner can read. It gets its final name only when it is complete."""
    handle, draft = tempfile.mkstemp(prefix=f".{path.name[:100]}.", suffix=".part", dir=path.parent)
    try:
        with os.fdopen(handle, "wb") as file:
            with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
                yield archive
            file.flush()
            os.fsync(handle)
        Path(draft).replace(path)
        sync_folder(path.parent)
    finally:
        Path(draft).unlink(missing_ok=True)


@contextmanager
def _skip_if_damaged(team: str, damaged: list[str], progress: Progress) -> Iterator[None]:
    """The pages are in the database too, so leaving out a broken repo loses only its history."""
    try:
        yield
    except BibleError as error:
        damaged.append(team)
        progress.announce(f"Warning: the repo of {team} is left out. {error}")


def _branches(path: Path) -> dict[str, str]:
    if not repository.exists(path):
        return {}
    with repository.opened(path) as repo:
        repo.keep_commits()
        return repo.refs()


def _save_repo(
    db: Connection, settings: Settings, team: Team, refs: dict[str, str], archive: ZipFile
) -> dict[str, str]:
    """Saves the repo up to the snapshot's commit. A repo without that commit is left out, and rebuilt on restoring."""
    known, path = remotes.repo_status(db, team.id), settings.wiki(team.name)
    if not known.committed or not repository.exists(path):
        return {}
    with tempfile.TemporaryFile(dir=path.parent) as pack:
        with repository.opened(path) as repo:
            if not repo.has_had(known.rewritten) or not repo.has(known.committed):
                return {}
            refs = refs | {repository.BRANCH: known.committed}
            repo.write_pack(refs.values(), pack)
        pack.seek(0)
        with archive.open(REPOS + team.name, "w", force_zip64=True) as file:
            copyfileobj(pack, file)
    return refs


def _save_tables(db: Connection, archive: ZipFile, progress: Progress) -> Iterator[tuple[str, DumpedTable]]:
    for name, columns in progress.track(dumps.tables(db).items(), "Saving tables"):
        with archive.open(TABLES + name, "w", force_zip64=True) as file:
            yield name, DumpedTable(columns=columns, rows=dumps.dump(db, name, columns, file))


def _save_originals(settings: Settings, digests: list[bytes], archive: ZipFile, progress: Progress) -> Iterator[str]:
    """Saves the originals, and yields the digests of those that are lost. The others are still worth backing up."""
    volume = volume_of(settings)
    for digest in progress.track(digests, "Saving originals"):
        try:
            archive.writestr(ORIGINALS + digest.hex(), blobs.read(volume, digest))
        except DamagedOriginalError:
            yield digest.hex()
