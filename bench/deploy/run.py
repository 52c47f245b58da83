"""Tries deploy/ without a Docker engine or a cluster, as root: python -m bench.deploy.run FOLDER

FOLDER keeps the tools and a Debian system between runs, and needs 8 GB. It needs debootstrap and iproute2.
All that follows the downloads runs in a network namespace with no route.
"""

import secrets
import shutil
import sys
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import httpx2
from PIL import Image, ImageDraw, ImageFont

from bench.deploy import containers, manifests, services
from bench.deploy.containers import Container, call
from cli.commands.demo import QUESTION, SAMPLE
from schema.progress import SILENT
from store.db import binaries

REPOSITORY = Path(__file__).parents[2]
SCANNED, ABOUT_SCAN = "The loading dock closes at 17:45 on Fridays.", "When does the loading dock close on Fridays?"


def write_scan(path: Path) -> None:
    picture = Image.new("L", (1700, 500), 255)
    ImageDraw.Draw(picture).text((100, 200), SCANNED, font=ImageFont.load_default(56))
    picture.save(path)


def client(container: Container) -> httpx2.Client:
    token = container.run("bible", "token", "create", "ada@example.com").strip()
    return httpx2.Client(
        base_url="http://127.0.0.2:8000", headers={"Authorization": f"Bearer {token}"}, timeout=60, trust_env=False
    )


def await_answer(api: httpx2.Client, question: str, words: str) -> None:
    for _ in range(services.TIMEOUT_SECONDS // 2):
        reply = api.post("/v1/ask", json={"question": question}).raise_for_status().json()
        if cited := next((citation for citation in reply["citations"] if words in citation["quote"]), None):
            print(f"  {question} {cited['quote']!r} ({cited['source']['path']})")
            return
        time.sleep(2)
    sys.exit(f"No cited answer came: {reply}")


def await_commit(worker: Container) -> None:
    """Waits for the first commit, so that `bible doctor` finds a repo."""
    for _ in range(services.TIMEOUT_SECONDS // 2):
        if worker.run("sh", "-c", 'git -C "$BIBLE_HOME/wiki/company" ls-files pages 2>/dev/null || true'):
            return
        time.sleep(2)
    sys.exit("The worker committed no page.")


def try_compose(model: dict[str, Any], image: Container, work: Path) -> None:
    with ExitStack() as stack:
        app, worker = (
            stack.enter_context(services.from_compose(name, model["services"][name], image, work).running(work))
            for name in ("app", "worker")
        )
        worker.run("bible", "source", "add", "folder", "/sources", "--everyone")
        with client(app) as api:
            await_answer(api, QUESTION, "meal")
            await_answer(api, ABOUT_SCAN, "17:45")
        await_commit(worker)
        services.doctor(app)
        services.doctor(worker)
        worker.run("bible", "verify")
        worker.run("bible", "backup", "backup.zip")


def try_kubernetes(objects: list[dict[str, Any]], database: str, image: Container, work: Path) -> None:
    named = {
        manifest["metadata"]["name"]: manifest for manifest in objects if manifest["kind"] in ("Deployment", "Job")
    }
    variables = {
        manifest["metadata"]["name"]: manifest["data"] for manifest in objects if manifest["kind"] == "ConfigMap"
    }
    variables["secrets"] = {"BIBLE_DATABASE_URL": database, "BIBLE_SECRET_KEY": secrets.token_hex(32)}
    job, *pods = (services.from_workload(named[name], variables, image, work) for name in ("migrate", "api", "worker"))
    print("  " + job.container.run(*image.entrypoint, *job.command).strip())
    with ExitStack() as stack:
        app, worker = (stack.enter_context(pod.running(work)) for pod in pods)
        with client(app) as api:
            text = (SAMPLE / "company" / "expense-policy.md").read_text(encoding="utf-8")
            api.post("/v1/documents", json={"name": "expenses.md", "text": text, "everyone": True}).raise_for_status()
            await_answer(api, QUESTION, "meal")
        await_commit(worker)
        services.doctor(app)
        services.doctor(worker)


def pack(base: Container, work: Path) -> Container:
    """Packs the offline kit in one container. Returns another, with only git, Python, a user and the kit."""
    connected, apart = (base.copied(work / name) for name in ("connected", "apart"))
    replace(connected, mounts=[(REPOSITORY, "/clone", "ro")]).online().run("/clone/deploy/offline/pack.sh", "/root/kit")
    apart.online().run("sh", "-c", "apt-get update && apt-get install --yes --no-install-recommends git")
    apart.run("useradd", "--uid", "1234", "--user-group", "--create-home", "ada")
    kit = connected.inside("/root/kit")
    print(f"pack.sh gathered {_megabytes(kit)}.")
    return replace(apart, user="1234:1234", workdir="/home/ada", mounts=[(kit, "/media/kit", "ro")])


def try_offline(machine: Container) -> None:
    machine.run("/media/kit/install.sh", "bible")
    write_scan(machine.inside("/home/ada/scan.png"))
    machine = replace(machine, mounts=[(machine.inside("/home/ada/.cache"), "/home/ada/.cache", "ro")])
    machine = machine.given({"PATH": f"/home/ada/bible/bin:{containers.PATH}"})
    told = machine.run("sh", "-c", "bible demo --no-serve 2>&1")
    assert "expense-policy.md" in told.partition("$ bible ask")[2] and "Warning" not in told, told
    # In one container, with which the embedded database would end.
    told = machine.run("sh", "-ec", f"bible build scan.png; bible ask '{ABOUT_SCAN}'; bible doctor; bible stop")
    assert "17:45" in told and "0 failures, 1 warning." in told and "No worker runs" in told, told
    print("Offline: install.sh, then the demo and a scan's answer, with a read-only cache.")


def _megabytes(folder: Path) -> str:
    return f"{int(call('du', '--summarize', '--bytes', folder).split()[0]) / 1e6:,.0f} MB"


def main(kept: Path) -> None:
    tools, work = manifests.install(kept / "tools"), kept / "work"
    shutil.rmtree(work, ignore_errors=True)
    deploy = shutil.copytree(REPOSITORY / "deploy", work / "deploy", ignore=shutil.ignore_patterns(".env", "sources"))
    write_scan(shutil.copytree(SAMPLE / "company", deploy / "sources") / "scan.png")
    programs, base = binaries.postgres_programs(kept, SILENT), containers.debian(kept / "debian")

    manifests.lint(tools, deploy)
    model = manifests.compose(tools, deploy)
    database, app = model["services"]["postgres"], model["services"]["app"]
    image = containers.build(work / app["build"]["dockerfile"], REPOSITORY, app["build"]["args"], base, work)
    image.inside("/etc/hosts").write_text("127.0.0.1 localhost postgres\n")
    print(f"The Dockerfile builds {_megabytes(image.root)}, for user {image.user}.")
    apart = pack(base, work)

    containers.leave_the_network()
    try_offline(apart)
    objects = manifests.kubernetes(tools, deploy / "kubernetes", work / "cluster")
    for name in ("compose", "kubernetes"):
        print(f"{name.title()}:")
        (work / name).mkdir()
        with services.postgres(database, programs, work / name):
            if name == "compose":
                try_compose(model, image, work / name)
            else:
                try_kubernetes(objects, app["environment"]["BIBLE_DATABASE_URL"], image, work / name)
    shutil.rmtree(work)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve())
