"""Pushes teams' repos to the remotes that an admin has confirmed."""

from compiler.git import local_copy, repository
from compiler.git.transport import RemoteError, Transport, checked
from schema.errors import BibleError, UsageError
from schema.logs import Loggable, Public
from schema.progress import SILENT, Progress
from schema.settings import Settings
from store.audit import audit_log
from store.db import Connection, encryption
from store.db.database import advisory_lock
from store.git import remotes
from store.sources import sources
from store.sources.sources import Team

PUSH, RETRY_SECONDS = "push", 60
_WAITING = Public("Waiting for a push to finish.")


def connect(
    db: Connection, settings: Settings, actor: str, team: Team, url: str, token: str | None, *, replace: bool
) -> None:
    if token and not checked(url).startswith("http"):
        raise UsageError("A token is for an https remote. For ssh, give this account an ssh key and the host's key.")
    if other := remotes.other_team_using(db, checked(url), team.id):
        raise UsageError(f"That remote holds the wiki of {other}. Each team needs its own.")
    with advisory_lock(db, PUSH, SILENT, _WAITING):
        with repository.opened(settings.wiki(team.name)) as repo:
            tip, before = Transport(repo.path, url, token).tip(), remotes.repo_status(db, team.id).remote
            if tip and not replace and not repo.descends_from(tip) and not (before and before.pushed == tip):
                raise UsageError(f"The main branch of {url} holds other commits. To overwrite it, add --replace.")
        with db.transaction():
            secret = encryption.encrypt(settings, token) if token else None
            remotes.save(db, team.id, url, secret, tip, replace=replace)
            audit_log.record(db, actor, "team.remote", team=team.name, url=url)


def disconnect(db: Connection, actor: str, team: Team) -> None:
    with advisory_lock(db, PUSH, SILENT, _WAITING), db.transaction():
        if not remotes.remove(db, team.id):
            raise UsageError(f"{team.name} has no remote.")
        audit_log.record(db, actor, "team.remote", team=team.name, url="")


def push_now(db: Connection, settings: Settings, progress: Progress) -> None:
    if remotes.teams_to_push(db, retry_seconds=0):
        with advisory_lock(db, PUSH, progress, _WAITING):
            push_due(db, settings, progress, retry_seconds=0)


def push_due(db: Connection, settings: Settings, progress: Progress, retry_seconds: int = RETRY_SECONDS) -> None:
    """Pushes each repo whose remote is behind. The caller holds the push lock. One failure does not stop the rest."""
    teams = sources.teams(db)
    for team in (teams[name] for name in remotes.teams_to_push(db, retry_seconds) if name in teams):
        try:
            _push(db, settings, team, progress)
        except BibleError as error:
            remotes.record_failure(db, team.id, str(error))
            progress.announce(Loggable("Warning: the wiki of %s was not pushed. %s", team.name, error))


def _push(db: Connection, settings: Settings, team: Team, progress: Progress) -> None:
    if not repository.exists(settings.wiki(team.name)):
        return
    # The repo's lock is released during each network call, so that no commit waits for the network.
    with repository.opened(settings.wiki(team.name)) as repo:
        status = remotes.repo_status(db, team.id)
        remote, commit = status.remote, status.committed
        if not remote or not commit or not repo.has_had(status.rewritten) or not repo.descends_from(commit):
            return  # another worker's copy has it
        transport = local_copy.transport(settings, repo, remote)
    if (tip := transport.tip()) != commit:
        with repository.opened(settings.wiki(team.name)) as repo:
            # A push may drop commits only after a rewrite of history, or with the admin's --replace.
            may_overwrite = tip in (remote.pushed, *remote.attempted) and (
                not status.kept or repo.descends_from(remote.pushed)
            )
            if tip and not may_overwrite and not repo.descends_from(tip):
                raise RemoteError(
                    f"{remote.url} holds commits that this repo lacks. To overwrite them, "
                    f"run `bible team remote {team.name} {remote.url} --replace`, with --token-env if it needs a token."
                )
        remotes.record_attempt(db, team.id, [tip, commit])
        transport.push(commit, tip)
    if remote.rewritten not in (None, status.rewritten):
        local_copy.rewrite_remote_refs(db, team, settings, remote, progress)
    if not status.kept:
        transport.prune()
    remotes.record_success(db, team.id, commit, status.rewritten)
