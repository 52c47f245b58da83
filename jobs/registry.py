"""Registers paths as sources, and finds and removes sources."""

import os
from collections.abc import Sequence
from pathlib import Path

from connectors.files.folder import type_of
from connectors.parsers import media
from connectors.slack.archive import is_export
from jobs.teams import Principals, set_members, team_name
from schema.errors import NotFoundError, UsageError
from schema.events import EMPLOYEES
from store import access, audiences, audit, settling, sources
from store.database import changing_items
from store.queries import Connection, column, run
from store.settling import Changes
from store.sources import DEFAULT_TEAM, Source, SourceKind

_OPEN = frozenset([EMPLOYEES, access.team_principal(DEFAULT_TEAM)])


def inspect(path: Path, home: Path) -> tuple[Path, SourceKind]:
    """A PATH's absolute location and kind, or the reason why it cannot be a source."""
    try:
        location = path.expanduser().resolve(strict=True)
        str(location).encode()
    except (OSError, RuntimeError, UnicodeError) as error:
        reason = getattr(error, "strerror", None) or "its name cannot be stored"
        raise UsageError(
            f"Cannot read {str(path)!r}: {reason}. Check the path, and that its disk is mounted."
        ) from None
    if location.is_relative_to(home):
        raise UsageError(f"{path} is inside BIBLE_HOME ({home}). Keep sources outside it.")
    if not os.access(location, os.R_OK):
        raise UsageError(f"You have no permission to read {path}.")
    if is_export(location):
        return location, "slack-export"
    if location.is_dir() or (location.is_file() and type_of(location)):
        return location, "folder"
    if location.suffix.lower() == ".zip":
        raise UsageError(f"{path} is damaged, or is no Slack export. Unpack it and build the folder.")
    raise UsageError(f"{path} is of no supported type. These are: {', '.join(sorted(media.MEDIA_TYPES))}.")


def register(
    db: Connection,
    home: Path,
    actor: str,
    paths: Sequence[Path],
    team: str | None,
    readers: Principals | None,
    never_send: bool | None = None,
) -> Changes:
    """Adds the new paths, and applies the options that are given to the known ones."""
    wanted = dict(inspect(path, home) for path in paths)
    team = None if team is None else team_name(team)
    changes = Changes()
    with changing_items(db):
        if team and readers is None and team not in sources.teams(db):
            raise UsageError(f"The team {team} is new. Say who belongs to it, with --readers EMAIL,... or --everyone.")
        following = _teams_that_follow(db, {str(location) for location in wanted}, team, readers)
        for name in sorted(following):
            set_members(db, actor, name, readers or frozenset())
        # Sorted, so that a folder comes before what lies inside it.
        for location, kind in sorted(wanted.items()):
            known = next((each for each in sources.active(db) if each.location == str(location)), None)
            if known and known.kind != kind:
                raise UsageError(f"{location} was added as a {known.kind}. Remove it with `bible source remove`.")
            model = known or _predecessor(db, location, kind)
            if model and model.location != str(location) and team is None and readers is None and never_send is None:
                continue  # the folder around it reads it already
            fed = team or (model.team if model else DEFAULT_TEAM)
            identifier = known.id if known else _add(db, actor, str(location), kind, fed)
            if known and known.team != fed:
                run(db, "sources.move", id=identifier, team=fed)
                audit.record(db, actor, "source.move", source=identifier, team=fed)
                changes += settling.resettle(db, known.id)
            set_never_send(
                db, actor, identifier, bool(model and model.never_send) if never_send is None else never_send
            )
            if kind == "folder":
                members = frozenset([access.team_principal(fed)])
                kept = audiences.source_readers(db, model.id) if model else frozenset()
                # A move narrows an open folder to its new team, but never opens a closed one.
                moved = model is not None and model.team != fed
                unchanged = members if not kept or (moved and kept <= _OPEN) else kept
                _set_readers(db, actor, identifier, location, members if fed in following else readers or unchanged)
    return changes


def set_never_send(db: Connection, actor: str, identifier: int, never: bool) -> None:
    if run(db, "sources.set_never_send", id=identifier, never=never):
        audit.record(db, actor, "source.never_send" if never else "source.allow_send", source=identifier)


def find(db: Connection, name: str) -> Source:
    """By its name, or else its path or id."""
    active, location = sources.active(db), os.path.realpath(os.path.expanduser(name))  # noqa: PTH111
    for source in [
        *(s for s in active if s.name == name),
        *(s for s in active if s.location == location or str(s.id) == name),
    ]:
        return source
    raise NotFoundError(f"There is no source {name!r}. `bible source list` shows the names.")


def remove(db: Connection, actor: str, source: Source) -> Changes:
    """Retracts what only this source holds. Its history stays."""
    with changing_items(db):
        run(db, "sources.remove", id=source.id)
        audiences.settle(db, source.id)
        changes = settling.resettle(db, source.id)
        audit.record(db, actor, "source.remove", source=source.id, location=source.location)
    return changes


def _teams_that_follow(db: Connection, locations: set[str], team: str | None, readers: Principals | None) -> set[str]:
    """Readers become the members of a new team, and of one whose every source is named, short of opening it to all."""
    active = sources.active(db)
    if readers is None or (team and team not in sources.teams(db)):
        return {team} if team and readers else set()
    named = {each.team for each in active if each.location in locations and team in (None, each.team)}
    unnamed = {each.team for each in active if each.location not in locations} | {*column(db, "sources.routed_teams")}
    return set() if EMPLOYEES in readers else named - unnamed - {DEFAULT_TEAM}


def _predecessor(db: Connection, location: Path, kind: SourceKind) -> Source | None:
    """The source that has governed this path so far: the nearest folder around it, or its own removed entry."""
    around = [each for each in sources.active(db) if each.kind == "folder" and location.is_relative_to(each.location)]
    nearest = max(around, key=lambda each: len(each.location), default=None) if kind == "folder" else None
    return sources.last_removed(db, str(location)) or nearest


def _add(db: Connection, actor: str, location: str, kind: SourceKind, team: str) -> int:
    taken = {source.name for source in sources.active(db)}
    parts = Path(location).parts[1:]
    names = ("/".join(parts[-depth:]) for depth in range(1, len(parts) + 1))
    name = next((name for name in names if name not in taken), location)
    return sources.add(db, actor, name, kind, location, team)


def _set_readers(db: Connection, actor: str, identifier: int, location: Path, granted: Principals) -> None:
    if granted != audiences.source_readers(db, identifier):
        audiences.set_source_readers(db, identifier, location.name, granted)
        audit.record(db, actor, "source.readers", source=identifier, readers=sorted(granted))
