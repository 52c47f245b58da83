"""Writes one consistent archive, while everything else goes on."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from shutil import copyfileobj
from zipfile import ZIP_DEFLATED, ZipFile

from compiler.git import repository
from schema.errors import BibleError, LostError, UsageError
from schema.progress import SILENT, Progress
from schema.settings import Settings
from services.backup.archive import MANIFEST, ORIGINALS, REPOS, TABLES, Manifest, Table
from store.audit import audit_log
from store.backup import dumps
from store.db import Connection, encryption, session
from store.db.database import Store, holding
from store.db.migrations import BACKUP
from store.db.queries import column, run, value
from store.git import remotes
from store.originals import blobs
from store.originals.volumes import sync_folder, volume_of
from store.sources import sources
from store.sources.sources import Team


def check_target(path: Path) -> None:
    if path.exists() or path.is_symlink():
        raise UsageError(f"{path} exists already. Name a new file.")
    if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise UsageError(f"{path.parent} is not a folder that you can write to.")


def backup(store: Store, actor: str, path: Path, progress: Progress = SILENT, *, with_key: bool = False) -> Manifest:
    check_target(path)
    settings, waiting = store.settings, "Waiting for another backup, or an erasure, to finish."
    key = settings.home / encryption.KEY_FILE
    with store.pool.connection() as db, holding(db, BACKUP, progress, waiting), _new_archive(path) as archive:
        if not value(db, "dumps.is_used"):
            raise UsageError(f"The installation in {settings.home} is empty. Check BIBLE_HOME and BIBLE_DATABASE_URL.")
        blobs.check(db, volume_of(settings))
        audit_log.record(db, actor, "backup")
        # Before the snapshot, so that none holds a later commit than it knows.
        repos, damaged = dict[str, dict[str, str]](), list[str]()
        for name in sources.teams(db):
            with _noting(name, damaged, progress):
                repos[name] = _branches(settings.wiki(name))
        with db.transaction():
            session.read_snapshot(db)
            run(db, "dumps.unhurried")
            at = session.now(db)
            for name, team in sources.teams(db).items():
                with _noting(name, damaged, progress):
                    repos[name] = _repo(db, settings, team, repos.pop(name, {}), archive)
            tables = dict(_tables(db, archive, progress))
            migration, installation = max(session.applied_migrations(db)), value(db, "blobs.installation")
            sequences, files = dumps.sequences(db), column(db, "blobs.files")
        lost = list(_originals(settings, files, archive, progress))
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
    """Private to its owner, and under its name only once it is whole."""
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
def _noting(team: str, damaged: list[str], progress: Progress) -> Iterator[None]:
    """Its pages are in the database too, so a broken repo costs only its history."""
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


def _repo(db: Connection, settings: Settings, team: Team, refs: dict[str, str], archive: ZipFile) -> dict[str, str]:
    """As of the commit that the snapshot knows. A copy that lacks it is left out, and is written again on restoring."""
    known, path = remotes.standing(db, team.id), settings.wiki(team.name)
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


def _tables(db: Connection, archive: ZipFile, progress: Progress) -> Iterator[tuple[str, Table]]:
    for name, columns in progress.track(dumps.tables(db).items(), "Saving tables"):
        with archive.open(TABLES + name, "w", force_zip64=True) as file:
            yield name, Table(columns=columns, rows=dumps.dump(db, name, columns, file))


def _originals(settings: Settings, digests: list[bytes], archive: ZipFile, progress: Progress) -> Iterator[str]:
    """Yields those that are lost. A backup of the rest matters all the more then."""
    volume = volume_of(settings)
    for digest in progress.track(digests, "Saving originals"):
        try:
            archive.writestr(ORIGINALS + digest.hex(), blobs.read(volume, digest))
        except LostError:
            yield digest.hex()
