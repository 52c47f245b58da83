"""Replays decisions about sources, as far as they give nobody more access."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, takewhile
from pathlib import Path

from connectors.files.folder import identity_of
from schema.errors import UsageError
from schema.events import EMPLOYEES
from schema.ledger import LedgerEntry
from services.backup.replay import readers
from services.backup.replay.context import Replay, Step
from services.erasure import erasures
from services.sources import folders, moved_folders
from store.acl import acl_writer, held_back
from store.audit import audit_log
from store.db import Connection
from store.ledger import replay_queries
from store.raw import current_revisions
from store.sources import sources, workspaces
from store.sources.sources import Source

_MOVED = "its folder became a source of its own after the backup"
_SLACK = ("slack", "slack-export")


def _add(replay: Replay, entry: LedgerEntry) -> bool:
    """Adds a source again only if it is inside another folder, whose readers would otherwise get its files."""
    if not _source_of(replay, entry) and not _source_at_location(replay, entry):
        _add_subfolder(replay, entry)
    return _active_source_of(replay, entry) is not None


def _add_subfolder(replay: Replay, entry: LedgerEntry) -> None:
    """Finds and registers a subfolder, which may have moved. If it is not found, its files are held back anywhere."""
    db, history = replay.db, _history(replay, entry)
    locations = [event.location for event in history]
    identities = {digest for event in history if event.action == "source.add" for digest in event.hashes}
    for outer in _folders(replay):
        on_disk = {replay.hasher(str(path)): path for path in Path(outer.location).rglob("*")}
        renamed = (path for path in on_disk.values() if replay.hasher(str(identity_of(path))) in identities)
        found = next(chain((on_disk[digest] for digest in locations if digest in on_disk), renamed), None)
        stored = replay.hasher.among(set(filter(None, locations)), map(str, _stored_paths(replay, outer)))
        placed = found is not None and _register(replay, entry, found, outer)
        for location in {*stored, *([str(found)] if placed else [])}:
            for file in replay_queries.files_within(db, location):
                held_back.add(db, file.public_id, "restricted" if placed else "hidden", _MOVED, source=outer.id)
                current_revisions.resolve(db, [file.id])
        if placed:
            return


def _register(replay: Replay, entry: LedgerEntry, location: Path, outer: Source) -> bool:
    if any(source.location == str(location) for source in sources.active(replay.db)):
        return False
    try:
        folders.register(replay.db, replay.settings.home, replay.actor, [location], outer.team, None)
    except UsageError:
        return False
    return replay_queries.set_ledger_id(replay.db, str(location), entry.source)


def _history(replay: Replay, entry: LedgerEntry) -> list[LedgerEntry]:
    return [other for other in replay.entries if other.source == entry.source and other.action in STEPS]


def _relocate(replay: Replay, entry: LedgerEntry) -> bool:
    """The new path is looked for beside the old one, and in the folders that are read."""
    if not _source_of(replay, entry):  # it may lie in a folder that has only now been moved
        _add_subfolder(replay, entry)
        for earlier in takewhile(lambda other: other is not entry, _history(replay, entry)):
            if earlier.action not in ("source.add", "source.relocate") and _source_of(replay, entry):
                STEPS[earlier.action](replay, earlier)
    if (source := _source_of(replay, entry)) and replay.hasher(source.location) != entry.location:
        inside = (path for folder in _folders(replay) for path in Path(folder.location).rglob("*"))
        paths = chain(Path(source.location).parent.glob("*"), inside)
        if location := next((path for path in paths if replay.hasher(str(path)) == entry.location), None):
            moved_folders.relocate(replay.db, replay.actor, source, location)
            source = _source_of(replay, entry)
    return source is not None and replay.hasher(source.location) == entry.location


def without_readers(db: Connection) -> list[str]:
    return [source.location for source in sources.active(db) if sources.has_no_readers(db, source)]


def _remove(replay: Replay, entry: LedgerEntry) -> bool:
    if source := _active_source_of(replay, entry):
        with _keeping_limits(replay):
            folders.remove(replay.db, replay.actor, source)
    return _source_of(replay, entry) is not None or _source_at_location(replay, entry) is None


def _never_send(replay: Replay, entry: LedgerEntry) -> bool:
    if source := _source_to_restrict(replay, entry):
        folders.set_never_send(replay.db, replay.actor, source.id, True)
    return _active_source_of(replay, entry) is not None


def _set_retention(replay: Replay, entry: LedgerEntry) -> bool:
    """A longer retention period is replayed too, or the nightly job would erase what it is meant to keep."""
    if source := _active_source_of(replay, entry):
        erasures.set_retention(replay.db, replay.actor, source, entry.value if isinstance(entry.value, int) else None)
    return source is not None


def _set_readers(replay: Replay, entry: LedgerEntry) -> bool:
    source = _source_to_restrict(replay, entry)
    if source is None:
        return False
    old = acl_writer.source_readers(replay.db, source.id)
    with _keeping_limits(replay):
        narrow = _narrowed_in_slack if source.kind in _SLACK else readers.narrowed
        _store_readers(replay, source, narrow(replay, entry, old))
    left = acl_writer.source_readers(replay.db, source.id)
    return _active_source_of(replay, entry) is not None and replay.hasher.all(left) == entry.hashes


def _narrowed_in_slack(replay: Replay, entry: LedgerEntry, old: frozenset[str]) -> frozenset[str]:
    """For a Slack source, having no readers means no limit, and all employees also opens its public channels."""
    if replay.hasher(EMPLOYEES) in entry.hashes:
        return old
    if not entry.hashes:
        return old - {EMPLOYEES}
    return _limited(replay, old, readers.named(replay, entry))


def _limited(replay: Replay, old: frozenset[str], limit: list[str]) -> frozenset[str]:
    left = readers.in_both(replay.db, old, limit) if old and EMPLOYEES not in old else frozenset(limit)
    return left or frozenset([workspaces.NOBODY])


@contextmanager
def _keeping_limits(replay: Replay) -> Iterator[None]:
    """A removed export stops limiting a channel once another source of it has readers, so that source inherits it."""
    db = replay.db
    before = {source.id: workspaces.limits(db, source.id) for source in sources.active(db) if source.kind in _SLACK}
    yield
    for source in (source for source in sources.active(db) if source.id in before):
        for limit in before[source.id]:
            if workspaces.readers(db, source.id) and not sources.by_id(db, limit.source):
                _store_readers(replay, source, _limited(replay, workspaces.readers(db, source.id), limit.readers))


def _store_readers(replay: Replay, source: Source, principals: frozenset[str]) -> None:
    if principals != acl_writer.source_readers(replay.db, source.id):
        acl_writer.set_source_readers(replay.db, source.id, Path(source.location).name, principals)
        audit_log.record(replay.db, replay.actor, "source.readers", source=source.id, readers=sorted(principals))


def _source_of(replay: Replay, entry: LedgerEntry) -> Source | None:
    source_id = replay_queries.source_id(replay.db, entry.source)
    return sources.by_id(replay.db, source_id, removed_too=True) if source_id else None


def _active_source_of(replay: Replay, entry: LedgerEntry) -> Source | None:
    source = _source_of(replay, entry)
    return source if source and not source.removed else None


def _source_to_restrict(replay: Replay, entry: LedgerEntry) -> Source | None:
    """The entry's source, or else the one at its path, which reads its files if a move could not be replayed."""
    return _active_source_of(replay, entry) or _source_at_location(replay, entry)


def _source_at_location(replay: Replay, entry: LedgerEntry) -> Source | None:
    active = sources.active(replay.db)
    return next((source for source in active if replay.hasher(source.location) == entry.location), None)


def _folders(replay: Replay) -> list[Source]:
    """The folder sources, with each inner folder before the one that contains it."""
    folders = (source for source in sources.active(replay.db) if source.kind == "folder")
    return sorted(folders, key=lambda folder: folder.location, reverse=True)


def _stored_paths(replay: Replay, folder: Source) -> Iterator[Path]:
    root = Path(folder.location)
    for file in map(Path, replay_queries.file_locations(replay.db, folder.id)):
        yield from (path for path in (file, *file.parents) if root in path.parents)


STEPS: dict[str, Step] = {
    "source.add": _add,
    "source.relocate": _relocate,
    "source.remove": _remove,
    "source.never_send": _never_send,
    "source.retention": _set_retention,
    "source.readers": _set_readers,
}
