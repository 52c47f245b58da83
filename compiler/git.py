"""The commit step: makes a repo's branch and files match what is wanted, however the last try ended."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import time
from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from schema.errors import BibleError

BRANCH = "refs/heads/main"
FOLDERS = ("pages", "index", "templates")  # all that lies in them is compiled
NAME, EMAIL = "Company Bible", "bible@localhost"


def blob_hash(text: str) -> str:
    data = text.encode()
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


def command(*arguments: str) -> list[str]:
    options = [f"user.name={NAME}", f"user.email={EMAIL}", f"core.hooksPath={os.devnull}", "gc.auto=0"]
    options += ["core.compression=1"]  # each commit compresses the whole list of pages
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
            self._git("init", "--quiet", "--template=", "--initial-branch=main", "--object-format=sha1", str(draft))
            (draft / ".git").rename(dot_git)
            draft.rmdir()
        if self._unfinished.exists():
            # The last run died in a commit, and we hold the lock that its git would still hold.
            for stale in [*dot_git.glob("*.lock"), *dot_git.glob("refs/**/*.lock")]:
                stale.unlink()
            self._check_out()

    def has_had(self, rewrite: str) -> bool:
        """Whether this copy's history is free of what that erasure, and those before it, took."""
        return rewrite in (self._mark.read_text().split() if self._mark.exists() else ["never"])

    def mark(self, *rewrites: str) -> None:
        draft = self._mark.with_suffix(".draft")
        draft.write_text(" ".join(rewrites))
        draft.replace(self._mark)

    def start_afresh(self, rewrite: str) -> None:
        """Destroys the history and all that was compiled."""
        if self.head():
            for folder in (*FOLDERS, ".git-draft"):
                shutil.rmtree(self.path / folder, ignore_errors=True)
            for name in ("index.md", "log.md", "AGENTS.md"):
                (self.path / name).unlink(missing_ok=True)
            (self.path / ".git").rename(self.path / ".git-draft")
            vars(self).pop("_tip", None)
            self.prepare()
        self.mark(rewrite)

    def has(self, commit: str) -> bool:
        return not self._git("cat-file", "--batch-check", stdin=f"{commit}\n".encode()).endswith(b"missing\n")

    def descends_from(self, commit: str) -> bool:
        return bool(self.head()) and self.has(commit) and not self._git("rev-list", "-1", commit, f"^{BRANCH}")

    def go_on_from(self, commit: str) -> None:
        self._unfinished.touch()
        self._git("update-ref", BRANCH, commit)
        self._check_out()

    def refs(self) -> dict[str, str]:
        listed = self._git("for-each-ref", "--format=%(refname) %(objectname)").decode().splitlines()
        return dict(line.split(" ") for line in listed)

    def write_pack(self, commits: Iterable[str], file: IO[bytes]) -> None:
        wanted = "".join(f"{each}\n" for each in commits).encode()
        self._git("pack-objects", "--quiet", "--revs", "--stdout", stdin=wanted, stdout=file)

    def read_pack(self, file: IO[bytes], refs: Mapping[str, str]) -> None:
        self._unfinished.touch()
        self._git("index-pack", "--stdin", stdin=file)
        self._git("update-ref", "--stdin", stdin="".join(f"update {name} {at}\n" for name, at in refs.items()).encode())
        self._check_out()

    def files(self, among: Collection[str] | None = None) -> dict[str, str]:
        """The blob hash of each file on the branch, or of those at or below some paths."""
        listing = self._git("ls-tree", "-r", "-z", BRANCH, "--", *among or ()) if self.head() else b""
        entries = listing.decode().split("\0")[:-1]
        return {name: about[-40:] for about, _, name in (entry.partition("\t") for entry in entries)}

    def head(self) -> str:
        return self._tip[0]

    @cached_property
    def _tip(self) -> tuple[str, str]:
        """The last commit and its committer, until `_check_out` follows the branch."""
        found = self._git("for-each-ref", "--format=%(objectname) %(committername)", BRANCH).decode().strip()
        commit, _, committer = found.partition(" ")
        return commit, committer

    def edited(self) -> int:
        """How many tracked files differ from the last commit."""
        return sum(state != b"??" for state in self._states().values())

    def _states(self) -> dict[str, bytes]:
        listing = self._git(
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
        self._git("add", "--update")
        self._git("update-index", "--add", "--", *in_the_way)
        tree = self._git("write-tree").decode().strip()
        branch = self._branch(self._git("commit-tree", tree, "-p", "HEAD", "-m", "Edits made by hand").decode().strip())
        self._unfinished.touch()
        self._check_out()
        return branch

    def keep_commits(self) -> str | None:
        """If the last commit was made by hand, gives it a branch, and returns its name."""
        return None if self._tip[1] in ("", NAME) else self._branch(self.head())

    def _branch(self, commit: str) -> str:
        name = f"hand-edits/{time.strftime('%Y-%m-%d', time.gmtime())}-{commit[:7]}"
        self._git("update-ref", f"refs/heads/{name}", commit)
        return name

    def commit(self, written: Mapping[str, str], deleted: Iterable[str], message: str) -> None:
        parent = self.head()
        stream = [
            f"commit {BRANCH}\ncommitter {NAME} <{EMAIL}> {int(time.time())} +0000\n".encode(),
            _data(message),
        ]
        stream += [f"from {parent}\n".encode()] if parent else []
        stream += [f"D {path}\n".encode() for path in deleted]
        stream += [f"M 100644 inline {path}\n".encode() + _data(text) for path, text in written.items()]
        self._unfinished.touch()
        # With --done, a stream cut short by a crash commits nothing.
        self._git("fast-import", "--quiet", "--done", stdin=b"".join([*stream, b"done\n"]))
        self._check_out()

    def pack(self) -> None:
        """Each commit stores the whole list of pages and the whole log, until they are packed as differences."""
        self._git("repack", "-d", "-q", "-n")

    def forget_since(self, parent: str) -> tuple[str, int, list[str]]:
        """Replaces every commit after `parent` by one, and destroys all else that they held.

        Returns the parent that it has, which is none if the given one is unknown, their number, and the refs that went.
        """
        history = self._git("rev-list", BRANCH).decode().split() if self.head() else []
        parent = parent if parent in history else ""
        replaced = set(history) - (self._ancestry(parent) if parent else set())
        names = self._git("for-each-ref", "--format=%(refname)").decode().splitlines()
        # A branch may also stand on compiled commits that the main one left behind, when it took up a remote's.
        compiled = self._git("rev-list", "--all", "--grep=^Compile", *(["--not", parent] if parent else []))
        suspect = replaced.union(compiled.decode().split())
        doomed = [name for name in names if name != BRANCH and suspect & self._ancestry(*self._tips(name))]
        self._unfinished.touch()
        # Before the branch, since afterwards nothing would show which commits they share with it.
        self._git("update-ref", "--no-deref", "--stdin", stdin="".join(f"delete {name}\n" for name in doomed).encode())
        if replaced:
            message = ["-m", "Compile, with the history of erased items removed", *(["-p", parent] if parent else [])]
            self._git("update-ref", BRANCH, self._git("commit-tree", f"{BRANCH}^{{tree}}", *message).decode().strip())
        self._check_out()
        notes = ["*_HEAD", "AUTO_MERGE", "COMMIT_EDITMSG", "gc.pid", "fast_import_crash_*", "logs/**/*"]
        notes += ["objects/pack/.tmp-*", "objects/pack/*.keep"]  # of a git that was killed
        for note in [path for each in notes for path in (self.path / ".git").glob(each)]:
            if note.is_file() and note.name != "stash":
                note.unlink()
        self._git("gc", "--quiet", "--prune=now")
        return parent, len(replaced), doomed

    def _tips(self, ref: str) -> list[str]:
        return self._git("rev-list", "--walk-reflogs", ref).decode().split() if ref == "refs/stash" else [ref]

    def _ancestry(self, *tips: str) -> set[str]:
        return set(self._git("rev-list", *tips).decode().split())

    def _check_out(self) -> None:
        vars(self).pop("_tip", None)
        if self.head():
            self._git("symbolic-ref", "HEAD", BRANCH)
            self._git("reset", "--quiet", "--hard")
        self._unfinished.unlink()

    def _git(self, *arguments: str, stdin: bytes | IO[bytes] = b"", stdout: IO[bytes] | None = None) -> bytes:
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
    path.mkdir(parents=True, exist_ok=True)
    lock = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        repo = Repo(path, lock)
        repo.prepare()
        yield repo
    finally:
        os.close(lock)


def _data(text: str) -> bytes:
    data = text.encode()
    return b"data %d\n%b\n" % (len(data), data)
