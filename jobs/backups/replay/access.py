"""Replays what took access away. What gave access is left out: the backup may hold text that had gone by then."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import get_args

from jobs import registry, teams
from jobs.audit import grant
from jobs.backups.replay.context import Replay, Step
from jobs.erasure import orders
from schema.errors import UsageError
from schema.events import Audience
from schema.ledger import TOKENS_ENDED, Entry
from store import access, audiences, audit, held_back, remotes, settling, sources, tokens
from store.queries import column, first, rows, run, value
from store.sources import Source

_MOVED = "its folder became a source of its own after the backup"
_ROLES: tuple[tokens.Role, ...] = get_args(tokens.Role)  # from the least rights to the most


def _revoke(replay: Replay, entry: Entry) -> bool:
    for token in column(replay.db, "replay.tokens", hashes=entry.hashes):
        tokens.revoke(replay.db, replay.actor, token)
    return True


def _disable(replay: Replay, entry: Entry) -> bool:
    run(replay.db, "replay.disable", hashes=entry.hashes)
    for email in _addresses(replay, entry):
        audit.record(replay.db, replay.actor, "person.disable", email=email, ended=tokens.end_all(replay.db, email))
    return True


def _enable(replay: Replay, entry: Entry) -> bool:
    run(replay.db, "replay.enable", hashes=entry.hashes)
    for email in _addresses(replay, entry):
        audit.record(replay.db, replay.actor, "person.enable", email=email)
    return True


def _set_role(replay: Replay, entry: Entry) -> bool:
    role = next((role for role in _ROLES if role == entry.value), None)
    if role is None:
        return False
    held = {email: value(replay.db, "console.role", email=email) for email in _addresses(replay, entry)}
    for email, old in held.items():
        if _ROLES.index(role) < _ROLES.index(old):
            tokens.set_role(replay.db, replay.actor, email, role)
    return _ROLES.index(role) <= max(map(_ROLES.index, held.values()), default=0)


def _create_token(replay: Replay, entry: Entry) -> bool:
    """The token is lost, but it may have come with a lesser role."""
    _set_role(replay, entry)
    return False


def _take_grant(replay: Replay, entry: Entry) -> bool:
    for email in _addresses(replay, entry):
        if value(replay.db, "audit.has_grant", email=email):
            grant.take(replay.db, replay.actor, email)
    return True


def _addresses(replay: Replay, entry: Entry) -> list[str]:
    return column(replay.db, "replay.addresses", hashes=entry.hashes)


def _add_source(replay: Replay, entry: Entry) -> bool:
    """Only a source inside another folder, whose readers would otherwise get its files. Later entries narrow it."""
    db = replay.db
    for outer in [source for source in sources.active(db) if source.kind == "folder" and not _sources(replay, entry)]:
        for location in replay.hasher.among([str(entry.source)], map(str, _paths_in(replay, outer))):
            for row in rows(db, "replay.files_within", location=location):
                held_back.add(db, row["public_id"], "restricted", _MOVED, source=outer.id)
                settling.settle(db, [row["id"]])
            try:
                registry.register(db, replay.settings.home, replay.actor, [Path(location)], outer.team, None)
            except UsageError:
                return False
    return bool(_sources(replay, entry))


def _paths_in(replay: Replay, folder: Source) -> Iterator[Path]:
    root = Path(folder.location)
    for file in map(Path, column(replay.db, "replay.locations", source=folder.id)):
        yield from (path for path in (file, *file.parents) if root in path.parents)
    yield from root.rglob("*")


def _remove_source(replay: Replay, entry: Entry) -> bool:
    for source in _sources(replay, entry):
        registry.remove(replay.db, replay.actor, source)
    return True


def _never_send(replay: Replay, entry: Entry) -> bool:
    found = _sources(replay, entry)
    for source in found:
        registry.set_never_send(replay.db, replay.actor, source.id, True)
    return bool(found)


def _retain(replay: Replay, entry: Entry) -> bool:
    """A period that was made longer must hold too, or the next night would erase what it keeps."""
    found = _sources(replay, entry)
    for source in found:
        orders.retain(replay.db, replay.actor, source, entry.value if isinstance(entry.value, int) else None)
    return bool(found)


def _set_readers(replay: Replay, entry: Entry) -> bool:
    db, results = replay.db, []
    for source in _sources(replay, entry):
        old = audiences.source_readers(db, source.id)
        results.append(readers := _narrowed(replay, entry, old))
        if readers != old:
            audiences.set_source_readers(db, source.id, Path(source.location).name, readers)
            audit.record(db, replay.actor, "source.readers", source=source.id, readers=sorted(readers))
    return bool(results) and all(replay.hasher.all(readers) == entry.hashes for readers in results)


def _sources(replay: Replay, entry: Entry) -> list[Source]:
    found = column(replay.db, "replay.sources", hashes=[entry.source])
    return [source for source in sources.active(replay.db) if source.id in found]


def _set_members(replay: Replay, entry: Entry) -> bool:
    for team in sources.teams(replay.db).values():
        if replay.hasher(team.name) == entry.team:
            members = _narrowed(replay, entry, team.members)
            teams.set_members(replay.db, replay.actor, team.name, members)
            return replay.hasher.all(members) == entry.hashes
    return False


def _set_remote(replay: Replay, entry: Entry) -> bool:
    for team in sources.teams(replay.db).values():
        remote = remotes.standing(replay.db, team.id).remote
        if replay.hasher(team.name) == entry.team and remote and replay.hasher(remote.url) not in entry.hashes:
            run(replay.db, "remotes.remove", team=team.id)
            audit.record(replay.db, replay.actor, "team.remote", team=team.name, url="")
    return entry.hashes == [replay.hasher("")]


def _change_upload(replay: Replay, entry: Entry) -> bool:
    """Its new text is lost, but its old text keeps only those readers whom the new one has."""
    db, removed = replay.db, entry.action == "document.remove"
    for item in entry.items:
        if upload := first(db, "sources.upload", item=item):
            where, readers = {"source": upload["source"], "item": item}, _narrowed(replay, entry, upload["principals"])
            if removed:
                settling.settle(db, column(db, "replay.drop_upload", **where))
                audit.record(db, replay.actor, "document.remove", item=item)
            elif readers != set(upload["principals"]):
                key = f"upload:{upload['source']}:{entry.id[:32]}"
                audience = Audience(key=key, label="uploaded documents", principals=readers)
                stated = audiences.state(db, audience, source=upload["source"], as_of=[0.0, 0.0])
                audiences.settle(db, upload["source"], stated)
                settling.settle(db, column(db, "replay.share_upload", audience=key, **where))
    return removed


def _narrowed(replay: Replay, entry: Entry, old: Collection[str]) -> frozenset[str]:
    """Those who are both among the old readers and among the entry's, in their own name or through a team or group."""
    db = replay.db
    new = replay.hasher.among(entry.hashes, column(db, "replay.principals"))

    def is_among(principal: str, readers: Collection[str]) -> bool:
        email = principal.removeprefix("email:") if principal.startswith("email:") else None
        return principal in readers or not access.reader(db, email).principals.isdisjoint(readers)

    kept = frozenset(principal for principal in new if is_among(principal, old))
    return kept if len(kept) == len(new) else kept | {principal for principal in old if is_among(principal, new)}


STEPS: dict[str, Step] = {
    TOKENS_ENDED: _revoke,
    "person.disable": _disable,
    "person.enable": _enable,
    "person.role": _set_role,
    "link.create": _set_role,
    "token.create": _create_token,
    "grant.take": _take_grant,
    "source.add": _add_source,
    "source.remove": _remove_source,
    "source.never_send": _never_send,
    "source.retention": _retain,
    "source.readers": _set_readers,
    "team.members": _set_members,
    "team.remote": _set_remote,
    "document.put": _change_upload,
    "document.remove": _change_upload,
}
