"""Replays decisions that took access away. Grants are not replayed: the backup may hold text removed before them."""

from typing import get_args

from schema.events import Acl
from schema.ledger import TOKENS_ENDED, LedgerEntry
from services.audit import grant
from services.backup.replay.context import Replay, Step
from services.backup.replay.readers import narrowed
from services.people import teams
from store.acl import acl_writer
from store.audit import audit_grant, audit_log
from store.git import remotes
from store.ledger import replay_queries
from store.people import tokens
from store.raw import current_revisions
from store.sources import sources, uploads

_ROLES: tuple[tokens.Role, ...] = get_args(tokens.Role)  # from the least rights to the most


def _revoke_tokens(replay: Replay, entry: LedgerEntry) -> bool:
    for token in replay_queries.unrevoked_tokens(replay.db, entry.hashes):
        tokens.revoke(replay.db, replay.actor, token)
    return True


def _disable(replay: Replay, entry: LedgerEntry) -> bool:
    replay_queries.set_disabled(replay.db, entry.hashes, disabled=True)
    for email in _addresses(replay, entry):
        audit_log.record(
            replay.db, replay.actor, "person.disable", email=email, ended=tokens.revoke_all(replay.db, email)
        )
    return True


def _enable(replay: Replay, entry: LedgerEntry) -> bool:
    replay_queries.set_disabled(replay.db, entry.hashes, disabled=False)
    for email in _addresses(replay, entry):
        audit_log.record(replay.db, replay.actor, "person.enable", email=email)
    return True


def _set_role(replay: Replay, entry: LedgerEntry) -> bool:
    role = next((role for role in _ROLES if role == entry.value), None)
    if role is None:
        return False
    current = {email: tokens.role_of(replay.db, email) for email in _addresses(replay, entry)}
    for email, old in current.items():
        if _ROLES.index(role) < _ROLES.index(old):
            tokens.set_role(replay.db, replay.actor, email, role)
    return _ROLES.index(role) <= max(map(_ROLES.index, current.values()), default=0)


def _create_token(replay: Replay, entry: LedgerEntry) -> bool:
    """The token cannot be recreated, but creating it may also have lowered the person's role."""
    _set_role(replay, entry)
    return False


def _revoke_grant(replay: Replay, entry: LedgerEntry) -> bool:
    for email in _addresses(replay, entry):
        if audit_grant.has_grant(replay.db, email):
            grant.revoke(replay.db, replay.actor, email)
    return True


def _addresses(replay: Replay, entry: LedgerEntry) -> list[str]:
    return replay_queries.addresses(replay.db, entry.hashes)


def _set_members(replay: Replay, entry: LedgerEntry) -> bool:
    for team in sources.teams(replay.db).values():
        if replay.hasher(team.name) == entry.team:
            members = narrowed(replay, entry, team.members)
            teams.set_members(replay.db, replay.actor, team.name, members)
            return replay.hasher.all(members) == entry.hashes
    return False


def _set_remote(replay: Replay, entry: LedgerEntry) -> bool:
    for team in sources.teams(replay.db).values():
        remote = remotes.repo_status(replay.db, team.id).remote
        if replay.hasher(team.name) == entry.team and remote and replay.hasher(remote.url) not in entry.hashes:
            remotes.remove(replay.db, team.id)
            audit_log.record(replay.db, replay.actor, "team.remote", team=team.name, url="")
    return entry.hashes == [replay.hasher("")]


def _change_upload(replay: Replay, entry: LedgerEntry) -> bool:
    """The upload's new text is lost. Its old text keeps only those readers who can also read the new one."""
    db, removed = replay.db, entry.action == "document.remove"
    for item in entry.items:
        if upload := uploads.find(db, item):
            readers = narrowed(replay, entry, upload.principals)
            if removed:
                current_revisions.resolve(db, replay_queries.drop_upload(db, upload.source, item))
                audit_log.record(db, replay.actor, "document.remove", item=item)
            elif readers != set(upload.principals):
                key = f"upload:{upload.source}:{entry.id[:32]}"
                acl = Acl(key=key, label="uploaded documents", principals=readers)
                stated = acl_writer.record(db, acl, source=upload.source, as_of=[0.0, 0.0])
                acl_writer.update_grants(db, upload.source, stated)
                current_revisions.resolve(db, replay_queries.set_upload_acl(db, upload.source, item, key))
    return removed


STEPS: dict[str, Step] = {
    TOKENS_ENDED: _revoke_tokens,
    "person.disable": _disable,
    "person.enable": _enable,
    "person.role": _set_role,
    "link.create": _set_role,
    "token.create": _create_token,
    "grant.take": _revoke_grant,
    "team.members": _set_members,
    "team.remote": _set_remote,
    "document.put": _change_upload,
    "document.remove": _change_upload,
}
