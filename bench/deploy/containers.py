"""Builds a Dockerfile and runs its image with chroot and namespaces, where there is no Docker engine."""

import ctypes
import json
import os
import re
import shlex
import shutil
import signal
import ssl
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from string import Template
from typing import Any

PATH = "/usr/local/bin:/usr/local/sbin:/usr/sbin:/usr/bin:/sbin:/bin"
CLONE_NEWNET = 0x40000000


def call(*command: str | Path, **options: Any) -> str:
    done = subprocess.run(command, capture_output=True, text=True, **options)
    if done.returncode:
        sys.exit(f"{shlex.join(map(str, command))[-300:]} exited {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def leave_the_network() -> None:
    """Moves this process, and all that it starts, into a network namespace that has only loopback."""
    if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWNET):
        sys.exit(f"Cannot make a network namespace: {os.strerror(ctypes.get_errno())}.")
    call("ip", "link", "set", "lo", "up")
    assert not call("ip", "route")


@dataclass(frozen=True, kw_only=True)
class Container:
    root: Path
    environment: Mapping[str, str] = field(default_factory=lambda: {"PATH": PATH})
    user: str = "0:0"
    workdir: str = "/"
    entrypoint: Sequence[str] = ()
    read_only: bool = False
    mounts: Sequence[tuple[Path, str, str]] = ()  # what, where, and ro or rw

    def inside(self, path: str) -> Path:
        return self.root / path.lstrip("/")

    def given(self, variables: Mapping[str, str]) -> "Container":
        return replace(self, environment={**self.environment, **variables})

    def copied(self, root: Path) -> "Container":
        call("cp", "--archive", self.root, root)
        return replace(self, root=root)

    def online(self) -> "Container":
        """A container that reaches the package registries through this machine's DNS, proxy and certificates."""
        trusted = "/run/trusted.crt"
        shutil.copyfile(ssl.get_default_verify_paths().cafile, self.inside(trusted))
        for name in ("/etc/resolv.conf", "/etc/hosts"):
            shutil.copyfile(name, self.inside(name))
        passed = {name: text for name, text in os.environ.items() if re.fullmatch(r"(?i)HF_HUB_\w+|\w+_proxy", name)}
        return self.given(passed | {"SSL_CERT_FILE": trusted, "PIP_CERT": trusted, "PIP_DEFAULT_TIMEOUT": "180"})

    def run(self, *command: str) -> str:
        return call(*self.line(command))

    def line(self, command: Sequence[str]) -> list[str]:
        steps: list[list[str | Path]] = [["mount", "--bind", self.root, self.root]]
        if self.read_only:
            steps += [["mount", "-o", "remount,bind,ro", self.root]]
        steps += [["mount", "-t", kind, kind, self.inside(at)] for kind, at in (("proc", "proc"), ("tmpfs", "dev/shm"))]
        for source, target, mode in self.mounts:
            self.inside(target).mkdir(parents=True, exist_ok=True)
            steps += [["mount", "--bind", "-o", mode, source, self.inside(target)]]
        user, group = self.user.split(":")
        homes = {
            row[2]: row[5]
            for row in (line.split(":") for line in self.inside("etc/passwd").read_text().split("\n")[:-1])
        }
        unprivileged = ["setpriv", f"--reuid={user}", f"--regid={group}", "--clear-groups", "--no-new-privs"]
        entering = ["exec", "chroot", self.root]
        if user != "0":
            entering += [*unprivileged, "--bounding-set=-all"]
        variables = [f"{name}={text}" for name, text in {"HOME": homes[user], **self.environment}.items()]
        steps += [[*entering, "env", "--ignore-environment", f"--chdir={self.workdir}", *variables, *command]]
        script = " && ".join(shlex.join(map(str, step)) for step in steps)
        return ["unshare", "--mount", "--pid", "--kill-child", "sh", "-c", script]


def terminate(started: subprocess.Popen[bytes]) -> None:
    """Sends SIGTERM to the container's first process, as Docker does."""
    (first,) = Path(f"/proc/{started.pid}/task/{started.pid}/children").read_text().split()
    os.kill(int(first), signal.SIGTERM)


def debian(root: Path) -> Container:
    """Stands in for python:3.11-slim-bookworm: a minimal Debian 12, with its own Python 3.11."""
    if not (root / "usr/local/bin/python").is_symlink():
        shutil.rmtree(root, ignore_errors=True)
        call("debootstrap", "--variant=minbase", "--include=ca-certificates,netbase,python3-venv", "bookworm", root)
        (root / "usr/local/bin/python").symlink_to("/usr/bin/python3")
    return Container(root=root)


def build(dockerfile: Path, context: Path, arguments: Mapping[str, str], base: Container, folder: Path) -> Container:
    """Knows the instructions that deploy/Dockerfile uses, and refuses any other."""
    stages: dict[str, Container] = {}
    image, stage, declared = base, "", {}
    text = re.sub(r"^\s*#.*\n", "", dockerfile.read_text(), flags=re.MULTILINE).replace("\\\n", " ")
    for instruction, _, rest in (line.partition(" ") for line in text.splitlines() if line.strip()):
        match instruction, shlex.split(rest):
            case "FROM", [parent, *named]:
                assert parent in stages or re.fullmatch(r"python:3\.11\.\d+-slim-bookworm", parent), parent
                stage, declared = named[-1] if named else "image", {}
                image = stages.get(parent, base).copied(folder / stage)
            case "ARG", [pair]:
                name, _, default = pair.partition("=")
                declared[name] = arguments.get(name, default)
            case "ENV", pairs:
                known = {**declared, **image.environment}
                image = image.given(dict(Template(pair).substitute(known).split("=", 1) for pair in pairs))
            case "RUN", _:
                image.given(declared).online().run("sh", "-c", rest)
            case "COPY", [".", "."]:
                _copy_context(context, dockerfile.with_suffix(".dockerignore"), image.inside(image.workdir))
            case "COPY", [origin, source, target] if origin.startswith("--from="):
                call("cp", "--archive", stages[origin.removeprefix("--from=")].inside(source), image.inside(target))
            case "WORKDIR", [path]:
                image.inside(path).mkdir(exist_ok=True)
                image = replace(image, workdir=path)
            case "USER", [user]:
                image = replace(image, user=user)
            case "ENTRYPOINT", _:
                image = replace(image, entrypoint=json.loads(rest))
            case "CMD" | "EXPOSE", _:
                pass
            case _:
                sys.exit(f"This stand-in cannot do: {instruction} {rest}")
        stages[stage] = image
    return image


def _copy_context(context: Path, ignore: Path, target: Path) -> None:
    everything, *let_in, compiled = (line for line in ignore.read_text().splitlines() if not line.startswith("#"))
    assert (everything, compiled) == ("*", "**/__pycache__") and all(line.startswith("!") for line in let_in)
    for path in (context / line[1:] for line in let_in):
        if path.is_dir():
            shutil.copytree(path, target / path.name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(path, target)
