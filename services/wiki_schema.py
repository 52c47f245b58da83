"""Hands the schema to an admin as files, and takes their edits back."""

from collections.abc import Mapping
from pathlib import Path

from parsers.decoding import decode
from schema.conventions import AGENTS, parse
from schema.errors import UnreadableError, UsageError
from schema.progress import Progress
from services.build.dry_run import Estimate, estimate
from services.exports.destinations import is_taken
from store.db import Connection
from store.db.database import Store
from store.sources import sources
from store.wiki import conventions


def team_id(db: Connection, name: str | None) -> int | None:
    teams = sources.teams(db)
    if name is not None and name.lower() not in teams:
        raise UsageError(f"There is no team {name!r}. These are: {', '.join(teams)}.")
    return None if name is None else teams[name.lower()].id


def export(db: Connection, folder: Path, team: int | None) -> list[str]:
    files = conventions.texts(db, team)
    if is_taken(folder):
        raise UsageError(f"{folder} is not an empty folder. Name a new one, so that nothing is overwritten.")
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return sorted(files)


def read(db: Connection, folder: Path, team: int | None) -> dict[str, str]:
    """The folder's files, if they make a valid schema for every team."""
    if not (folder / AGENTS).is_file():
        raise UsageError(f"There is no {AGENTS} in {folder}. Start from `bible schema export FOLDER`.")
    paths = [folder / AGENTS, *sorted(path for path in folder.glob("templates/*") if not path.name.startswith("."))]
    return checked(db, {path.relative_to(folder).as_posix(): _text(path) for path in paths}, team)


def checked(db: Connection, texts: Mapping[str, str], team: int | None) -> dict[str, str]:
    """The texts with plain line ends, if they make a valid schema for every team."""
    if team is not None and set(texts) != {AGENTS}:
        raise UsageError(f"Templates belong to the whole company. A team adds only conventions, in {AGENTS}.")
    files = {name: _plain(text) for name, text in texts.items()}
    if team is not None:
        parse(conventions.texts(db), files[AGENTS])
    for each in sources.teams(db).values() if team is None else ():
        parse(files, conventions.texts(db, each.id)[AGENTS])
    return files


def changed(db: Connection, files: Mapping[str, str], team: int | None) -> list[str]:
    current = conventions.texts(db, team)
    return sorted(name for name in {*current, *files} if current.get(name) != files.get(name))


def preview(store: Store, db: Connection, files: Mapping[str, str], team: int | None, progress: Progress) -> Estimate:
    """What a build under these files would cost. It writes nothing and takes no lock."""

    def texts(owner: int | None) -> Mapping[str, str]:
        return files if owner == team else conventions.texts(db, owner)

    return estimate(store, db, progress, lambda owner: parse(texts(None), texts(owner)[AGENTS] if owner else ""))


def _text(path: Path) -> str:
    try:
        return decode(path.read_bytes())
    except (OSError, UnreadableError) as error:
        raise UsageError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None


def _plain(text: str) -> str:
    return "".join(f"{line}\n" for line in text.replace("\0", "").replace("\xa0", " ").splitlines())
