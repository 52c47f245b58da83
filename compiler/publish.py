"""Brings a team's repo up to date with its stored pages."""

from dataclasses import dataclass, replace
from pathlib import Path

from compiler.git import local_copy, repository
from compiler.git.file_tree import FileTree, is_page
from compiler.pages.generated.registry import KINDS
from compiler.refresh_pages import refresh
from schema.logs import Loggable, Public
from schema.progress import Progress
from schema.settings import Settings
from store.acl import access
from store.db import Connection, session
from store.git import file_versions, remotes, stored_pages, touched_pages
from store.sources import sources
from store.sources.sources import Team


@dataclass(frozen=True, kw_only=True)
class Published:
    team: str
    path: Path
    pages: int
    added: int = 0
    changed: int = 0
    removed: int = 0
    commit: str | None = None


def publish_all(db: Connection, settings: Settings, progress: Progress) -> list[Published]:
    """Updates and commits every team's pages. It needs the build lock, and calls no model."""
    return [publish(db, settings, team, progress) for team in sources.teams_with_wikis(db)]


def update_pages(db: Connection, settings: Settings, team: Team, progress: Progress) -> None:
    """Brings the stored pages up to date, and leaves the repo alone."""
    _refresh_view(db, team)
    with db.transaction():
        session.repeatable_read(db)
        refresh(db, settings, team, progress)
        stored_pages.update_log_counts(db, team.id)


def publish(db: Connection, settings: Settings, team: Team, progress: Progress) -> Published:
    update_pages(db, settings, team, progress)
    # Rendering may take long. What closed or was deleted meanwhile must not be committed.
    while _refresh_view(db, team):
        update_pages(db, settings, team, progress)
    return _commit(db, settings, team, progress)


def _refresh_view(db: Connection, team: Team) -> bool:
    """Updates what the whole team can read, and returns whether it has lost anything."""
    return any(access.refresh_team_view(db, team.id, sources.teams(db)[team.name].members))


def _commit(db: Connection, settings: Settings, team: Team, progress: Progress) -> Published:
    with repository.opened(path := settings.wiki(team.name)) as repo:
        local_copy.catch_up(db, team, repo, settings, progress)
        # Generated pages change with almost everything, so the log leaves them out.
        touched_pages.record(db, team.id, (kind.name for kind in KINDS))
        wanted = FileTree(db, team, repo)
        _warn_of(repo.keep_edits(wanted), path, progress)
        present = repo.files(wanted.to_compare)
        written, deleted = wanted.written(present), wanted.deleted(present)
        file_versions.record(db, team.id, wanted.inputs)
        outcome = Published(team=team.name, path=path, pages=wanted.pages)
        if written or deleted:
            pages = set(filter(is_page, written))
            added, removed = len(pages.difference(present)), sum(map(is_page, deleted))
            changed = len(pages) - added
            _warn_of(repo.keep_commits(), path, progress)
            # No titles here: a message cannot be retracted.
            repo.commit(written, deleted, f"Compile: {added} added, {changed} changed, {removed} removed\n")
            outcome = replace(outcome, added=added, changed=changed, removed=removed, commit=repo.head()[:7])
        remotes.record_commit(db, team.id, repo.head())
    return outcome


def _warn_of(branch: str | None, path: Path, progress: Progress) -> None:
    if branch:
        progress.announce(
            Loggable("Warning: hand edits in %s are compiled over, and kept on the branch %s.", path, branch)
        )
        progress.announce(
            Public("To change a page, change its source. For AGENTS.md and templates, see `bible schema`.")
        )
