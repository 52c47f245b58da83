"""Registers paths as sources, and finds and removes sources."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from connectors.containers.members import SUPPORTED
from connectors.files.folder import first_cursor, type_of
from connectors.slack.export.archive import is_export
from schema.errors import NotFoundError, UsageError
from schema.events import EMPLOYEES
from services.people.teams import Principals, set_members, team_name
from services.sources import moved_folders
from store.acl import access, acl_writer, held_back
from store.audit import audit_log
from store.db import Connection
from store.db.database import changing_items
from store.people import teams
from store.raw import current_revisions
from store.raw.current_revisions import Changes
from store.sources import sources
from store.sources.sources import DEFAULT_TEAM, Source, SourceKind

_OPEN = frozenset([EMPLOYEES, access.team_principal(DEFAULT_TEAM)])


def inspect(path: Path, home: Path) -> tuple[Path, SourceKind]:
    """Returns a path's absolute location and kind of source. Raises UsageError if it cannot be a source."""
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
    raise UsageError(f"{path} is of no supported type. These are: {SUPPORTED}.")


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
    _follow_moves(db, actor, wanted)
    with changing_items(db):
        if team and readers is None and team not in sources.teams(db):
            raise UsageError(f"The team {team} is new. Say who belongs to it, with --readers EMAIL,... or --everyone.")
        following = _teams_that_follow(db, {str(location) for location in wanted}, team, readers)
        for name in sorted(following):
            set_members(db, actor, name, readers or frozenset())
        # Sorted, so that a folder comes before what lies inside it.
        for location, kind in sorted(wanted.items()):
            options = _Options(team=team, readers=readers, never_send=never_send, following=following)
            changes += _register(db, actor, location, kind, options)
    return changes


@dataclass(frozen=True, kw_only=True)
class _Options:
    """The options that an admin gave. None keeps what applied to that path before."""

    team: str | None
    readers: Principals | None
    never_send: bool | None
    following: set[str]  # the teams whose members have just become these readers

    @property
    def given(self) -> bool:
        return (self.team, self.readers, self.never_send) != (None, None, None)


def _follow_moves(db: Connection, actor: str, wanted: Mapping[Path, SourceKind]) -> None:
    moved_folders.follow(db, actor, [path for path, kind in wanted.items() if kind == "folder"])
    for path in (path for path, kind in wanted.items() if kind == "slack-export"):
        moved_folders.follow_export(db, actor, path)


def _register(db: Connection, actor: str, location: Path, kind: SourceKind, options: _Options) -> Changes:
    known = sources.at_location(db, str(location))
    if known and known.kind != kind:
        raise UsageError(f"{location} was added as a {known.kind}. Remove it with `bible source remove`.")
    earlier, changes = known or _predecessor(db, location, kind), Changes()
    if earlier and not earlier.removed and earlier.location != str(location) and not options.given:
        return changes  # the folder around it reads it already
    team = options.team or (earlier.team if earlier else DEFAULT_TEAM)
    source_id = known.id if known else _add(db, actor, location, kind, team, earlier, options)
    if known and known.team != team:
        changes += sources.set_team(db, actor, source_id, team)
    inherited = bool(earlier and earlier.never_send)
    set_never_send(db, actor, source_id, inherited if options.never_send is None else options.never_send)
    readers = _readers(db, kind, team, earlier, options)
    if readers is not None and (not known or readers != acl_writer.source_readers(db, source_id)):
        sources.set_readers(db, actor, source_id, location.name, readers)
    if known and options.given:
        if options.readers:
            sources.mark_readers_chosen(db, source_id)
        changes += current_revisions.resolve(db, held_back.reconsider(db, source_id))[0]
    return changes


def _readers(
    db: Connection, kind: SourceKind, team: str, earlier: Source | None, options: _Options
) -> Principals | None:
    """The readers that the source gets. None leaves an export without a limit."""
    members = frozenset([access.team_principal(team)])
    if options.readers:
        opens_export = kind == "slack-export" and EMPLOYEES in options.readers
        return members if team in options.following and not opens_export else options.readers
    kept = acl_writer.source_readers(db, earlier.id) if earlier else frozenset()
    if kind == "slack-export":
        return kept or None
    if earlier is None or earlier.kind != kind:
        return kept or members
    # A move to another team narrows an open folder, but never opens a closed one.
    return members if earlier.team != team and not kept.isdisjoint(_OPEN) else kept


def set_never_send(db: Connection, actor: str, source_id: int, never: bool) -> None:
    if sources.set_never_send(db, source_id, never):
        audit_log.record(db, actor, "source.never_send" if never else "source.allow_send", source=source_id)


def find(db: Connection, name: str) -> Source:
    """Finds a source by its name, path or id, or by the name or path that it had before a move."""
    active, location = sources.active(db), os.path.realpath(os.path.expanduser(name))  # noqa: PTH111
    matches = [source for source in active if source.name == name]
    matches += [source for source in active if source.location == location or str(source.id) == name]
    if matches:
        return matches[0]
    if moved := moved_from(db, name):
        return moved
    raise NotFoundError(f"There is no source {name!r}. `bible source list` shows the names.")


def moved_from(db: Connection, name: str) -> Source | None:
    """The source that had this name or path before it was moved, unless another has it now."""
    names = {name, os.path.realpath(os.path.expanduser(name))}  # noqa: PTH111
    if any(names & {source.name, source.location} for source in sources.active(db)):
        return None
    left = [entry for entry in sources.removed(db) if names & {entry.name, entry.location}]
    last = max(left, key=lambda entry: entry.id, default=None)
    return sources.by_id(db, last.moved_to) if last and last.moved_to else None


def remove(db: Connection, actor: str, source: Source) -> Changes:
    """Removes a source and retracts the items that no other source has. Their history stays."""
    with changing_items(db):
        changes = sources.remove(db, source.id)
        audit_log.record(db, actor, "source.remove", source=source.id, location=source.location)
    return changes


def _teams_that_follow(db: Connection, locations: set[str], team: str | None, readers: Principals | None) -> set[str]:
    """The teams whose members become the given readers.

    That is a new team, or a team all of whose sources are among `locations`. An existing team is never opened to all.
    """
    active = sources.active(db)
    if team and readers == frozenset([access.team_principal(team)]):
        return set()
    if readers is None or (team and team not in sources.teams(db)):
        return {team} if team and readers else set()
    named = {source.team for source in active if source.location in locations and team in (None, source.team)}
    unnamed = {source.team for source in active if source.location not in locations} | teams.routed_names(db)
    return set() if EMPLOYEES in readers else named - unnamed - {DEFAULT_TEAM}


def _predecessor(db: Connection, location: Path, kind: SourceKind) -> Source | None:
    """The source whose settings have applied to this path so far. It may be a removed one."""
    outer = moved_folders.enclosing_folder(location, sources.active(db)) if kind == "folder" else None
    own = sources.last_removed(db, str(location))
    if kind == "folder" and not own:
        own = moved_folders.enclosing_folder(
            location, [source for source in sources.removed(db) if _is_restricted(db, source)]
        )
    if not own or not outer:
        return own or outer
    if len(own.location) > len(outer.location) and held_back.move_lifts_restriction(db, own.id, outer.id):
        return own
    return replace(outer, location=own.location) if own.location == str(location) else outer


def _is_restricted(db: Connection, source: Source) -> bool:
    return source.never_send or acl_writer.source_readers(db, source.id).isdisjoint(_OPEN)


def _add(
    db: Connection, actor: str, location: Path, kind: SourceKind, team: str, earlier: Source | None, options: _Options
) -> int:
    source_id = sources.add(db, actor, sources.free_name(db, str(location)), kind, str(location), team)
    sources.record_admin_choices(
        db,
        source_id,
        readers=options.readers is not None,
        never_send=options.never_send is not None,
        predecessor=earlier.id if earlier else None,
    )
    if kind == "folder":  # so that it is recognised if it is renamed before its first sync
        sources.set_cursor(db, source_id, first_cursor(location))
    return source_id
