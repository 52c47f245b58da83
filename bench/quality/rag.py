"""Compares the product with a plain RAG baseline: python -m bench.quality.rag PATH QUESTIONS.jsonl...

It builds PATH, and asks each question of both, the product through `bible serve`.
"""

import re
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx2

from answers.retrieve.rankers import load_models
from bench.quality.baseline import Baseline
from bench.support.homes import bible, temporary_home
from bench.support.servers import serving
from schema.api import responses
from schema.settings import Settings
from services import evaluation
from services.build.full_build import build
from services.evaluation import Scores
from services.people.teams import principals
from store.db.database import open_store

# Stated, so that no file is held back for the personal data in it.
READERS = principals(None, True)


class Served:
    def __init__(self, client: httpx2.Client) -> None:
        self._client = client

    def ask(self, question: str) -> responses.Answer:
        reply = self._client.post("/v1/ask", json={"question": question})
        return responses.Answer.model_validate_json(reply.raise_for_status().content)

    def search(self, question: str) -> responses.Results:
        reply = self._client.get("/v1/search", params={"q": question, "limit": evaluation.RESULTS})
        return responses.Results.model_validate_json(reply.raise_for_status().content)


def megabytes(process: int) -> float:
    """The memory of a process and its children. Shared memory is divided among the processes that use it."""
    total, folder = 0.0, Path(f"/proc/{process}")
    with suppress(OSError):  # a child has ended
        total += int(re.search(r"^Pss: +(\d+)", (folder / "smaps_rollup").read_text(), re.MULTILINE)[1]) / 1024
        total += sum(
            megabytes(int(child)) for file in folder.glob("task/*/children") for child in file.read_text().split()
        )
    return total


def show(name: str, scores: Scores) -> None:
    shares = f"found {scores.found}, answered {scores.answered}, declined {scores.declined}, wrong {scores.wrong}"
    print(f"  {name}: {shares}; p95 of search {scores.search_p95_ms} ms, of ask {scores.ask_p95_ms} ms", flush=True)


def built(home: Path, path: Path) -> Baseline:
    with open_store(Settings(home=home, database_url=None)) as store:
        models = load_models(store)
        models.warm()  # so that no download is timed
        seconds = []
        for _ in range(2):
            began = time.perf_counter()
            (wiki,) = build(store, "bench", [path], readers=READERS).wikis
            seconds.append(time.perf_counter() - began)
        with store.reading() as db:
            texts = [row["text"] for row in db.execute("SELECT DISTINCT text FROM probes")]
        began = time.perf_counter()
        models.embedder.embed_all(texts)
        own, baseline = time.perf_counter() - began, Baseline(store)
    print(f"{wiki.pages} pages in {seconds[0]:.1f} s, and again in {seconds[1]:.2f} s.")
    for name, bare in (("the baseline", baseline.embedding_seconds), ("the product's int8 model", own)):
        print(f"Bare embedding by {name} took {bare:.1f} s, and the build {seconds[0] / bare:.2f} times that.")
    return baseline


def main(path: Path, question_files: list[Path]) -> None:
    with temporary_home() as home:
        baseline = built(home, path)
        token = bible(home, "token", "create", "bench@example.com").strip()
        with serving(home, {}) as server, server.client(token, timeout=300) as client:
            served = Served(client)
            postgres, most = int(next(home.rglob("postmaster.pid")).read_text().split()[0]), 0.0
            for file in question_files:
                cases, theirs, ours = evaluation.read_cases(file), [], []
                for case in cases:  # by turns, so that both meet the same load
                    theirs += evaluation.attempts([case], baseline.ask, baseline.search)
                    ours += evaluation.attempts([case], served.ask, served.search)
                    most = max(most, megabytes(server.pid) + megabytes(postgres))
                plain, product = evaluation.scores(theirs), evaluation.scores(ours)
                print(f"{file.name}, {len(cases)} questions")
                show("Baseline", plain)
                show("Product", product)
                search, ask = (p95 / plain.search_p95_ms for p95 in (product.search_p95_ms, product.ask_p95_ms))
                print(f"  Of the baseline's time to search: search {search:.2f}, ask {ask:.2f}")
        print(f"Server, worker and Postgres held {most:.0f} MB at most.")


if __name__ == "__main__":
    main(Path(sys.argv[1]), [*map(Path, sys.argv[2:])])
