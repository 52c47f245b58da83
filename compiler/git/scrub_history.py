"""Decides which file versions and messages must leave a repo's history, and removes them."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Set
from itertools import chain

from compiler.git import repository
from compiler.git.rewrite_history import STASH, RepoHistory
from schema.api.erasure import Rewrite
from schema.logs import Loggable
from store.db import Connection
from store.git import file_versions
from store.git.file_versions import FileVersion
from store.sources.sources import Team
from text import overlap
from text.overlap import Phrase
from text.plurals import counted

_SERVER_LINK = re.compile(rb"(?<!\\)\[((?:\\.|[^\\\[\]\n])*)\]\(file:[^\s()]*\)")
_NO_MESSAGE = b"This message was removed, as it held withdrawn text.\n"


def has_sources(path: str) -> bool:
    """Whether a file of that name is compiled from items."""
    return path.startswith(("pages/", "index/")) or path in ("index.md", "log.md")


def without_server_paths(content: bytes) -> bytes:
    """Footnotes once linked to local files by their place on the server."""
    return _SERVER_LINK.sub(rb"\1", content) if b"](file:" in content else content


def scrub(db: Connection, team: Team, repo: repository.Repo) -> Rewrite:
    """Keeps the compiled file versions that are recorded, and the hand edits that repeat no removed version."""
    repo.keep_edits(())
    history, recorded = RepoHistory(repo), file_versions.recorded(db, team.id)
    every = {version for commit in history.commits.values() for version in commit.versions}
    ours = {version for commit in history.commits.values() if commit.is_compiled for version in commit.versions}
    unrecorded = {blob for _, blob in every - recorded}
    replaced = {blob: new for blob, _, old in repo.objects(unrecorded) if (new := without_server_paths(old)) != old}
    renamed = {blob: repository.blob_hash(content) for blob, content in replaced.items()}
    kept = {version for version in every if (version.path, renamed.get(version.blob, version.blob)) in recorded}
    kept |= {version for version in ours if version.path == "AGENTS.md" or version.path.startswith("templates/")}
    gone = {version for version in ours - kept if has_sources(version.path)}
    gone |= file_versions.recorded(db, team.id, withdrawn=True)

    by_hand = {version: overlap.pieces(_lines(repo, [version])) for version in every - kept - gone}
    messages = {commit.message for commit in history.commits.values() if not commit.is_compiled}
    messages |= {tag.partition(b"\n\n")[2] for tag in history.tags.values()}
    worded = {message: overlap.pieces(message.decode(errors="replace").splitlines()) for message in messages}
    edited = {version.path for version in by_hand}
    staying = [version for version in kept if version.path in edited]
    staying += kept.intersection(repo.files().items())
    withdrawn = _only_in(repo, gone, staying, set[Phrase]().union(*by_hand.values(), *worded.values()))
    lost = {version for version, pieces in by_hand.items() if pieces & withdrawn}

    dropped = (gone & every) | lost
    needed = {blob for _, blob in every - dropped}
    commits, deleted = history.rewrite(
        dropped,
        {blob: content for blob, content in replaced.items() if blob in needed},
        lambda message: _NO_MESSAGE if withdrawn.intersection(worded.get(message, ())) else message,
    )
    return Rewrite(
        team=team.name, commits=commits, versions=len(dropped), refs=deleted, hand_edits=_holders(history, lost)
    )


def report(done: Rewrite, place: object, tell: Callable[[str], None]) -> None:
    if done.versions:
        tell(Loggable("Removed %s of files from the history of %s.", counted(done.versions, "version"), place))
    if done.hand_edits or done.refs:
        tell(
            Loggable(
                "Warning: in %s, files that were changed by hand held withdrawn text, and were removed from %s.",
                place,
                ", ".join([*done.hand_edits, *done.refs]),
            )
        )


def _lines(repo: repository.Repo, some: Collection[FileVersion]) -> Iterator[str]:
    """Their paths and their lines, each once: one log differs little from the next."""
    seen: set[bytes] = set()
    contents = (without_server_paths(content) for _, _, content in repo.objects({blob for _, blob in some}))
    for content in chain((os.fsencode(path) for path, _ in some), contents):
        fresh = set(content.splitlines()) - seen
        seen |= fresh
        yield from (line.decode(errors="replace") for line in fresh)


def _only_in(
    repo: repository.Repo, gone: Set[FileVersion], staying: Collection[FileVersion], among: set[Phrase]
) -> set[Phrase]:
    """Those of these pieces of text that leave the repo with the versions that go."""

    def found(wanted: set[Phrase], lines: Iterable[str]) -> set[Phrase]:
        return {piece for line in lines for piece in overlap.pieces([line]) & wanted} if wanted else set()

    shared = set(filter(overlap.is_distinctive, found(among, _lines(repo, gone))))
    return shared - found(shared, _lines(repo, staying))


def _holders(history: RepoHistory, lost: Set[FileVersion]) -> list[str]:
    """The branches, tags and stashes whose own commits wrote any of these."""
    losing: set[str] = set()
    for commit in history.commits.values():
        if not lost.isdisjoint(commit.written) or (not commit.is_compiled and losing.intersection(commit.parents)):
            losing.add(commit.id)
    tips = [*history.refs.items(), *((STASH, at) for at in history.stashes)]
    names = sorted({name for name, at in tips if history.peeled(at) in losing})
    return names or ([repository.BRANCH] if lost else [])
