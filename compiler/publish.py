"""Brings a team's repo up to date with its stored pages."""

from dataclasses import dataclass, replace
from pathlib import Path

from compiler import contents, git
from compiler.refresh import refresh
from models.gateway import Gateway
from schema.progress import Progress
from schema.settings import Settings
from store import access, conventions, sources
from store.queries import Connection, column, rows, run
from store.sources import Team


@dataclass(frozen=True, kw_only=True)
class Published:
    team: str
    path: Path
    pages: int
    added: int = 0
    changed: int = 0
    removed: int = 0
    commit: str | None = None
    narrowed: bool = False  # something that earlier commits may hold has closed


def publish_all(db: Connection, settings: Settings, gateway: Gateway | None, progress: Progress) -> list[Published]:
    fed = column(db, "sources.fed_teams")
    teams = [team for name, team in sources.teams(db).items() if name in fed or settings.wiki(name).exists()]
    return [publish(db, settings, team, gateway, progress) for team in teams]


def publish(db: Connection, settings: Settings, team: Team, gateway: Gateway | None, progress: Progress) -> Published:
    narrowed, _ = _review(db, team)
    while True:
        with db.transaction():
            run(db, "database.steady")
            refresh(db, settings, team, gateway, progress)
            run(db, "erasure.expose", team=team.id)
        # Writing may take long. What closed or was deleted meanwhile must not be committed.
        closed, retracted = _review(db, team)
        if not closed and not retracted:
            return replace(_commit(db, team, settings.wiki(team.name), progress), narrowed=narrowed)
        narrowed |= closed


def _review(db: Connection, team: Team) -> tuple[bool, bool]:
    return access.refresh_team_view(db, team.id, sources.teams(db)[team.name].members)


def _commit(db: Connection, team: Team, path: Path, progress: Progress) -> Published:
    stored, schema = rows(db, "repo.pages", team=team.id), conventions.current(db, team.id)
    pages = [each for each in stored if each["type"] != "redirect"]
    ingests, passes = (rows(db, each, team=team.id, limit=contents.LOG_SIZE) for each in ("repo.log", "repo.passes"))
    fixed = {
        **schema.files,
        "log.md": contents.log(ingests, passes),
        **contents.index(team.name, pages, schema),
    }
    wanted = {_file(page["slug"]): page for page in stored}
    with git.opened(path) as repo:
        _warn_of(repo.keep_edits({*wanted, *fixed}), path, progress)
        run(db, "erasure.date_exposures", team=team.id, parent=repo.head())
        present = repo.files()
        slugs = [page["slug"] for name, page in wanted.items() if present.get(name) != page["git_hash"]]
        written = {_file(r["slug"]): r["markdown"] for r in rows(db, "repo.markdown", team=team.id, slugs=slugs)}
        added = len(written.keys() - present.keys())
        written |= {name: text for name, text in fixed.items() if present.get(name) != git.blob_hash(text)}
        ours = {name for name in present if name.startswith(("pages/", "index/", "templates/"))}
        deleted = sorted(ours - wanted.keys() - fixed.keys())
        if not written and not deleted:
            return Published(team=team.name, path=path, pages=len(pages))
        changed, removed = len(slugs) - added, sum(name.startswith("pages/") for name in deleted)
        _warn_of(repo.keep_commits(), path, progress)
        # No titles here: a message cannot be retracted.
        repo.commit(written, deleted, f"Compile: {added} added, {changed} changed, {removed} removed\n")
        commit = repo.head()[:7]
    return Published(
        team=team.name, path=path, pages=len(pages), added=added, changed=changed, removed=removed, commit=commit
    )


def _warn_of(branch: str | None, path: Path, progress: Progress) -> None:
    if branch:
        progress.announce(f"Warning: hand edits in {path} are compiled over, and kept on the branch {branch}.")
        progress.announce("To change a page, change its source. For AGENTS.md and templates, see `bible schema`.")


def _file(slug: str) -> str:
    return f"pages/{slug}.md"
