"""The files that a team's repo should hold, and how a commit differs from them."""

from collections.abc import Mapping

from compiler.git import repository
from compiler.git.index_files import IndexFiles
from compiler.render import log_markdown
from compiler.render.area_markdown import FRONT_PAGE
from store.db import Connection
from store.git import stored_pages, touched_pages
from store.git.file_versions import FileInputs, FileVersion, answers_in
from store.sources.sources import Team
from store.wiki import conventions

# With more changed pages than this, comparing all of them is as quick as naming them to git.
MAX_NAMED = 100


def is_page(name: str) -> bool:
    return name.startswith("pages/")


class FileTree:
    def __init__(self, db: Connection, team: Team, repo: repository.Repo) -> None:
        """If the repo is at the commit that was last written, only what has changed since is compared with it."""
        self._db, self._team = db, team.id
        schema, changed = conventions.current(db, team.id), stored_pages.changed(db, team.id)
        # What each new or rendered-again file was made from. It must be stored before the file is committed.
        self.inputs = {
            FileVersion(path, page.git_hash): FileInputs(revisions=page.revisions, answers=answers_in(path))
            for page in stored_pages.changed_versions(db, team.id)
            for path in [_file(page.slug)]
        }
        self._index, self.pages = IndexFiles(db, team, schema), stored_pages.count(db, team.id)
        ingests = stored_pages.logged_ingests(db, team.id, log_markdown.LOG_SIZE)
        live = (entry.last for entry in ingests if entry.live)
        touched = touched_pages.of_ingests(db, team.id, live, log_markdown.MAX_PAGES)
        log = log_markdown.log(ingests, stored_pages.logged_lint_passes(db, team.id, log_markdown.LOG_SIZE), touched)
        logged = [revision for entry in ingests for revision in entry.sources]
        logged += [revision for pages in touched.values() for page in pages for revision in page.revisions]
        self.inputs[FileVersion("log.md", repository.blob_hash(log))] = FileInputs(revisions=logged)
        self._fixed = {**schema.files, "log.md": log, FRONT_PAGE: self._index_file(FRONT_PAGE)}

        known = repo.head() and repo.head() == stored_pages.last_commit(db, team.id) and len(changed) <= MAX_NAMED
        slugs = changed if known else None
        # The files and folders that may differ. None: all.
        self.to_compare = None if slugs is None else [*map(_file, slugs), *self._fixed, "index", "templates"]
        self._areas, self._unchanged_areas = (
            self._index.since_last_commit(repo.files(["index"])) if known else (self._index.all(), set())
        )
        self._pages = {_file(slug): (slug, blob) for slug, blob in stored_pages.git_hashes(db, team.id, slugs).items()}

    def __contains__(self, name: object) -> bool:
        """Whether a file belongs in the repo. It is meaningful only for those in `to_compare`."""
        return any(name in files for files in (self._pages, self._fixed, self._areas, self._unchanged_areas))

    def written(self, present: Mapping[str, str]) -> dict[str, str]:
        """The files that differ from these hashes, with their texts."""
        slugs = [slug for name, (slug, blob) in self._pages.items() if present.get(name) != blob]
        stored = stored_pages.markdown(self._db, self._team, slugs)
        others = self._fixed | {name: self._index_file(name) for name in self._areas}
        differing = {name: text for name, text in others.items() if present.get(name) != repository.blob_hash(text)}
        return {_file(slug): markdown for slug, markdown in stored.items()} | differing

    def deleted(self, present: Mapping[str, str]) -> list[str]:
        compiled = tuple(f"{folder}/" for folder in repository.FOLDERS)
        return sorted(name for name in present if name.startswith(compiled) and name not in self)

    def _index_file(self, path: str) -> str:
        """Renders a file of the index, and records what it was made from."""
        text, inputs = self._index.render(path)
        self.inputs[FileVersion(path, repository.blob_hash(text))] = inputs
        return text


def _file(slug: str) -> str:
    return f"pages/{slug}.md"
