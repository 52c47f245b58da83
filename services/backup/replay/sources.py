"""Replays what was decided on sources, as far as it gives nobody more access."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, takewhile
from pathlib import Path

from connectors.files.folder import identity_of
from schema.errors import UsageError
from schema.events import EMPLOYEES
from schema.ledger import Entry
from services.backup.replay import readers
from services.backup.replay.context import Replay, Step
from services.erasure import erasures
from services.sources import folders, moved_folders
from store.acl import acl_writer, held_back
from store.audit import audit_log
from store.db import Connection
from store.db.queries import column, rows, run, value
from store.raw import current_revisions
from store.sources import sources, workspaces
from store.sources.sources import Source

_MOVED = "its folder became a source of its own after the backup"
_SLACK = ("slack", "slack-export")


def _add(replay: Replay, entry: Entry) -> bool:
    """Only a source inside another folder, whose readers would otherwise get its files. Later entries narrow it."""
    if not _own(replay, entry) and not _at_its_place(replay, entry):
        _place(replay, entry)
    return _active(replay, entry) is not None


def _place(replay: Replay, entry: Entry) -> None:
    """It may have been moved since. If it is not found, its stored files stay closed wherever they turn up."""
    db, history = replay.db, _history(replay, entry)
    places = [each.location for each in history]
    identities = {digest for each in history if each.action == "source.add" for digest in each.hashes}
    for outer in _folders(replay):
        on_disk = {replay.hasher(str(path)): path for path in Path(outer.location).rglob("*")}
        renamed = (path for path in on_disk.values() if replay.hasher(str(identity_of(path))) in identities)
        found = next(chain((on_disk[place] for place in places if place in on_disk), renamed), None)
        stored = replay.hasher.among(set(filter(None, places)), map(str, _stored_in(replay, outer)))
        placed = found is not None and _register(replay, entry, found, outer)
        for location in {*stored, *([str(found)] if placed else [])}:
            for row in rows(db, "replay.files_within", location=location):
                held_back.add(db, row["public_id"], "restricted" if placed else "hidden", _MOVED, source=outer.id)
                current_revisions.settle(db, [row["id"]])
        if placed:
            return


def _register(replay: Replay, entry: Entry, location: Path, outer: Source) -> bool:
    if any(source.location == str(location) for source in sources.active(replay.db)):
        return False
    try:
        folders.register(replay.db, replay.settings.home, replay.actor, [location], outer.team, None)
    except UsageError:
        return False
    return bool(run(replay.db, "replay.name_source", location=str(location), ledger_id=entry.source))


def _history(replay: Replay, entry: Entry) -> list[Entry]:
    return [each for each in replay.entries if each.source == entry.source and each.action in STEPS]


def _relocate(replay: Replay, entry: Entry) -> bool:
    """The new path is looked for beside the old one, and in the folders that are read."""
    if not _own(replay, entry):  # it may lie in a folder that has only now been moved
        _place(replay, entry)
        for earlier in takewhile(lambda each: each is not entry, _history(replay, entry)):
            if earlier.action not in ("source.add", "source.relocate") and _own(replay, entry):
                STEPS[earlier.action](replay, earlier)
    if (source := _own(replay, entry)) and replay.hasher(source.location) != entry.location:
        inside = (path for folder in _folders(replay) for path in Path(folder.location).rglob("*"))
        paths = chain(Path(source.location).parent.glob("*"), inside)
        if location := next((path for path in paths if replay.hasher(str(path)) == entry.location), None):
            moved_folders.relocate(replay.db, replay.actor, source, location)
            source = _own(replay, entry)
    return source is not None and replay.hasher(source.location) == entry.location


def without_readers(db: Connection) -> list[str]:
    return [source.location for source in sources.active(db) if sources.has_no_readers(db, source)]


def _remove(replay: Replay, entry: Entry) -> bool:
    if source := _active(replay, entry):
        with _keeping_limits(replay):
            folders.remove(replay.db, replay.actor, source)
    return _own(replay, entry) is not None or _at_its_place(replay, entry) is None


def _never_send(replay: Replay, entry: Entry) -> bool:
    if source := _to_restrict(replay, entry):
        folders.set_never_send(replay.db, replay.actor, source.id, True)
    return _active(replay, entry) is not None


def _retain(replay: Replay, entry: Entry) -> bool:
    """A period that was made longer must hold too, or the next night would erase what it keeps."""
    if source := _active(replay, entry):
        erasures.retain(replay.db, replay.actor, source, entry.value if isinstance(entry.value, int) else None)
    return source is not None


def _set_readers(replay: Replay, entry: Entry) -> bool:
    source = _to_restrict(replay, entry)
    if source is None:
        return False
    old = acl_writer.source_readers(replay.db, source.id)
    with _keeping_limits(replay):
        narrow = _narrowed_in_slack if source.kind in _SLACK else readers.narrowed
        _give(replay, source, narrow(replay, entry, old))
    left = acl_writer.source_readers(replay.db, source.id)
    return _active(replay, entry) is not None and replay.hasher.all(left) == entry.hashes


def _narrowed_in_slack(replay: Replay, entry: Entry, old: frozenset[str]) -> frozenset[str]:
    """Here no readers means no limit, and all employees means that public channels are opened too."""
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
    """A removed export's limit on a channel ends when another source of it has readers. That one takes it over."""
    db = replay.db
    before = {source.id: workspaces.limits(db, source.id) for source in sources.active(db) if source.kind in _SLACK}
    yield
    for source in (source for source in sources.active(db) if source.id in before):
        for limit in before[source.id]:
            if workspaces.readers(db, source.id) and not sources.by_id(db, limit.source):
                _give(replay, source, _limited(replay, workspaces.readers(db, source.id), limit.readers))


def _give(replay: Replay, source: Source, principals: frozenset[str]) -> None:
    if principals != acl_writer.source_readers(replay.db, source.id):
        acl_writer.set_source_readers(replay.db, source.id, Path(source.location).name, principals)
        audit_log.record(replay.db, replay.actor, "source.readers", source=source.id, readers=sorted(principals))


def _own(replay: Replay, entry: Entry) -> Source | None:
    identifier = value(replay.db, "replay.source", ledger_id=entry.source)
    return sources.by_id(replay.db, identifier, removed_too=True) if identifier else None


def _active(replay: Replay, entry: Entry) -> Source | None:
    source = _own(replay, entry)
    return source if source and not source.removed else None


def _to_restrict(replay: Replay, entry: Entry) -> Source | None:
    """If a move could not be replayed, the source that did not move reads the files of the one that took its path."""
    return _active(replay, entry) or _at_its_place(replay, entry)


def _at_its_place(replay: Replay, entry: Entry) -> Source | None:
    return next((each for each in sources.active(replay.db) if replay.hasher(each.location) == entry.location), None)


def _folders(replay: Replay) -> list[Source]:
    """From the inside out."""
    folders = (source for source in sources.active(replay.db) if source.kind == "folder")
    return sorted(folders, key=lambda folder: folder.location, reverse=True)


def _stored_in(replay: Replay, folder: Source) -> Iterator[Path]:
    root = Path(folder.location)
    for file in map(Path, column(replay.db, "replay.locations", source=folder.id)):
        yield from (path for path in (file, *file.parents) if root in path.parents)


STEPS: dict[str, Step] = {
    "source.add": _add,
    "source.relocate": _relocate,
    "source.remove": _remove,
    "source.never_send": _never_send,
    "source.retention": _retain,
    "source.readers": _set_readers,
}
