"""Brings a team's repo up to date, rendering only the pages that a change can reach."""

from dataclasses import dataclass, replace
from pathlib import Path

from compiler import contents, git, reconcile
from compiler.pages import Page
from compiler.place import Catalog
from compiler.render import render
from compiler.words import shorten
from compiler.write import write
from schema.progress import Progress
from store import access
from store.queries import Connection, column, rows, run
from store.sources import Team
from store.wiki import View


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


def publish(db: Connection, team: Team, path: Path, progress: Progress) -> Published:
    with db.transaction():
        narrowed = access.refresh_team_view(db, team.id, team.members)
    with db.transaction():
        if stale := column(db, "repo.take_stale", team=team.id):
            _render_stale(db, team, stale, progress)
    return replace(_commit(db, team, path, progress), narrowed=narrowed)


def _render_stale(db: Connection, team: Team, stale: list[str], progress: Progress) -> None:
    catalog = Catalog(View(db=db, reader=access.Reader(whole_team=team.id), team=team.id))
    keys = {head.key for head in catalog.reached(stale)}
    keys |= {row["key"] for row in rows(db, "repo.reached_by", team=team.id, keys=stale)}
    # A page that came, went or was renamed also changes the pages that link to it,
    # and a statement changes the pages that it repeats or disputes.
    before = {(r["slug"], r["title"], frozenset(r["keys"])) for r in rows(db, "repo.named", team=team.id, keys=[*keys])}
    after = {(head.slug, head.title, head.keys) for head in catalog.named(keys)}
    moved = {key for _, _, reaching in before ^ after for key in reaching}
    keys.update(column(db, "repo.consulting", team=team.id, keys=[*moved, *filter(reconcile.is_echo, stale)]))
    run(db, "repo.drop_pages", team=team.id, keys=[*keys])
    for head in progress.track(catalog.named(keys), f"Writing {team.name}"):
        _store(db, team, write(catalog, head))


def _store(db: Connection, team: Team, page: Page) -> None:
    head, markdown = page.head, render(page).markdown
    run(
        db,
        "repo.add_page",
        team=team.id,
        slug=head.slug,
        key=head.key,
        title=head.title,
        type=head.type,
        summary=_one_line(page),
        keys=sorted(head.keys),
        consulted=sorted(page.targets),
        markdown=markdown,
        git_hash=git.blob_hash(markdown),
    )


def _one_line(page: Page) -> str:
    claim = page.summary.claim
    text = " ".join(claim.text.split())
    line = shorten(text, 160) + ("…" if len(text) > 160 else "")
    source = claim.evidence.source
    return f"“{line}” ({source.author or source.title}, {source.dated})" if source.kind == "message" else line


def _commit(db: Connection, team: Team, path: Path, progress: Progress) -> Published:
    pages = rows(db, "repo.pages", team=team.id)
    fixed = {
        "AGENTS.md": contents.conventions(),
        "log.md": contents.log(rows(db, "repo.log", team=team.id, limit=contents.LOG_SIZE)),
        **contents.index(team.name, pages),
    }
    wanted = {_file(page["slug"]): page for page in pages}
    with git.opened(path) as repo:
        if repo.stash_edits():
            progress.announce(f"Hand edits in {path} were set aside. `git stash list` there shows them.")
        present = repo.files()
        slugs = [page["slug"] for name, page in wanted.items() if present.get(name) != page["git_hash"]]
        written = {_file(r["slug"]): r["markdown"] for r in rows(db, "repo.markdown", team=team.id, slugs=slugs)}
        added = len(written.keys() - present.keys())
        written |= {name: text for name, text in fixed.items() if present.get(name) != git.blob_hash(text)}
        ours = {name for name in present if name.startswith(("pages/", "index/"))}
        deleted = sorted(ours - wanted.keys() - fixed.keys())
        if not written and not deleted:
            return Published(team=team.name, path=path, pages=len(pages))
        changed, removed = len(slugs) - added, sum(name.startswith("pages/") for name in deleted)
        if not repo.head_is_ours():
            progress.announce(f"Commit {repo.head()[:7]} in {path} was made by hand. Its pages are compiled over.")
        # No titles here: a message cannot be retracted.
        repo.commit(written, deleted, f"Compile: {added} added, {changed} changed, {removed} removed\n")
        commit = repo.head()[:7]
    return Published(
        team=team.name, path=path, pages=len(pages), added=added, changed=changed, removed=removed, commit=commit
    )


def _file(slug: str) -> str:
    return f"pages/{slug}.md"
