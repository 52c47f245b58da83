"""Times fifty concurrent readers while the server compiles: python -m bench.speed.readers [SECONDS]

No reader pauses between requests. It exits 1 on a 5xx or a dropped connection, or if the server hardly compiled.
"""

import random
import shutil
import subprocess
import sys
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, median

import httpx2

from bench.support.generated_documents import generate
from bench.support.homes import bible, temporary_home
from bench.support.servers import serving
from jobs.tasks import INDEX
from schema.settings import Settings
from store.db import session
from store.db.database import BUILD, Store, open_store
from store.people import tokens
from text.plurals import counted

READERS, ADMINS, SECONDS = 50, 10, 40
DOCUMENTS, ARRIVING_EACH_SECOND = 100, 10
MIN_COMPILING = 0.5  # of the time


@dataclass(frozen=True, kw_only=True)
class Outcome:
    kind: str
    status: str  # or the error, if no reply came
    seconds: float


class Reader:
    def __init__(self, store: Store, address: str, number: int) -> None:
        self._rng, self._is_admin = random.Random(number), number < ADMINS
        email = f"reader{number}@example.com"
        with store.writing() as db:
            token = tokens.create(db, "bench", email, "admin" if self._is_admin else None)
            session = tokens.create(db, "bench", email, kind="session")
        headers = {"Authorization": f"Bearer {token}", "Cookie": f"bible={session}"}
        self._client = httpx2.Client(base_url=address, headers=headers, timeout=120, trust_env=False)

    def read(self, pages: list[dict[str, str]], stop: threading.Event) -> list[Outcome]:
        outcomes = []
        with self._client:
            while not stop.is_set():
                kind, (path, fields) = self._rng.choice(list(self._choices(self._rng.choice(pages)).items()))
                began = time.perf_counter()
                try:
                    reply = (
                        self._client.post(path, json=fields) if kind == "ask" else self._client.get(path, params=fields)
                    )
                    status = str(reply.status_code)
                except httpx2.TransportError as error:
                    status = type(error).__name__
                outcomes.append(Outcome(kind=kind, status=status, seconds=time.perf_counter() - began))
        return outcomes

    def _choices(self, page: dict[str, str]) -> dict[str, tuple[str, dict[str, str]]]:
        choices = {
            "ask": ("/v1/ask", {"question": f"Who approves the {page['title']}?"}),
            "search": ("/v1/search", {"q": page["title"]}),
            "page": (f"/v1/teams/company/pages/{page['slug']}", {}),
            "page list": ("/v1/teams/company/pages", {}),
            "web home": ("/", {}),
            "web index": ("/wiki/company", {}),
            "web page": (f"/wiki/company/{page['slug']}", {}),
            "web search": ("/search", {"q": page["title"]}),
            "readiness": ("/healthz", {}),
        }
        for_admins = {"admin status": ("/v1/admin/status", {}), "web admin": ("/admin/sources", {})}
        return choices | for_admins if self._is_admin else choices


def feed(store: Store, waiting: list[Path], folder: Path, seconds: int) -> float:
    """Adds documents for `seconds`. Returns the share of that time in which the server extracted or wrote pages."""
    held, began = [], time.monotonic()
    while (passed := time.monotonic() - began) < seconds:
        while len(waiting) > (seconds - passed) * ARRIVING_EACH_SECOND:
            shutil.move(waiting[-1], folder / f"{len(waiting)}-{waiting.pop().name}")
        with store.pool.connection() as db:
            held.append(any(session.is_locked(db, lock) for lock in (INDEX, BUILD)))
        time.sleep(0.2)
    return fmean(held)


def commits(home: Path) -> int:
    return int(subprocess.check_output(["git", "rev-list", "--count", "HEAD"], cwd=home / "wiki" / "company"))


def report(outcomes: list[Outcome]) -> None:
    kinds = defaultdict(list)
    for outcome in outcomes:
        kinds[outcome.kind].append(outcome)
    print(f"{'':14}{'median ms':>10}{'p95 ms':>8}{'most ms':>9}  statuses")
    for kind, some in [*sorted(kinds.items()), ("all", outcomes)]:
        times = sorted(outcome.seconds * 1000 for outcome in some)
        statuses = ", ".join(
            f"{count:,} of {status}" for status, count in Counter(outcome.status for outcome in some).items()
        )
        print(f"{kind:14}{median(times):10.0f}{times[len(times) * 95 // 100]:8.0f}{times[-1]:9.0f}  {statuses}")


def main(seconds: int) -> None:
    with temporary_home() as home:
        folder, later = home.with_name("documents"), home.with_name("later")
        generate(folder, DOCUMENTS)
        generate(later, seconds * ARRIVING_EACH_SECOND, seed=1)
        bible(home, "build", folder)
        with (
            open_store(Settings(home=home, database_url=None)) as store,
            serving(home, {"BIBLE_SYNC_SECONDS": "1", "BIBLE_COMPILE_SECONDS": "0.1"}) as server,
            ThreadPoolExecutor(READERS) as threads,
        ):
            with store.reading() as db:
                pages = db.execute("SELECT slug, title FROM pages ORDER BY slug").fetchall()
            readers, stop = [Reader(store, server.address, number) for number in range(READERS)], threading.Event()
            before, reading = commits(home), [threads.submit(reader.read, pages, stop) for reader in readers]
            try:
                compiling = feed(store, sorted(later.rglob("*.md")), folder, seconds)
            finally:
                stop.set()
            outcomes, made = [outcome for future in reading for outcome in future.result()], commits(home) - before
    report(outcomes)
    failed = sum(not outcome.status.isdecimal() or int(outcome.status) >= 500 for outcome in outcomes)
    print(f"{READERS} readers made {len(outcomes):,} requests in {seconds} s, of which {failed} failed.")
    print(f"The server compiled for {compiling:.0%} of that time, and made {counted(made, 'commit')}.")
    if failed or compiling < MIN_COMPILING:
        sys.exit(1)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else SECONDS)
