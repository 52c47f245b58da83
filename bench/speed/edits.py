"""Times edits from the write to the commit, under `bible serve`: python -m bench.speed.edits SIZE_OR_FOLDER...

A size is that many generated documents, and a folder is copied. Nothing is embedded beforehand, so the server works
through that backlog while the files are edited.
"""

import random
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from bench.support.generated_documents import generate
from bench.support.homes import temporary_home
from bench.support.servers import serving
from compiler.publish import publish_all
from schema.progress import SILENT
from schema.settings import Settings
from services.build.full_build import ingest
from store.db.database import Store, open_store

EDITS, PAUSE_SECONDS, START_SECONDS, MAX_SECONDS = 20, 1.0, 15, 120


def build_unembedded(store: Store, folder: Path) -> Path:
    """Returns the repo."""
    began = time.monotonic()
    ingest(store, "bench", [folder])
    indexed = time.monotonic()
    with store.building() as db:
        (wiki,) = publish_all(db, store.settings, SILENT)
    ended = time.monotonic()
    print(f"  Build before embedding: {ended - began:.1f} s, of which {ended - indexed:.1f} s for {wiki.pages} pages.")
    return wiki.path


def git(repo: Path, *arguments: str) -> str:
    return subprocess.run(["git", *arguments], cwd=repo, capture_output=True, text=True, check=True).stdout


def seconds_to_commit(file: Path, repo: Path, figure: int) -> float | None:
    """None if the commit lacks the new sentence, as when the file is only a redirect or too long for its page."""
    branch, sentence = repo / ".git/refs/heads/main", f"Order {figure} covers the spare parts"
    before = branch.read_text().strip()
    file.write_text(f"{file.read_text(encoding='utf-8')}\n\n## Orders\n\n{sentence}.\n", encoding="utf-8")
    began = time.monotonic()
    while (after := branch.read_text().strip()) == before:
        if time.monotonic() - began > MAX_SECONDS:
            sys.exit(f"The edit of {file} was not committed.")
        time.sleep(0.01)
    seconds = time.monotonic() - began
    return seconds if sentence in git(repo, "diff", before, after) else None


def time_edits(folder: Path, repo: Path) -> None:
    rng, files, times = random.Random(0), sorted(folder.rglob("*.md")), []
    for _ in range(EDITS):
        times.append(seconds_to_commit(rng.choice(files), repo, rng.randrange(10_000, 100_000)))
        time.sleep(PAUSE_SECONDS)
    shown = [seconds for seconds in times if seconds is not None]
    print(f"  Edit to commit: {statistics.median(shown):.2f} s median, {max(shown):.2f} s at most.")
    print(f"  {len(shown)} of {EDITS} edits were in the next commit.")


def main(corpus: str) -> None:
    print(corpus, flush=True)
    with temporary_home() as home:
        folder = home.with_name("documents")
        if corpus.isdigit():
            generate(folder, int(corpus))
        else:
            shutil.copytree(corpus, folder, copy_function=shutil.copyfile)
        with open_store(Settings(home=home, database_url=None)) as store:
            repo = build_unembedded(store, folder)
        with serving(home, {}):
            time.sleep(START_SECONDS)
            time_edits(folder, repo)


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        main(argument)
