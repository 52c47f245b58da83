"""Runs git on a team's repo. Each operation recovers from a crash in the one before."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import time
from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import IO, Any

from schema.errors import BibleError

BRANCH = "refs/heads/main"
FOLDERS = ("pages", "index", "templates")  # all that lies in them is compiled
NAME, EMAIL = "Company Bible", "bible@localhost"
PRUNE = ("gc", "--quiet", "--prune=now")
OBJECTS_AT_ONCE = 500


def blob_hash(content: str | bytes) -> str:
    raw = content.encode() if isinstance(content, str) else content
    return hashlib.sha1(b"blob %d\0%b" % (len(raw), raw), usedforsecurity=False).hexdigest()


def command(*arguments: str) -> list[str]:
    options = [f"user.name={NAME}", f"user.email={EMAIL}", f"core.hooksPath={os.devnull}", "gc.auto=0"]
    options += ["core.compression=1"]  # each commit compresses the whole list of pages
    options += ["gc.reflogExpire=never", "gc.reflogExpireUnreachable=never"]  # stashes are a reflog
    return ["git", *(part for option in options for part in ("-c", option)), *arguments]


def environment() -> dict[str, str]:
    """The operator's own git settings, hooks and GIT_DIR must not reach these repos."""
    return {"PATH": os.environ.get("PATH", os.defpath), "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.devnull}


def exists(path: Path) -> bool:
    return (path / ".git").exists()


class Repo:
    def __init__(self, path: Path, lock: int) -> None:
        self.path, self._lock = path, lock
        self._unfinished, self._mark = path / ".git" / "bible-checkout", path / ".git" / "bible-rewritten"

    def prepare(self) -> None:
        dot_git = self.path / ".git"
        if not dot_git.exists():
            draft = self.path / ".git-draft"
            shutil.rmtree(draft, ignore_errors=True)
            self.run("init", "--quiet", "--template=", "--initial-branch=main", "--object-format=sha1", str(draft))
            (draft / ".git").rename(dot_git)
            draft.rmdir()
        if self._unfinished.exists():
            # The last run died in a commit, and we hold the lock that its git would still hold.
            for stale in [*dot_git.glob("*.lock"), *dot_git.glob("refs/**/*.lock")]:
                stale.unlink()
            self._check_out()

    def has_had(self, rewrite: str) -> bool:
        """Whether this copy's history is free of what that rewrite, and those before it, took."""
        return rewrite in (self._mark.read_text().split() if self._mark.exists() else ["never"])

    def mark(self, rewrite: str) -> None:
        """Records the last rewrite that this copy has had."""
        draft = self._mark.with_suffix(".draft")
        draft.write_text(rewrite)
        draft.replace(self._mark)

    def has(self, commit: str) -> bool:
        return not self.run("cat-file", "--batch-check", stdin=f"{commit}\n".encode()).endswith(b"missing\n")

    def descends_from(self, commit: str) -> bool:
        return bool(self.head()) and self.has(commit) and not self.run("rev-list", "-1", commit, f"^{BRANCH}")

    def go_on_from(self, commit: str) -> None:
        with self.moving_refs():
            self.run("update-ref", BRANCH, commit)

    def refs(self) -> dict[str, str]:
        """The target of each ref, leaving out symbolic refs."""
        listed = os.fsdecode(self.run("for-each-ref", "--format=%(refname) %(objectname) %(symref)")).split("\n")[:-1]
        return {name: at for name, at, symbolic in (line.split(" ") for line in listed) if not symbolic}

    def write_pack(self, commits: Iterable[str], file: IO[bytes]) -> None:
        wanted = "".join(f"{commit}\n" for commit in commits).encode()
        self.run("pack-objects", "--quiet", "--revs", "--stdout", stdin=wanted, stdout=file)

    def read_pack(self, file: IO[bytes], refs: Mapping[str, str]) -> None:
        self._unfinished.touch()
        self.run("index-pack", "--stdin", stdin=file)
        self.run("update-ref", "--stdin", stdin="".join(f"update {name} {at}\n" for name, at in refs.items()).encode())
        self._check_out()

    def files(self, among: Collection[str] | None = None) -> dict[str, str]:
        """The blob hash of each file on the branch, or of those at or below some paths."""
        listing = self.run("ls-tree", "-r", "-z", BRANCH, "--", *among or ()) if self.head() else b""
        entries = os.fsdecode(listing).split("\0")[:-1]
        return {name: about[-40:] for about, _, name in (entry.partition("\t") for entry in entries)}

    def head(self) -> str:
        return self._tip[0]

    @cached_property
    def _tip(self) -> tuple[str, str]:
        """The last commit and its committer, until `_check_out` follows the branch."""
        found = self.run("for-each-ref", "--format=%(objectname) %(committername)", BRANCH).decode().strip()
        commit, _, committer = found.partition(" ")
        return commit, committer

    def edited(self) -> int:
        """How many tracked files differ from the last commit."""
        return sum(state != b"??" for state in self._states().values())

    def _states(self) -> dict[str, bytes]:
        listing = self.run(
            "--no-optional-locks", "status", "--porcelain", "-z", "--untracked-files=all", "--no-renames"
        )
        return {os.fsdecode(entry[3:]): entry[:2] for entry in listing.split(b"\0")[:-1]}

    def keep_edits(self, coming: Container[str]) -> str | None:
        """Moves uncommitted edits to a branch, and returns its name. Untracked files count if one is `coming` there."""
        if not self.head():
            return None
        states = self._states()
        in_the_way = [path for path, state in states.items() if state == b"??" and path in coming]
        if not in_the_way and set(states.values()) <= {b"??"}:
            return None
        self.run("add", "--update")
        self.run("update-index", "--add", "--", *in_the_way)
        tree = self.run("write-tree").decode().strip()
        branch = self._branch(self.run("commit-tree", tree, "-p", "HEAD", "-m", "Edits made by hand").decode().strip())
        self._unfinished.touch()
        self._check_out()
        return branch

    def keep_commits(self) -> str | None:
        """If the last commit was made by hand, gives it a branch, and returns its name."""
        return None if self._tip[1] in ("", NAME) else self._branch(self.head())

    def _branch(self, commit: str) -> str:
        name = f"hand-edits/{time.strftime('%Y-%m-%d', time.gmtime())}-{commit[:7]}"
        self.run("update-ref", f"refs/heads/{name}", commit)
        return name

    def commit(self, written: Mapping[str, str], deleted: Iterable[str], message: str) -> None:
        parent = self.head()
        stream = [
            f"commit {BRANCH}\ncommitter {NAME} <{EMAIL}> {int(time.time())} +0000\n".encode(),
            data(message),
        ]
        stream += [f"from {parent}\n".encode()] if parent else []
        stream += [f"D {path}\n".encode() for path in deleted]
        stream += [f"M 100644 inline {path}\n".encode() + data(text) for path, text in written.items()]
        self._unfinished.touch()
        # With --done, a stream cut short by a crash commits nothing.
        self.run("fast-import", "--quiet", "--done", stdin=b"".join([*stream, b"done\n"]))
        self._check_out()

    def pack(self) -> None:
        """Saves space: until it is packed, each commit stores the whole list of pages and the whole log."""
        self.run("repack", "-d", "-q", "-n")

    def objects(self, names: Iterable[str]) -> Iterator[tuple[str, str, bytes]]:
        """The name, type and content of each that is here."""
        waiting = iter(names)
        while some := list(islice(waiting, OBJECTS_AT_ONCE)):
            reply = BytesIO(self.run("cat-file", "--batch", stdin="".join(f"{name}\n" for name in some).encode()))
            while header := reply.readline().decode().split():
                if header[1] != "missing":
                    yield header[0], header[1], reply.read(int(header[2]) + 1)[:-1]

    @contextmanager
    def moving_refs(self) -> Iterator[None]:
        """Checks the branch out afterwards, or after a crash when the repo is next opened."""
        self._unfinished.touch()
        yield
        self._check_out()

    def _check_out(self) -> None:
        vars(self).pop("_tip", None)
        if self.head():
            self.run("symbolic-ref", "HEAD", BRANCH)
            self.run("reset", "--quiet", "--hard")
        self._unfinished.unlink()

    def run(self, *arguments: str, stdin: bytes | IO[bytes] = b"", stdout: IO[bytes] | None = None) -> bytes:
        given: dict[str, Any] = {"input" if isinstance(stdin, bytes) else "stdin": stdin}
        try:
            done: subprocess.CompletedProcess[bytes] = subprocess.run(
                command(*arguments),
                cwd=self.path,
                env=environment(),
                stdout=stdout or subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=[self._lock],
                **given,
            )
        except FileNotFoundError:
            raise BibleError("git is not installed. Install it, then run `bible build` again.") from None
        if done.returncode:
            raise BibleError(
                f"git {arguments[0]} failed in {self.path}: {done.stderr.decode(errors='replace').strip()}\n"
                "Repair the repo or move it away; `bible build` writes all pages again."
            )
        return done.stdout


@contextmanager
def opened(path: Path) -> Iterator[Repo]:
    """Locks the repo, creates it if need be, and finishes any commit that a crash interrupted."""
    path.mkdir(parents=True, exist_ok=True)
    lock = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        repo = Repo(path, lock)
        repo.prepare()
        yield repo
    finally:
        os.close(lock)


def data(content: str | bytes) -> bytes:
    """Content in the format that `git fast-import` reads."""
    raw = content.encode() if isinstance(content, str) else content
    return b"data %d\n%b\n" % (len(raw), raw)
