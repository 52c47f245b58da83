"""Runs one workload twice, undisturbed and under faults, and compares.

python -m bench.reliability.faults SMALL_FOLDER [SEED]

SMALL_FOLDER is empty and on a file system of its own, which this fills: mount -t tmpfs -o size=16m none SMALL_FOLDER.
Two API processes and three workers compile with the tests' fake LLM as their model. Nothing is repaired by hand:
the workers must recover by themselves.
"""

import hashlib
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from difflib import unified_diff
from pathlib import Path
from typing import Any

import httpx2

from bench.support.cluster import Cluster, cluster
from bench.support.generated_documents import generate
from bench.support.homes import bible, wiki
from cli.commands.demo import SAMPLE
from tests.fakes.llm.fake_llm import FakeLlm
from tests.fakes.llm.llm_server import ModelServer, Raw, Request

KILLS, DOCUMENTS, FIRST, TIMEOUT_SECONDS, FULL_SECONDS, REFUSALS = 50, 45, 9, 300, 20, 24
QUICK = {"BIBLE_SYNC_SECONDS": "2", "BIBLE_COMPILE_SECONDS": "1", "BIBLE_LLM_MODEL": "fake-llm"}
BUSY = """SELECT DISTINCT application_name FROM pg_locks JOIN pg_stat_activity USING (pid)
WHERE locktype = 'advisory' AND granted AND objid <> hashtext('leader')::oid AND application_name ^@ 'worker'"""
HEAD = """SELECT c.blob FROM items i JOIN revision_contents c ON c.revision_id = i.head_id
WHERE c.about->>'path' = %s UNION ALL SELECT '' LIMIT 1"""
WAITING = """SELECT EXISTS (SELECT FROM items WHERE pending) OR EXISTS (TABLE stale_keys)
OR EXISTS (TABLE changed_pages) OR EXISTS (TABLE changed_probes)
OR EXISTS (SELECT FROM remotes JOIN teams t ON t.id = team_id WHERE pushed <> committed)"""
HISTORY = """SELECT i.key, r.number, c.blob FROM revisions r JOIN items i ON i.id = r.item_id
LEFT JOIN revision_contents c ON c.revision_id = r.id ORDER BY 1, 2"""
COUNTS = "SELECT " + ", ".join(
    f"(SELECT count(*) FROM {table})" for table in ("units", "claims", "passages", "embeddings")
)


class Run:
    def __init__(self, running: Cluster, folder: Path, texts: list[str]) -> None:
        self.cluster, self.docs, self._texts = running, folder / "docs", texts
        self.seen, self.done = Counter[str](), threading.Event()
        self._remote = folder / "remote.git"
        self.docs.mkdir()
        for number in range(FIRST):
            (self.docs / f"{number}.md").write_text(texts[number])
        subprocess.run(["git", "init", "--quiet", "--bare", self._remote], check=True)
        self._shell("source", "add", "folder", self.docs)
        self._shell("team", "remote", "company", self._remote, "--yes")
        self._headers = {"Authorization": f"Bearer {self._shell('token', 'create', 'ada@example.com').strip()}"}
        self._shell("source", "add", "folder", SAMPLE / "slack", "--paused")

    def steps(self) -> Iterator[None]:
        """Each change is stored before the next is made, since a model's pages depend on the order of revisions."""
        until(lambda: self._stored(f"{FIRST - 1}.md", self._texts[FIRST - 1]), "the first files")
        until(lambda: self.cluster.bible("source", "resume", "slack").returncode == 0, "the command")
        until(lambda: self.cluster.sql("SELECT FROM sources WHERE synced_at IS NULL") == [], "the export")
        for number, text in list(enumerate(self._texts))[FIRST:]:
            yield
            if number % 3 == 0:
                self._upload(number, text)
            else:
                self._save(f"{number}.md", text)
            if number % 6 == 2:
                self._save(f"{number - 7}.md", f"{self._texts[number - 7]}\nOrder {number} covers the spare parts.\n")
            if number % 12 == 11:
                self._save(f"{number - 9}.md", "")

    def read_along(self) -> None:
        while not self.done.wait(1):
            self._call("search", "GET", "/v1/search", self.seen.total(), params={"q": "Who approves expenses?"})

    def is_idle(self) -> bool:
        if self.cluster.sql(WAITING) != [(False,)] or self.cluster.sql(BUSY) != []:
            return False
        model = json.loads(self._shell("status", "--json"))["model"]
        return not model["pending"] and not model["unwritten"]

    def outcome(self, volume: Path) -> dict[str, Any]:
        named = {row[0].hex() for row in self.cluster.sql("SELECT digest FROM blobs WHERE content IS NULL") or []}
        repo = self.cluster.home / "wiki" / "company"
        tips = {subprocess.check_output(["git", "-C", path, "rev-parse", "main"]) for path in (repo, self._remote)}
        sound = subprocess.run(["git", "-C", repo, "fsck"], capture_output=True).returncode == 0
        return {
            "pages": wiki(self.cluster.home),
            "revisions": self.cluster.sql(HISTORY),
            "units, claims, passages and vectors": self.cluster.sql(COUNTS),
            "verify passes": self.cluster.bible("verify").returncode == 0,
            "each original is there, and no other": {path.name for path in volume.glob("*/*")} == named,
            "the repo is sound, and pushed": sound and len(tips) == 1,
        }

    def _save(self, name: str, text: str) -> None:
        if text:
            self.docs.with_name("draft").write_text(text)
            self.docs.with_name("draft").replace(self.docs / name)
        else:
            (self.docs / name).unlink()
        until(lambda: self._stored(name, text), name)

    def _upload(self, number: int, text: str) -> None:
        body = {"name": f"{number}.md", "text": text, "everyone": True}
        until(lambda: self._call("upload", "POST", "/v1/documents", number // 3, json=body) in (200, 201), "an upload")

    def _stored(self, name: str, text: str) -> bool:
        return self.cluster.sql(HEAD, name) == [(hashlib.sha256(text.encode()).digest() if text else b"",)]

    def _call(self, what: str, method: str, path: str, turn: int, **more: Any) -> int:
        url = self.cluster.apis[turn % len(self.cluster.apis)] + path
        try:
            status = httpx2.request(method, url, headers=self._headers, timeout=90, trust_env=False, **more).status_code
        except httpx2.TransportError:
            status = 0
        self.seen[f"{what} {status or 'unanswered'}"] += 1
        return status

    def _shell(self, *arguments: str | Path) -> str:
        if (done := self.cluster.bible(*arguments)).returncode:
            sys.exit(done.stderr)
        return done.stdout


class Faults:
    def __init__(self, small: Path, seed: int) -> None:
        self.seen, self._small, self._chance = Counter[str](), small, random.Random(seed)
        self._fake_llm, self._refusals_due = FakeLlm(), 0

    def respond(self, request: Request) -> object:
        time.sleep(0.02)
        if self.seen["model calls hung up on"] < self._refusals_due:
            self.seen["model calls hung up on"] += 1
            return Raw("", 0)
        return self._fake_llm(request)

    def inflict(self, run: Run) -> None:
        """Injects the faults. Each kill follows a step of the workload, so that there is work to interrupt."""
        steps = run.steps()
        with ThreadPoolExecutor(1) as worker, ThreadPoolExecutor(2) as beside:
            begun = []
            for kill in range(KILLS):
                begun.append(worker.submit(next, steps, None))
                if kill in (8, 24, 40):
                    begun.append(beside.submit(self._restart_database, run.cluster, cleanly=kill == 24))
                elif kill in (14, 31):
                    begun.append(beside.submit(self._fill_disk))
                elif kill in (4, 28):
                    self._refusals_due += REFUSALS
                time.sleep(self._chance.uniform(2, 5))
                self._kill(run.cluster)
        for future in begun:
            future.result()

    def _kill(self, running: Cluster) -> None:
        """Kills a worker, preferably a busy one, at a random point in its job."""
        for _ in range(60):
            if running.sql(BUSY):
                break
            time.sleep(0.05)
        time.sleep(self._chance.random())
        busy = [row[0] for row in running.sql(BUSY) or []]
        alive = [name for name, process in running.processes.items() if "worker" in name and process.poll() is None]
        if not (chosen := [name for name in alive if name in busy] or alive):
            return self._kill(running)
        os.killpg(running.processes[self._chance.choice(chosen)].pid, signal.SIGKILL)
        return self.seen.update(["kills", "kills during a job"] if busy else ["kills"])

    def _restart_database(self, running: Cluster, *, cleanly: bool) -> None:
        if cleanly:
            bible(running.database, "stop")
        else:
            running.kill_database()
        time.sleep(3)
        running.start_database()
        self.seen["database restarts"] += 1

    def _fill_disk(self) -> None:
        ends = time.monotonic() + FULL_SECONDS
        with (self._small / "filler").open("wb", buffering=0) as filler:
            while time.monotonic() < ends:
                with suppress(OSError):
                    while filler.write(bytes(4096)):
                        pass
                time.sleep(0.05)
        (self._small / "filler").unlink()


def until(holds: Callable[[], bool], what: str) -> None:
    ends = time.monotonic() + TIMEOUT_SECONDS
    while not holds():
        if time.monotonic() > ends:
            raise TimeoutError(f"Waited {TIMEOUT_SECONDS} s for {what}.")
        time.sleep(0.5)


@contextmanager
def emptied(*folders: Path) -> Iterator[None]:
    try:
        yield
    finally:
        for folder in folders:
            shutil.rmtree(folder, ignore_errors=True)


def attempt(folder: Path, volume: Path, texts: list[str], faults: Faults, *, disturbed: bool) -> dict[str, Any]:
    folder.mkdir()
    with emptied(folder, volume), ModelServer(faults.respond) as model:
        settings = QUICK | {"OPENAI_BASE_URL": model.url, "BIBLE_BLOBS": str(volume)}
        with cluster(settings, apis=2, workers=3) as running, ThreadPoolExecutor(1) as reader:
            run, began = Run(running, folder, texts), time.monotonic()
            with running.running():
                try:
                    until(lambda: all(map(_answers, running.apis)), "the API")
                    reader.submit(run.read_along)
                    faults.inflict(run) if disturbed else list(run.steps())
                    ended = time.monotonic()
                    until(run.is_idle, "the workers to finish")
                except TimeoutError as error:
                    sys.exit(f"{running.log()[-4000:]}\n{running.bible('status').stdout}\n{error}")
                finally:
                    run.done.set()
            print(f"{ended - began:.0f} s, {time.monotonic() - ended:.0f} s to finish, {len(model.requests)} calls.")
            print(f"  Requests: {dict(sorted(run.seen.items()))}. Starts: {running.starts}.", flush=True)
            faults.seen["failures to store"] = sum(map(running.log().count, ("The sync of source", "The volume of")))
            return run.outcome(volume) | {"no request got a 500": not any("500" in outcome for outcome in run.seen)}


def _answers(api: str) -> bool:
    with suppress(httpx2.TransportError):
        return httpx2.get(f"{api}/healthz", trust_env=False).is_success
    return False


def main(small: Path, seed: int) -> None:
    if any(small.iterdir()) or shutil.disk_usage(small).free > 2**28:
        sys.exit(f"{small} must be empty, and have at most 256 MB free, since this fills it.")
    faults = Faults(small, seed)
    with tempfile.TemporaryDirectory() as name:
        generate(Path(name) / "texts", DOCUMENTS, seed)
        texts = [path.read_text() for path in sorted((Path(name) / "texts").rglob("*.md"))]
        calm, rough = (
            attempt(Path(name) / "run", small / "blobs", texts, faults, disturbed=disturbed)
            for disturbed in (False, True)
        )
    print(f"Faults: {dict(faults.seen)}.\n{len(calm['pages'])} files in the wiki, {len(calm['revisions'])} revisions.")
    checks = {name: calm[name] == rough[name] and bool(calm[name]) for name in calm}
    checks["every fault was met"] = len(+faults.seen) == 5 and faults.seen["kills"] == KILLS
    for name, holds in checks.items():
        print(f"  {'ok' if holds else 'FAILED'}: {name}")
    for name in sorted({name for name, _ in calm["pages"].items() ^ rough["pages"].items()}):
        print(
            "".join(unified_diff(*(outcome["pages"].get(name, "").splitlines(True) for outcome in (calm, rough)), name))
        )
    sys.exit(not all(checks.values()))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if sys.argv[2:] else 0)
