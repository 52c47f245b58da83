"""Runs Compose's services and Kubernetes' pods as their files describe them."""

import json
import os
import pwd
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bench.deploy.containers import Container, call, terminate

TIMEOUT_SECONDS = 180


@contextmanager
def background(
    line: Sequence[str | Path], log: Path, end: int = signal.SIGKILL, **options: Any
) -> Iterator[subprocess.Popen[bytes]]:
    with log.open("wb") as output, subprocess.Popen(line, stdout=output, stderr=output, **options) as process:
        try:
            yield process
        finally:
            process.send_signal(end)


def wait_until(check: Sequence[str | Path], process: subprocess.Popen[bytes], log: Path) -> None:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while (tried := subprocess.run(check, capture_output=True, text=True)).returncode:
        if process.poll() is not None or time.monotonic() > deadline:
            sys.exit(f"It never became ready:\n{tried.stderr[-500:]}\n{log.name}:\n{log.read_text()[-3000:]}")
        time.sleep(1)


@dataclass(frozen=True, kw_only=True)
class Service:
    name: str
    container: Container
    command: Sequence[str]
    checks: Sequence[Sequence[str]]
    grace: float

    @contextmanager
    def running(self, work: Path) -> Iterator[Container]:
        log = work / f"{self.name}.log"
        for check in self.checks:
            assert subprocess.run(self.container.line(check), capture_output=True).returncode, "it cannot fail"
        with background(self.container.line([*self.container.entrypoint, *self.command]), log) as process:
            for check in self.checks:
                wait_until(self.container.line(check), process, log)
            yield self.container
            terminate(process)
            began, status = time.monotonic(), process.wait(self.grace)
            assert status == 0, f"{self.name} exited {status}:\n{log.read_text()[-3000:]}"
            print(f"  {self.name} passed its checks, and ended {time.monotonic() - began:.1f} s after SIGTERM.")


def _volume(work: Path, name: str | None, owner: tuple[int, int], mode: int) -> Path:
    """Makes a volume's folder. A volume without a name belongs to one container."""
    path = work / name if name else Path(tempfile.mkdtemp(dir=work))
    path.mkdir(exist_ok=True)
    os.chown(path, *owner)
    path.chmod(mode)
    return path


def from_compose(name: str, service: Mapping[str, Any], image: Container, work: Path) -> Service:
    mounts = []
    for volume in service["volumes"]:
        if volume["type"] == "volume":  # it starts out like the image's folder
            like = image.inside(volume["target"]).stat()
            source = _volume(work, volume["source"], (like.st_uid, like.st_gid), like.st_mode)
        else:
            source = Path(volume["source"])
        mounts.append((source, volume["target"], "ro" if volume.get("read_only") else "rw"))
    for target, _, given in (entry.partition(":") for entry in service["tmpfs"]):
        options = {"uid": "0", "gid": "0", "mode": "1777"} | dict(pair.split("=") for pair in given.split(",") if pair)
        owner = int(options["uid"]), int(options["gid"])
        mounts.append((_volume(work, None, owner, int(options["mode"], 8)), target, "rw"))
    return Service(
        name=name,
        container=replace(image.given(service["environment"]), mounts=mounts, read_only=service["read_only"]),
        command=service["command"],
        checks=[service["healthcheck"]["test"][1:]],
        grace=float(service["stop_grace_period"].removesuffix("s")),
    )


def from_workload(
    workload: Mapping[str, Any], variables: Mapping[str, Mapping[str, str]], image: Container, work: Path
) -> Service:
    """`variables` maps the name of each ConfigMap and Secret to its environment variables."""
    pod = workload["spec"]["template"]["spec"]
    (own,), identity = pod["containers"], pod["securityContext"]
    claims = {volume["name"]: volume.get("persistentVolumeClaim", {}).get("claimName") for volume in pod["volumes"]}
    mounts = [
        (_volume(work, claims[mount["name"]], (0, identity["fsGroup"]), 0o2775), mount["mountPath"], "rw")
        for mount in own["volumeMounts"]
    ]
    for (reference,) in (origin.values() for origin in own["envFrom"]):
        image = image.given(variables[reference["name"]])
    ports = {port["name"]: port["containerPort"] for port in own.get("ports", [])}
    probes = [own[kind]["httpGet"] for kind in own if kind.endswith("Probe")]
    # A kubelet asks at the pod's address, which a server on 127.0.0.1 alone would not answer.
    asking = "import sys, urllib.request; urllib.request.urlopen(sys.argv[1], timeout=5)"
    return Service(
        name=workload["metadata"]["name"],
        container=replace(
            image,
            user=f"{identity['runAsUser']}:{identity['runAsGroup']}",
            mounts=mounts,
            read_only=own["securityContext"]["readOnlyRootFilesystem"],
        ),
        command=own["args"],
        checks=[
            ["python", "-c", asking, f"http://127.0.0.2:{ports[probe['port']]}{probe['path']}"] for probe in probes
        ],
        grace=pod["terminationGracePeriodSeconds"],
    )


@contextmanager
def postgres(service: Mapping[str, Any], programs: Path, work: Path) -> Iterator[None]:
    """conda-forge's build stands in for the image, whose entry script is replaced by the same three steps."""
    given, user = service["environment"], pwd.getpwnam("nobody")
    folder = _volume(work, None, (user.pw_uid, user.pw_gid), 0o700)
    (folder / "password").write_text(given["POSTGRES_PASSWORD"])
    environment = {"PGDATA": str(folder / "data"), "PGHOST": "127.0.0.1", "PGUSER": given["POSTGRES_USER"]}
    environment |= {"PATH": str(programs), "PGPASSWORD": given["POSTGRES_PASSWORD"]}
    options = {"env": environment, "user": user.pw_uid, "group": user.pw_gid, "extra_groups": [], "cwd": folder}
    making = ["initdb", f"--username={given['POSTGRES_USER']}", "--pwfile=password", "--auth=scram-sha-256"]
    call(*making, *shlex.split(given["POSTGRES_INITDB_ARGS"]), **options)
    line, log = [*service["command"], "--unix_socket_directories="], work / "postgres.log"
    with background(line, log, signal.SIGINT, **options) as server:
        _, program, *arguments = service["healthcheck"]["test"]
        wait_until([programs / program, *arguments], server, log)
        call("createdb", given["POSTGRES_DB"], **options)
        yield


def doctor(container: Container) -> None:
    findings = json.loads(container.run("bible", "doctor", "--json"))["findings"]
    assert not [finding for finding in findings if finding["level"] != "ok"], findings
