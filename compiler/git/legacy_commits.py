"""Works out what the commits of version 0.1.0, which recorded nothing, were made from.

Footnotes name their items, a link or a line of the index rests on the page that it leads to, and the log names paths
and channels. A version with a part that cannot be traced gets no record, and so leaves the history.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from urllib.parse import unquote

import yaml

from compiler.git import repository
from compiler.git.rewrite_history import RepoHistory
from compiler.git.scrub_history import has_sources, without_server_paths
from compiler.render.page_revisions import PAGE_LINK
from store.db import Connection
from store.git import file_versions
from store.git.file_versions import FileInputs, FileVersion
from text.markup import escape

_FOOTNOTE = re.compile(r'^\[\^\d+\]: (".*)$', re.MULTILINE)
_ADDRESS = re.compile(r".*(?<!\\)\]\(([^\s()]*?)(?:#page=\d+)?\)")
_LOGGED = re.compile(r"^## \[.*\] ingest \| (.*)\n\n(?:Revision \d+ of (.*)\.$)?", re.MULTILINE)
_ALIASES = re.compile(r"^aliases:\n(?:- .*\n)+", re.MULTILINE)
# Stands among a version's revisions for a source that cannot be found.
UNKNOWN = 0


@dataclass(frozen=True)
class _PageSources:
    cited: set[int]
    named_by: set[int]


class _Tracer:
    def __init__(self, db: Connection, team: int) -> None:
        self._db = db
        self._by_url: dict[str, set[int]] = defaultdict(set)
        self._by_label: dict[str, set[int]] = defaultdict(set)  # as a footnote with no link, or the log, names them
        self._headings: dict[int, str] = {}
        self._erased: set[int] = set()  # nothing tells what these were called
        self._name_sources: dict[str, int | None] = {}
        self._answers = file_versions.revisions_of_answers(db, team)
        for revision in file_versions.exposed(db, team):
            if revision.erased:
                self._erased.add(revision.id)
                continue
            self._by_url[unquote(revision.url)].add(revision.id)
            self._headings[revision.id] = f"\n# {escape(revision.title)}\n"
            if revision.kind == "file":
                self._by_label[escape(revision.path)].add(revision.id)
                continue
            channel = f"#{revision.path}"
            self._by_label[escape(channel)] = {revision.id}  # the log has only its name, so one message is enough
            label = ", ".join(filter(None, (channel, revision.author, revision.day)))
            self._by_label[escape(label)].add(revision.id)

    def page(self, path: str, text: str) -> _PageSources:
        cited = {revision for footnote in _FOOTNOTE.findall(text) for revision in self._cited(footnote)}
        for answer in file_versions.answers_in(path):
            cited.update(self._answers.get(answer, [UNKNOWN]))
        named_by = {revision for revision in cited if self._headings.get(revision, "\0") in text}
        return _PageSources(cited, named_by or cited)

    def _cited(self, footnote: str) -> set[int]:
        if (link := _ADDRESS.match(footnote)) and (found := self._by_url.get(unquote(link[1]))):
            return found
        tails = (footnote[quote.end() :] for quote in re.finditer(r'"( …)? ', footnote))
        labels = (re.split(r" · \*\*| › |, page \d", tail)[0] for tail in tails)
        found = {revision for label in labels for revision in self._by_label.get(label, ())}
        return found | self._erased if found else {UNKNOWN}

    def aliases(self, text: str, cited: set[int]) -> set[int]:
        """A page's other names may come from a source that it does not quote, such as a redirect."""
        front, _, body = text.partition("\n---\n")
        listed = _ALIASES.search(front + "\n")
        found: set[int] = set()
        for name in map(str, yaml.safe_load(listed[0])["aliases"] if listed else ()):
            if name.casefold() in body.casefold():
                continue
            if not file_versions.revision_with_name(self._db, name, list(cited)):
                if name not in self._name_sources:
                    self._name_sources[name] = file_versions.revision_with_name(self._db, name, list(self._headings))
                found |= {source} if (source := self._name_sources[name]) else self._erased
        return found

    def log(self, text: str) -> set[int]:
        labels = (path or title for title, path in _LOGGED.findall(text))
        return self._erased.union(*(self._by_label.get(label, {UNKNOWN}) for label in labels))


def record(db: Connection, team: int, repo: repository.Repo) -> None:
    """Records the sources of every file version in the repo that can be traced."""
    tracer, known = _Tracer(db, team), file_versions.recorded(db, team)
    pages: dict[str, _PageSources] = {}
    for commit in RepoHistory(repo).commits.values():
        written = [version for version in commit.versions if commit.is_compiled and has_sources(version.path)]
        contents = {blob: content for blob, _, content in repo.objects({blob for _, blob in written})}
        texts = {version: contents[version.blob].decode(errors="replace") for version in written}
        pages |= {path: tracer.page(path, text) for (path, _), text in texts.items() if path.startswith("pages/")}
        made = {}
        for (path, blob), text in texts.items():
            unknown = _PageSources({UNKNOWN}, {UNKNOWN})
            linked = [pages.get(f"pages/{slug}.md", unknown) for slug in PAGE_LINK.findall(text) if slug != "AGENTS"]
            if path == "log.md":
                revisions = tracer.log(text)
            elif path.startswith("pages/") and pages[path].cited:
                cited = pages[path].cited
                revisions = cited.union(tracer.aliases(text, cited), *(page.named_by for page in linked))
            else:  # the index, or the redirect that a merged page leaves
                revisions = set[int]().union(*(page.cited for page in linked))
            version = FileVersion(path, repository.blob_hash(without_server_paths(contents[blob])))
            if UNKNOWN not in revisions and version not in known:
                made[version] = FileInputs(
                    revisions=revisions, answers=file_versions.answers_in(path if path in pages else text)
                )
        file_versions.record(db, team, made)
