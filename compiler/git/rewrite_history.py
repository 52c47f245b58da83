"""Reads a repo's whole history, and writes it again with some files and messages replaced.

Dates, authors and parents stay, and a commit that nothing changes keeps its id. So two copies that are rewritten
alike end up alike. Each step can be repeated after a crash.
"""

import os
import re
from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import dataclass

from compiler.git import repository
from store.git.file_versions import FileVersion

STASH, _SCRATCH, _SUBMODULE = "refs/stash", "refs/bible/rewrite", "160000"
# What git, or a git that was killed, leaves beside the objects: each may name an old commit, or quote one.
_NOTES = ["*_HEAD", "AUTO_MERGE", "*MSG", "logs/**/*", "rebase-*/**/*", "rr-cache/**/*"]
_LEFTOVERS = [*_NOTES, *(f"worktrees/*/{name}" for name in (*_NOTES, "index")), "gc.pid", "fast_import_crash_*"]
_LEFTOVERS += ["objects/pack/.tmp-*", "objects/pack/*.keep", "lost-found/**/*"]
_SIGNATURE = re.compile(rb"^-----BEGIN [A-Z ]*SIGNATURE-----.*", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True, kw_only=True)
class Commit:
    id: str
    parents: list[str]
    signers: bytes  # its author and committer lines
    message: bytes
    written: dict[FileVersion, str]  # with their modes; as against its first parent
    deleted: list[str]

    @property
    def is_compiled(self) -> bool:
        return f"\ncommitter {repository.NAME} <".encode() in self.signers and self.message.startswith(b"Compile")

    @property
    def versions(self) -> list[FileVersion]:
        return [version for version, mode in self.written.items() if mode != _SUBMODULE]


class RepoHistory:
    def __init__(self, repo: repository.Repo) -> None:
        self._repo, self._dot_git = repo, repo.path / ".git"
        self._stash_log = self._dot_git / "logs" / STASH
        self.refs = repo.refs()
        for head in self._dot_git.glob("worktrees/*/HEAD"):
            if not (at := head.read_text().strip()).startswith("ref:"):
                self.refs[head.relative_to(self._dot_git).as_posix()] = at
        stashed = self._stash_log.read_bytes().splitlines() if self._stash_log.exists() else []
        # The stash is a log of one ref, oldest first: each line has two ids, then who and when, then a message.
        self.stashes = {line[41:81].decode(): line[82:].partition(b"\t")[0] for line in stashed}
        self.tags: dict[str, bytes] = {}
        named = set(self.refs.values())
        while found := {at: body for at, kind, body in repo.objects(named - self.tags.keys()) if kind == "tag"}:
            self.tags |= found
            named = set(map(_tagged, found.values()))
        self.commits = {commit.id: commit for commit in self._read()}  # parents first

    def peeled(self, at: str) -> str:
        return self.peeled(_tagged(self.tags[at])) if at in self.tags else at

    def _read(self) -> Iterator[Commit]:
        tips = "".join(f"{at}\n" for at in [*self.refs.values(), *self.stashes]).encode()
        listed = self._repo.run("rev-list", "--topo-order", "--reverse", "--parents", "--stdin", stdin=tips)
        parents = {at: rest for at, *rest in map(str.split, listed.decode().splitlines())}
        pairs = "".join(" ".join([at, *rest[:1]]) + "\n" for at, rest in parents.items()).encode()
        fields = iter(self._repo.run("diff-tree", "--stdin", "--root", "-r", "-z", stdin=pairs).split(b"\0")[:-1])
        changes: dict[str, list[tuple[str, str, str]]] = {at: [] for at in parents}
        for field in map(bytes.decode, fields):
            if not field.startswith(":"):
                own = changes[field]
                continue
            _, mode, _, blob, _ = field.split()
            own.append((os.fsdecode(next(fields)), mode, blob))
        for at, _, body in self._repo.objects(parents):
            headers, _, message = body.partition(b"\n\n")
            yield Commit(
                id=at,
                parents=parents[at],
                signers=b"\n".join(
                    line for line in headers.split(b"\n") if line.startswith((b"author ", b"committer "))
                ),
                message=message,
                written={FileVersion(path, blob): mode for path, mode, blob in changes[at] if int(mode)},
                deleted=[path for path, mode, _ in changes[at] if not int(mode)],
            )

    def rewrite(
        self, dropped: Container[FileVersion], replaced: Mapping[str, bytes], reword: Callable[[bytes], bytes]
    ) -> tuple[int, list[str]]:
        """`replaced` has new contents for blobs. Returns how many commits changed, and the refs that were deleted."""
        new = self._import(dropped, replaced, reword)
        moved = {name: self._moved(at, new, reword) for name, at in self.refs.items()}
        # A tag may also name a tree or a file, which has no history to filter.
        odd = {name: self.peeled(at) for name, at in self.refs.items() if self.peeled(at) not in self.commits}
        gone = {version.blob for commit in self.commits.values() for version in commit.versions if version in dropped}
        gone.update(replaced)
        deleted = [name for name, at in odd.items() if gone & self._objects_in(at)]
        commands = [f"delete {name}\n" if name in deleted else f"update {name} {at}\n" for name, at in moved.items()]
        with self._repo.moving_refs():
            self._repo.run("update-ref", "--no-deref", "--stdin", stdin=os.fsencode("".join(commands)))
            self._write_stashes(new, reword)
        for leftover in [path for pattern in _LEFTOVERS for path in self._dot_git.glob(pattern)]:
            if leftover.is_file() and leftover != self._stash_log:
                leftover.unlink()
        self._repo.run(*repository.PRUNE)
        return len(new), deleted

    def _import(
        self, dropped: Container[FileVersion], replaced: Mapping[str, bytes], reword: Callable[[bytes], bytes]
    ) -> dict[str, str]:
        """The new id of each commit that changes. No ref leads to them yet."""
        stream = [b"blob\n" + repository.data(content) for content in replaced.values()]
        blobs = {blob: repository.blob_hash(content) for blob, content in replaced.items()}
        marks: dict[str, str] = {}
        for commit in self.commits.values():
            message = reword(commit.message)
            altered = any(version in dropped or version.blob in blobs for version in commit.written)
            if not altered and message == commit.message and marks.keys().isdisjoint(commit.parents):
                continue
            marks[commit.id] = mark = f":{len(marks) + 1}"
            lines = [f"{'merge' if at else 'from'} {marks.get(p, p)}" for at, p in enumerate(commit.parents)]
            lines += [f"D {_quoted(path)}" for path in commit.deleted]
            lines += [
                f"D {_quoted(version.path)}"
                if version in dropped
                else f"M {mode} {blobs.get(version.blob, version.blob)} {_quoted(version.path)}"
                for version, mode in commit.written.items()
            ]
            opening = "" if commit.parents else f"reset {_SCRATCH}\n"
            stream += [
                f"{opening}commit {_SCRATCH}\nmark {mark}\n".encode(),
                commit.signers,
                b"\n",
                repository.data(message),
            ]
            stream += ["".join(f"{line}\n" for line in [*lines, "", f"get-mark {mark}"]).encode()]
        stream += [f"reset {_SCRATCH}\nfrom {'0' * 40}\n\ndone\n".encode()]
        ids = self._repo.run("fast-import", "--quiet", "--done", "--date-format=raw-permissive", stdin=b"".join(stream))
        return dict(zip(marks, ids.decode().split(), strict=True))

    def _moved(self, at: str, new: Mapping[str, str], reword: Callable[[bytes], bytes]) -> str:
        if at not in self.tags:
            return new.get(at, at)
        headers, _, message = self.tags[at].partition(b"\n\n")
        target = self._moved(_tagged(headers), new, reword)
        if (target, reword(message)) == (_tagged(headers), message):
            return at
        body = b"object %b%b\n\n%b" % (target.encode(), headers[47:], _SIGNATURE.sub(b"", reword(message)))
        return self._repo.run("hash-object", "-t", "tag", "-w", "--stdin", stdin=body).decode().strip()

    def _objects_in(self, at: str) -> set[str]:
        return set(self._repo.run("rev-list", "--objects", "--no-object-names", at).decode().split())

    def _write_stashes(self, new: Mapping[str, str], reword: Callable[[bytes], bytes]) -> None:
        if not self.stashes:
            return
        entries: dict[str, bytes] = {}
        for at, signer in self.stashes.items():
            entries.setdefault(new.get(at, at), signer + b"\t" + reword(self.commits[at].message).partition(b"\n")[0])
        steps = zip(["0" * 40, *entries], entries, strict=False)
        draft = self._dot_git / "bible-stash"
        draft.write_bytes(b"".join(f"{before} {at} ".encode() + entries[at] + b"\n" for before, at in steps))
        draft.replace(self._stash_log)


def _tagged(tag: bytes) -> str:
    return tag[7:47].decode()


def _quoted(path: str) -> str:
    plain = (chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:03o}" for byte in os.fsencode(path))
    return f'"{"".join(plain)}"'
