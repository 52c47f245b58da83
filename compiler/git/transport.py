"""Fetches from and pushes to a git remote."""

import base64
import os
import re
import signal
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from compiler.git import repository
from schema.errors import BibleError, UsageError

ASK_SECONDS, SEND_SECONDS = 30, 900
# What git and ssh need to reach the operator's servers. No other variable gets to them.
_PASSED = re.compile(r"(?i)HOME|SSH_AUTH_SOCK|GIT_SSH_COMMAND|GIT_SSL_CA(INFO|PATH)|SSL_CERT_(FILE|DIR)|\w+_proxy")
_HOST = r"(\w[\w.-]*|\[[0-9a-fA-F:]+\])"
_ADDRESS = re.compile(
    rf"/.+|https://{_HOST}(:\d+)?/[^\s?#]+|http://(localhost|127\.0\.0\.1)(:\d+)?/[^\s?#]+"
    rf"|ssh://(\w[\w.-]*@)?{_HOST}(:\d+)?/\S+|\w[\w.-]*@{_HOST}:[\w~/]\S*"
)


class RemoteError(BibleError):
    """A remote cannot be reached, or refuses."""


def checked(url: str) -> str:
    if not _ADDRESS.fullmatch(url) or not url.isprintable():
        raise UsageError(
            "A remote is https://HOST/PATH, ssh://USER@HOST/PATH, USER@HOST:PATH or an absolute path. "
            "Its address must hold no credentials: use --token-env."
        )
    return url


class Transport:
    def __init__(self, repo: Path, url: str, token: str | None) -> None:
        self._repo, self._url, self._token = repo, url, token

    def refs(self) -> dict[str, str]:
        """Its branches and tags."""
        listed = self._git(ASK_SECONDS, "ls-remote", "--refs", "--heads", "--tags", self._url).splitlines()
        return {name: at for at, _, name in (line.partition("\t") for line in listed)}

    def tip(self) -> str:
        """Its main branch's commit, or nothing."""
        return self.refs().get(repository.BRANCH, "")

    def push(self, commit: str, replacing: str) -> None:
        self.move({repository.BRANCH: (replacing, commit)})

    def move(self, refs: Mapping[str, tuple[str, str]]) -> None:
        """Moves each ref from its expected commit to a new one, or deletes it if the new one is empty."""
        moves = [(name, old, new) for name, (old, new) in refs.items() if old != new]
        leases = [f"--force-with-lease={name}:{old}" for name, old, _ in moves]
        if moves:
            self._git(SEND_SECONDS, "push", "--quiet", *leases, self._url, *(f"{new}:{name}" for name, _, new in moves))

    def prune(self) -> None:
        """Destroys the commits that pushes have replaced. Only a remote on this machine lets us."""
        if self._url.startswith("/"):
            folder = self._url if Path(self._url).exists() else f"{self._url}.git"
            self._git(SEND_SECONDS, "-C", folder, "-c", "gc.reflogExpireUnreachable=now", *repository.PRUNE)

    def fetch(self) -> None:
        """Fetches the objects of the main branch, without moving any ref."""
        if self.tip():  # which gives up far sooner on a server that is down
            self._git(
                SEND_SECONDS, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", self._url, repository.BRANCH
            )

    def fetch_all(self) -> None:
        """Fetches every branch and tag into an empty repo."""
        wanted = (f"refs/{kind}/*:refs/{kind}/*" for kind in ("heads", "tags"))
        self._git(SEND_SECONDS, "fetch", "--quiet", "--update-head-ok", "--no-write-fetch-head", self._url, *wanted)

    def _git(self, seconds: int, *arguments: str) -> str:
        with subprocess.Popen(
            repository.command(*arguments),
            cwd=self._repo,
            env=self._environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            start_new_session=True,  # so that nothing can prompt, and its ssh ends with it
        ) as process:
            try:
                output, complaint = process.communicate(timeout=seconds)
            except subprocess.TimeoutExpired:
                raise RemoteError(f"{self._url} did not finish within {seconds} s.") from None
            finally:
                if process.poll() is None:
                    with suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)
        if process.returncode:
            # The server's own lines may quote what was pushed, as a scanner for secrets does.
            own = " ".join(line.strip() for line in complaint.splitlines() if not line.startswith(("remote:", "hint:")))
            raise RemoteError(f"git {arguments[0]} failed for {self._url}: {own[:400]}")
        return output

    def _environment(self) -> dict[str, str]:
        # In the environment, since other users can read a command line.
        options = {"http.followRedirects": "false", "transfer.fsckObjects": "true", "maintenance.auto": "false"}
        if self._token:
            pair = self._token if ":" in self._token else f"x-access-token:{self._token}"
            options["http.extraHeader"] = f"Authorization: Basic {base64.b64encode(pair.encode()).decode()}"
        made = {name: text for name, text in os.environ.items() if _PASSED.fullmatch(name)} | repository.environment()
        made |= {"GIT_TERMINAL_PROMPT": "0", "GIT_ALLOW_PROTOCOL": "file:http:https:ssh"}
        for at, (key, text) in enumerate(options.items()):
            made |= {f"GIT_CONFIG_KEY_{at}": key, f"GIT_CONFIG_VALUE_{at}": text}
        return made | {"GIT_CONFIG_COUNT": str(len(options))}
