"""Makes this machine's copy of a repo fit to commit to, though it was lost, or another machine wrote the last."""

from compiler import git
from compiler.transport import Transport
from schema.errors import BibleError
from schema.progress import Progress
from schema.settings import Settings
from store import sources, vault
from store.queries import Connection, rows
from store.remotes import Remote, Standing, standing


def transport(settings: Settings, repo: git.Repo, remote: Remote) -> Transport:
    return Transport(repo.path, remote.url, vault.unlock(settings, remote.secret) if remote.secret else None)


def catch_up(repo: git.Repo, known: Standing, settings: Settings, progress: Progress) -> None:
    """Whatever it leaves, the commit that follows holds every page."""
    if not repo.head() or not repo.has_had(known.rewritten):
        repo.start_afresh(known.rewritten)
    remote = known.kept
    if remote is None or (repo.head() == known.committed and not remote.error) or repo.descends_from(remote.pushed):
        return
    try:
        transport(settings, repo, remote).fetch()
    except BibleError as error:
        progress.announce(f"Warning: {repo.path} lacks its remote's history for now. {error}")
        return
    if repo.has(remote.pushed):
        repo.keep_commits()
        repo.keep_edits(())
        repo.go_on_from(remote.pushed)
        progress.announce(f"Restored the history of {repo.path} from {remote.url}.")


def drop_outdated(db: Connection, settings: Settings) -> None:
    """An erasure rewrites only the copies of the worker that finishes it."""
    for team in rows(db, "remotes.rewritten"):
        if git.exists(path := settings.wiki(team["name"])):
            with git.opened(path) as repo:
                if not repo.has_had(rewrite := standing(db, team["id"]).rewritten):
                    repo.start_afresh(rewrite)


def are_here(db: Connection, settings: Settings) -> bool:
    """Whether this home has each team's last commit."""
    for team in sources.teams(db).values():
        if committed := standing(db, team.id).committed:
            if not git.exists(settings.wiki(team.name)):
                return False
            with git.opened(settings.wiki(team.name)) as repo:
                if not repo.has(committed):
                    return False
    return True
