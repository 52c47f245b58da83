"""Brings this machine's copy of a repo up to date, after it was lost or another machine committed."""

import shutil
from collections.abc import Callable

from compiler.git import repository
from compiler.git.scrub_history import report, scrub
from compiler.git.transport import Transport
from schema.api.erasure import Rewrite
from schema.errors import BibleError
from schema.logs import Loggable
from schema.progress import LOGGED, Progress
from schema.settings import Settings
from store.db import Connection, encryption
from store.git import remotes
from store.git.remotes import Remote, repo_status
from store.sources import sources
from store.sources.sources import Team


def transport(settings: Settings, repo: repository.Repo, remote: Remote) -> Transport:
    return Transport(repo.path, remote.url, encryption.decrypt(settings, remote.secret) if remote.secret else None)


def follow(db: Connection, team: Team, repo: repository.Repo, tell: Callable[[str], None]) -> Rewrite | None:
    """Rewrites this copy, if anything has left the team's history since it last was."""
    if repo.has_had(rewrite := repo_status(db, team.id).rewritten):
        return None
    done = scrub(db, team, repo) if repo.refs() else None
    repo.mark(rewrite)
    if done:
        report(done, repo.path, tell)
    return done


def catch_up(db: Connection, team: Team, repo: repository.Repo, settings: Settings, progress: Progress) -> None:
    """Restores missing history from the remote. Even if that fails, the next commit holds every page."""
    follow(db, team, repo, progress.announce)
    known = repo_status(db, team.id)
    # A remote that has missed a rewrite is only better than no history at all.
    remote = known.remote if known.remote_holds_erased and not repo.head() else known.kept
    if remote is None or (repo.head() == known.committed and not remote.error) or repo.descends_from(remote.pushed):
        return
    if known.remote_holds_erased:
        repo.mark("")
    try:
        transport(settings, repo, remote).fetch()
    except BibleError as error:
        progress.announce(Loggable("Warning: %s lacks its remote's history for now. %s", repo.path, error))
    if repo.has(remote.pushed):
        repo.keep_commits()
        repo.keep_edits(())
        repo.go_on_from(remote.pushed)
        progress.announce(Loggable("Restored the history of %s from %s.", repo.path, remote.url))
    follow(db, team, repo, progress.announce)


def rewrite_remote_refs(db: Connection, team: Team, settings: Settings, remote: Remote, progress: Progress) -> None:
    """Rewrites the branches and tags that people have pushed there, which lead to the commits that were replaced."""
    # At a fixed place, so that the next try deletes what a crash left of it.
    shutil.rmtree(path := settings.wiki(team.name) / ".git" / "bible-remote", ignore_errors=True)
    try:
        with repository.opened(path) as copy:
            line = transport(settings, copy, remote)
            if line.refs().keys() - {repository.BRANCH}:
                with copy.moving_refs():
                    line.fetch_all()
                before, done = copy.refs(), scrub(db, team, copy)
                after = copy.refs()
                line.move({name: (at, after.get(name, "")) for name, at in before.items() if name != repository.BRANCH})
                report(done, remote.url, progress.announce)
    finally:
        shutil.rmtree(path, ignore_errors=True)


def drop_outdated(db: Connection, settings: Settings) -> None:
    """Removes withdrawn text from this machine's copies of the repos. Each worker does this for its own."""
    teams = sources.teams(db)
    for name in remotes.rewritten_teams(db):
        if repository.exists(path := settings.wiki(name)):
            with repository.opened(path) as repo:
                follow(db, teams[name], repo, LOGGED.announce)


def are_here(db: Connection, settings: Settings) -> bool:
    """Whether this home has each team's last commit."""
    for team in sources.teams(db).values():
        if committed := repo_status(db, team.id).committed:
            if not repository.exists(settings.wiki(team.name)):
                return False
            with repository.opened(settings.wiki(team.name)) as repo:
                if not repo.has(committed):
                    return False
    return True
