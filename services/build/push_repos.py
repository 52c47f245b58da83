"""Pushes teams' repos to the remotes that an admin has confirmed."""

from compiler.git import local_copy, repository
from compiler.git.transport import RemoteError, Transport, checked
from schema.errors import BibleError, UsageError
from schema.progress import SILENT, Progress
from schema.settings import Settings
from store.audit import audit_log
from store.db import Connection, encryption
from store.db.database import holding
from store.db.queries import column, run, value
from store.git import remotes
from store.sources import sources
from store.sources.sources import Team

PUSH, REST_SECONDS = "push", 60
_WAITING = "Waiting for a push to finish."


def connect(
    db: Connection, settings: Settings, actor: str, team: Team, url: str, token: str | None, *, replace: bool
) -> None:
    if token and not checked(url).startswith("http"):
        raise UsageError("A token is for an https remote. For ssh, give this account a key and the host's own.")
    if other := value(db, "remotes.other_user", url=checked(url), team=team.id):
        raise UsageError(f"That remote holds the wiki of {other}. Each team needs its own.")
    with holding(db, PUSH, SILENT, _WAITING):
        with repository.opened(settings.wiki(team.name)) as repo:
            tip, before = Transport(repo.path, url, token).tip(), remotes.standing(db, team.id).remote
            if tip and not replace and not repo.descends_from(tip) and not (before and before.pushed == tip):
                raise UsageError(f"The main branch of {url} holds other commits. To overwrite it, add --replace.")
        with db.transaction():
            secret = encryption.lock(settings, token) if token else None
            run(db, "remotes.set", team=team.id, url=url, secret=secret, tip=tip, replace=replace)
            audit_log.record(db, actor, "team.remote", team=team.name, url=url)


def disconnect(db: Connection, actor: str, team: Team) -> None:
    with holding(db, PUSH, SILENT, _WAITING), db.transaction():
        if not run(db, "remotes.remove", team=team.id):
            raise UsageError(f"{team.name} has no remote.")
        audit_log.record(db, actor, "team.remote", team=team.name, url="")


def push_now(db: Connection, settings: Settings, progress: Progress) -> None:
    if column(db, "remotes.due", rest=0):
        with holding(db, PUSH, progress, _WAITING):
            push_due(db, settings, progress, rest=0)


def push_due(db: Connection, settings: Settings, progress: Progress, rest: int = REST_SECONDS) -> None:
    """For a holder of the push lock. A remote that fails is tried again after `rest`, and holds up nothing else."""
    teams = sources.teams(db)
    for team in (teams[name] for name in column(db, "remotes.due", rest=rest) if name in teams):
        try:
            _push(db, settings, team, progress)
        except BibleError as error:
            run(db, "remotes.fail", team=team.id, error=str(error))
            progress.announce(f"Warning: the wiki of {team.name} was not pushed. {error}")


def _push(db: Connection, settings: Settings, team: Team, progress: Progress) -> None:
    if not repository.exists(settings.wiki(team.name)):
        return
    # The repo is let go during each call, so that no commit waits for the network.
    with repository.opened(settings.wiki(team.name)) as repo:
        known = remotes.standing(db, team.id)
        remote, commit = known.remote, known.committed
        if not remote or not commit or not repo.has_had(known.rewritten) or not repo.descends_from(commit):
            return  # another worker's copy has it
        line = local_copy.transport(settings, repo, remote)
    if (tip := line.tip()) != commit:
        with repository.opened(settings.wiki(team.name)) as repo:
            # Only a rewrite, or the admin's word, lets a push take commits away.
            may_go = tip in (remote.pushed, *remote.attempted) and (not known.kept or repo.descends_from(remote.pushed))
            if tip and not may_go and not repo.descends_from(tip):
                raise RemoteError(
                    f"{remote.url} holds commits that this repo lacks. To overwrite them, "
                    f"run `bible team remote {team.name} {remote.url} --replace`, with --token-env if it needs a token."
                )
        run(db, "remotes.attempt", team=team.id, commits=[tip, commit])
        line.push(commit, tip)
    if remote.rewritten not in (None, known.rewritten):
        local_copy.rewrite_remote_refs(db, team, settings, remote, progress)
    if not known.kept:
        line.prune()
    run(db, "remotes.succeed", team=team.id, commit=commit, rewritten=known.rewritten)
