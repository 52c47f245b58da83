"""The files that a team's repo should hold, and how a commit differs from them."""

from collections.abc import Mapping, Sequence

from compiler.git import repository
from compiler.render import index_and_log
from store.db import Connection
from store.git import stored_pages
from store.git.file_versions import FileInputs, FileVersion, answers_in
from store.git.stored_pages import ListedPage
from store.sources.sources import Team
from store.wiki import conventions

# With more changed pages than this, comparing all of them is as quick as naming them to git.
MAX_NAMED = 100


def is_page(name: str) -> bool:
    return name.startswith("pages/")


class FileTree:
    def __init__(self, db: Connection, team: Team, head: str) -> None:
        """If `head` is the commit that was last written, only what has changed since is compared with it."""
        self._db, self._team = db, team.id
        schema, changed = conventions.current(db, team.id), stored_pages.changed(db, team.id)
        self._listings: list[ListedPage] = []
        # What each new or rendered-again file was made from. It must be stored before the file is committed.
        self.inputs = {
            FileVersion(path, page.git_hash): FileInputs(revisions=page.revisions, answers=answers_in(path))
            for page in stored_pages.changed_versions(db, team.id)
            for path in [_file(page.slug)]
        }
        self._index = index_and_log.WikiIndex(stored_pages.count_by_initial(db, team.id), self._listed, schema)
        self.pages = self._index.size
        ingests = stored_pages.logged_ingests(db, team.id, index_and_log.LOG_SIZE)
        log = index_and_log.log(ingests, stored_pages.logged_lint_passes(db, team.id, index_and_log.LOG_SIZE))
        logged = [revision for entry in ingests for revision in entry.sources]
        self.inputs[FileVersion("log.md", repository.blob_hash(log))] = FileInputs(revisions=logged)
        self._fixed = {**schema.files, "log.md": log, "index.md": self._noted("index.md", self._index.top(team.name))}

        known = head and head == stored_pages.last_commit(db, team.id) and len(changed) <= MAX_NAMED
        slugs = [page.slug for page in changed] if known else None
        # The files and folders that may differ. None: all.
        self.to_compare = None if slugs is None else [*map(_file, slugs), *self._fixed, "index", "templates"]
        self._parts = {self._index.path_of(page.type, page.slug) for page in changed} if known else self._index.parts
        self._pages = {_file(slug): (slug, blob) for slug, blob in stored_pages.git_hashes(db, team.id, slugs).items()}

    def __contains__(self, name: object) -> bool:
        """Whether a file belongs in the repo. It is meaningful only for those in `to_compare`."""
        return name in self._pages or name in self._fixed or name in self._index.parts

    def written(self, present: Mapping[str, str]) -> dict[str, str]:
        """The files that differ from these hashes, with their texts."""
        slugs = [slug for name, (slug, blob) in self._pages.items() if present.get(name) != blob]
        stored = stored_pages.markdown(self._db, self._team, slugs)
        parts = (name for name in self._index.parts if name in self._parts or name not in present)
        others = self._fixed | {name: self._noted(name, self._index.part(name)) for name in parts}
        differing = {name: text for name, text in others.items() if present.get(name) != repository.blob_hash(text)}
        return {_file(slug): markdown for slug, markdown in stored.items()} | differing

    def deleted(self, present: Mapping[str, str]) -> list[str]:
        compiled = tuple(f"{folder}/" for folder in repository.FOLDERS)
        return sorted(name for name in present if name.startswith(compiled) and name not in self)

    def _listed(self, page_type: str, initials: list[str]) -> Sequence[ListedPage]:
        listed = stored_pages.with_initials(self._db, self._team, page_type, initials)
        self._listings += listed
        return listed

    def _noted(self, path: str, index: str) -> str:
        """Records that a file of the index was made from the pages that were listed for it."""
        revisions = [revision for page in self._listings for revision in page.summary_revisions]
        answers = [answer for page in self._listings for answer in answers_in(_file(page.slug))]
        self.inputs[FileVersion(path, repository.blob_hash(index))] = FileInputs(revisions=revisions, answers=answers)
        self._listings = []
        return index


def _file(slug: str) -> str:
    return f"pages/{slug}.md"
