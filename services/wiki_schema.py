"""Exports, checks, prices and applies the wiki's schema, which is AGENTS.md and the page templates."""

import difflib
import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

from compiler.llm import instructions
from parsers.decoding import decode
from schema.conventions import AGENTS, parse
from schema.errors import UnreadableError, UsageError
from schema.progress import Progress
from services.admin.context import AdminContext
from services.build.dry_run import Estimate, estimate
from services.exports.destinations import is_taken
from store.db import Connection, session
from store.db.database import Store
from store.llm import readings
from store.sources import sources
from store.wiki import conventions


def team_id(db: Connection, name: str | None) -> int | None:
    """The id of the named team, or None for the whole company's schema."""
    teams = sources.teams(db)
    if name is not None and name.lower() not in teams:
        raise UsageError(f"There is no team {name!r}. The teams are: {', '.join(teams)}.")
    return None if name is None else teams[name.lower()].id


def export(db: Connection, folder: Path, team: int | None) -> list[str]:
    """Writes the schema's files into an empty folder, and returns their names."""
    files = conventions.texts(db, team)
    if is_taken(folder):
        raise UsageError(f"{folder} is not an empty folder. Name a new one, so that nothing is overwritten.")
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return sorted(files)


def read(db: Connection, folder: Path, team: int | None) -> dict[str, str]:
    """Reads a schema's files from a folder. Raises unless they make a valid schema for every team."""
    if not (folder / AGENTS).is_file():
        raise UsageError(f"There is no {AGENTS} in {folder}. Start from `bible schema export FOLDER`.")
    paths = [folder / AGENTS, *sorted(path for path in folder.glob("templates/*") if not path.name.startswith("."))]
    return checked(db, {path.relative_to(folder).as_posix(): _read_text(path) for path in paths}, team)


def checked(db: Connection, texts: Mapping[str, str], team: int | None) -> dict[str, str]:
    """Returns the texts with normalized line endings. Raises unless they make a valid schema for every team."""
    if team is not None and set(texts) != {AGENTS}:
        raise UsageError(f"Templates belong to the whole company. A team adds only conventions, in {AGENTS}.")
    files = {name: _normalized(text) for name, text in texts.items()}
    if team is not None:
        parse(conventions.texts(db), files[AGENTS])
    for other in sources.teams(db).values() if team is None else ():
        parse(files, conventions.texts(db, other.id)[AGENTS])
    return files


def changed(db: Connection, files: Mapping[str, str], team: int | None) -> list[str]:
    """The names of the files that differ from the schema in use."""
    return list(differences(conventions.texts(db, team), files))


def differences(current: Mapping[str, str], files: Mapping[str, str]) -> dict[str, list[str]]:
    """The lines of a unified diff, without its header, for each file that differs."""

    def diff(name: str) -> list[str]:
        old, new = current.get(name, "").splitlines(), files.get(name, "").splitlines()
        return list(difflib.unified_diff(old, new, n=1, lineterm=""))[3:]

    return {name: diff(name) for name in sorted({*current, *files}) if current.get(name) != files.get(name)}


def digest(*versions: Mapping[str, str]) -> str:
    return hashlib.sha256(json.dumps([dict(files) for files in versions], sort_keys=True).encode()).hexdigest()


def apply(admin: AdminContext, files: Mapping[str, str], team: int | None, *, reviewed: str | None = None) -> bool:
    """Makes the files the schema in use, and returns whether it did.

    `reviewed` is the `digest` of the old and the new files as the admin saw them. If either has changed since,
    nothing is applied.
    """
    with admin.db.transaction():
        session.lock_transaction(admin.db, "schema")
        if reviewed is not None and reviewed != digest(conventions.texts(admin.db, team), files):
            return False
        save(admin.db, admin.actor, files, team)
    admin.queue_compile()
    return True


def save(db: Connection, actor: str, files: Mapping[str, str], team: int | None) -> None:
    """The admin has seen the price, which covers reading again what version 0.1.0 read."""
    with db.transaction():
        if team is None and _governs_reading(conventions.texts(db)) != _governs_reading(files):
            readings.release(db)
            readings.accept_backlog(db, True)
        conventions.save(db, actor, files, team)


def _governs_reading(files: Mapping[str, str]) -> str:
    return instructions.under(parse(files)).document.system


def preview(store: Store, db: Connection, files: Mapping[str, str], team: int | None, progress: Progress) -> Estimate:
    """What a build under these files would cost. It writes nothing and takes no lock."""

    def texts(owner: int | None) -> Mapping[str, str]:
        return files if owner == team else conventions.texts(db, owner)

    return estimate(store, db, progress, lambda owner: parse(texts(None), texts(owner)[AGENTS] if owner else ""))


def _read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes())
    except (OSError, UnreadableError) as error:
        raise UsageError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None


def _normalized(text: str) -> str:
    return "".join(f"{line}\n" for line in text.replace("\0", "").replace("\xa0", " ").splitlines())
